//! What a user's code may rely on in one item.

use rustdoc_types::{Attribute, Id, Impl, Item, ItemEnum, StructKind, VariantKind};

use super::syntax::Syntax;
use crate::promises::Record;

/// rustdoc lists these traits, but stable code cannot name them.
const UNSTABLE: [&str; 4] = ["Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"];

pub(super) struct Facts<'a> {
    pub syntax: Syntax<'a>,
    pub record: &'a mut Record,
}

impl<'a> Facts<'a> {
    pub(super) fn item(&mut self, path: &str, item: &Item) {
        let syntax = self.syntax;
        let fact = match &item.inner {
            ItemEnum::Struct(inner) => {
                match &inner.kind {
                    StructKind::Unit => self.members(path, item, &[], false),
                    StructKind::Tuple(fields) => self.tuple(path, item, fields),
                    StructKind::Plain { fields, has_stripped_fields } => {
                        self.members(path, item, fields, *has_stripped_fields)
                    }
                }
                self.impls(path, &inner.impls);
                format!("struct{}", syntax.generics(&inner.generics))
            }
            ItemEnum::Enum(inner) => {
                self.members(path, item, &inner.variants, inner.has_stripped_variants);
                self.impls(path, &inner.impls);
                format!("enum{}", syntax.generics(&inner.generics))
            }
            ItemEnum::Variant(inner) => match &inner.kind {
                VariantKind::Plain if is_open(item) => "non-exhaustive variant".into(),
                VariantKind::Plain => "variant".into(),
                VariantKind::Tuple(fields) => {
                    self.tuple(path, item, fields);
                    "tuple variant".into()
                }
                VariantKind::Struct { fields, has_stripped_fields } => {
                    self.members(path, item, fields, *has_stripped_fields);
                    "struct variant".into()
                }
            },
            ItemEnum::Trait(inner) => {
                self.members(path, item, &inner.items, true);
                self.impls(path, &inner.implementations);
                let required = self.items(&inner.items).filter(|member| !has_default(member));
                self.record.add(path, format!("requires {}", sorted_names(required)));
                if inner.is_dyn_compatible {
                    self.record.add(path, "dyn compatible");
                }
                let (generics, bounds) = (syntax.generics(&inner.generics), &inner.bounds);
                format!("trait{generics}{}", syntax.bounded(bounds))
            }
            ItemEnum::Function(inner) => {
                if inner.header.is_const {
                    self.record.add(path, "const");
                }
                syntax.function(&inner.header, &syntax.generics(&inner.generics), &inner.sig)
            }
            ItemEnum::StructField(of) => syntax.type_(of),
            ItemEnum::Constant { type_, .. } | ItemEnum::AssocConst { type_, .. } => {
                format!("const {}", syntax.type_(type_))
            }
            ItemEnum::Static(inner) => format!("static {}", syntax.type_(&inner.type_)),
            ItemEnum::TypeAlias(inner) => {
                format!("type{} = {}", syntax.generics(&inner.generics), syntax.type_(&inner.type_))
            }
            ItemEnum::AssocType { bounds, .. } => format!("type{}", syntax.bounded(bounds)),
            other => format!("{:?}", other.item_kind()),
        };
        self.record.add(path, fact);
    }

    /// Lists fields, variants or methods. Where users can write them all out, none may be added.
    fn members(&mut self, path: &str, owner: &Item, ids: &[Id], has_more: bool) {
        for member in self.items(ids) {
            let is_field = matches!(member.inner, ItemEnum::StructField(_));
            let joint = if is_field { "." } else { "::" };
            self.item(&format!("{path}{joint}{}", name(member)), member);
        }
        if !has_more && !is_open(owner) {
            self.record.add(path, format!("exactly {}", sorted_names(self.items(ids))));
        }
    }

    fn tuple(&mut self, path: &str, owner: &Item, fields: &[Option<Id>]) {
        let public: Vec<Id> = fields.iter().flatten().copied().collect();
        self.members(path, owner, &public, public.len() < fields.len());
    }

    fn impls(&mut self, path: &str, ids: &[Id]) {
        for item in self.items(ids) {
            match &item.inner {
                ItemEnum::Impl(inner) if inner.is_negative || inner.blanket_impl.is_some() => {}
                ItemEnum::Impl(inner) if inner.trait_.is_some() => self.trait_impl(path, inner),
                ItemEnum::Impl(inner) => self.members(path, item, &inner.items, true),
                _ => {}
            }
        }
    }

    /// Its methods are the trait's, so a derived impl and a written one look alike.
    fn trait_impl(&mut self, path: &str, block: &Impl) {
        let syntax = self.syntax;
        let name = block.trait_.as_ref().map(|of| syntax.path(of)).unwrap_or_default();
        if UNSTABLE.contains(&name.as_str()) {
            return;
        }
        let mut fact = format!("impl{} {name}", syntax.type_parameters(&block.generics));
        let target = syntax.type_(&block.for_);
        if target != "Self" {
            fact += &format!(" for {target}");
        }
        for member in self.items(&block.items) {
            if let ItemEnum::AssocType { type_: Some(value), .. } = &member.inner {
                fact += &format!(", {} = {}", self::name(member), syntax.type_(value));
            }
        }
        self.record.add(path, fact);
    }

    fn items<'i>(&self, ids: &'i [Id]) -> impl Iterator<Item = &'a Item> + use<'a, 'i> {
        let index = &self.syntax.library.index;
        ids.iter().filter_map(|id| index.get(id))
    }
}

fn name(item: &Item) -> &str {
    item.name.as_deref().unwrap_or("")
}

fn sorted_names<'a>(items: impl Iterator<Item = &'a Item>) -> String {
    let mut names: Vec<&str> = items.map(name).collect();
    names.sort_unstable();
    format!("{{{}}}", names.join(", "))
}

fn is_open(item: &Item) -> bool {
    item.attrs.contains(&Attribute::NonExhaustive)
}

fn has_default(member: &Item) -> bool {
    match &member.inner {
        ItemEnum::Function(function) => function.has_body,
        ItemEnum::AssocConst { value, .. } => value.is_some(),
        _ => false,
    }
}
