//! Writes types and signatures much as Rust does, without what callers cannot depend on: the names
//! of arguments, private modules, and the lifetime arguments of types.

use std::collections::HashMap;

use rustdoc_types::{
    AssocItemConstraintKind, Crate, FunctionHeader, FunctionSignature, GenericArg, GenericArgs,
    GenericBound, GenericParamDefKind, Generics, Id, ItemKind, Path, Term, TraitBoundModifier,
    Type, WherePredicate,
};

/// Names that several modules of the standard library use.
const AMBIGUOUS: [&str; 5] = ["Error", "IntoIter", "Iter", "Result", "Write"];

#[derive(Clone, Copy)]
pub(super) struct Syntax<'a> {
    pub library: &'a Crate,
    /// The public path of each of the workspace's items, by where it is defined.
    pub names: &'a HashMap<(&'a [String], ItemKind), &'a str>,
    /// The item that is written as `Self`.
    pub own: Id,
}

impl Syntax<'_> {
    pub(super) fn type_(self, type_: &Type) -> String {
        match type_ {
            Type::ResolvedPath(path) => self.path(path),
            Type::Generic(name) | Type::Primitive(name) => name.clone(),
            Type::Tuple(types) => format!("({})", self.types(types)),
            Type::Slice(of) => format!("[{}]", self.type_(of)),
            Type::Array { type_, len } => format!("[{}; {len}]", self.type_(type_)),
            Type::ImplTrait(bounds) => format!("impl {}", self.bounds(bounds)),
            Type::DynTrait(object) => {
                let traits = object.traits.iter().map(|bound| self.path(&bound.trait_));
                format!("dyn {}", join(traits.chain(object.lifetime.clone()), " + "))
            }
            Type::BorrowedRef { lifetime, is_mutable, type_ } => {
                let lifetime = lifetime.as_ref().map_or(String::new(), |name| format!("{name} "));
                format!("&{lifetime}{}{}", word("mut ", *is_mutable), self.type_(type_))
            }
            Type::RawPointer { is_mutable, type_ } => {
                format!("*{}{}", word("mut ", *is_mutable), self.type_(type_))
            }
            Type::FunctionPointer(to) => self.function(&to.header, "", &to.sig),
            Type::QualifiedPath { name, self_type, .. } => {
                format!("{}::{name}", self.type_(self_type))
            }
            Type::Pat { type_, .. } => self.type_(type_),
            Type::Infer => "_".into(),
        }
    }

    pub(super) fn function(
        self,
        header: &FunctionHeader,
        generics: &str,
        signature: &FunctionSignature,
    ) -> String {
        let inputs = signature.inputs.iter().map(|(name, type_)| match name.as_str() {
            "self" => self.type_(type_).replace("Self", "self"),
            _ => self.type_(type_),
        });
        let words = [word("async ", header.is_async), word("unsafe ", header.is_unsafe)].concat();
        format!("{words}fn{generics}({}){}", join(inputs, ", "), self.output(&signature.output))
    }

    pub(super) fn path(self, path: &Path) -> String {
        self.name(path) + &path.args.as_ref().map_or(String::new(), |args| self.arguments(args))
    }

    pub(super) fn generics(self, generics: &Generics) -> String {
        let lifetimes = generics.params.iter().filter(|param| param.name.starts_with('\''));
        angled(lifetimes.map(|param| param.name.clone()).chain(self.constraints(generics)))
    }

    pub(super) fn type_parameters(self, generics: &Generics) -> String {
        angled(self.constraints(generics).into_iter())
    }

    /// The bounds after a colon, or nothing if there are none.
    pub(super) fn bounded(self, bounds: &[GenericBound]) -> String {
        format!("{}{}", word(": ", !bounds.is_empty()), self.bounds(bounds))
    }

    fn name(self, path: &Path) -> String {
        let Some(summary) = self.library.paths.get(&path.id) else { return path.path.clone() };
        match (&summary.path[..], self.names.get(&(&summary.path[..], summary.kind))) {
            _ if path.id == self.own => "Self".into(),
            (_, Some(public)) => (*public).into(),
            ([library, module, .., name], _) if ["std", "core", "alloc"].contains(&&**library) => {
                let is_ambiguous = AMBIGUOUS.contains(&&**name) && module != "result";
                if is_ambiguous { format!("{module}::{name}") } else { name.clone() }
            }
            ([library, .., name], _) => format!("{}::{name}", library.trim_end_matches("_core")),
            _ => path.path.clone(),
        }
    }

    fn arguments(self, arguments: &GenericArgs) -> String {
        match arguments {
            GenericArgs::AngleBracketed { args, constraints } => {
                let args = args.iter().filter_map(|arg| match arg {
                    GenericArg::Type(type_) => Some(self.type_(type_)),
                    GenericArg::Const(constant) => Some(constant.expr.clone()),
                    GenericArg::Lifetime(name) => (name == "'static").then(|| name.clone()),
                    GenericArg::Infer => None,
                });
                let constraints = constraints.iter().map(|on| match &on.binding {
                    AssocItemConstraintKind::Equality(Term::Type(type_)) => {
                        format!("{} = {}", on.name, self.type_(type_))
                    }
                    AssocItemConstraintKind::Equality(Term::Constant(constant)) => {
                        format!("{} = {}", on.name, constant.expr)
                    }
                    AssocItemConstraintKind::Constraint(bounds) => {
                        format!("{}{}", on.name, self.bounded(bounds))
                    }
                });
                angled(args.chain(constraints))
            }
            GenericArgs::Parenthesized { inputs, output } => {
                format!("({}){}", self.types(inputs), self.output(output))
            }
            GenericArgs::ReturnTypeNotation => "(..)".into(),
        }
    }

    /// The type and const parameters, and then the `where` clauses.
    fn constraints(self, generics: &Generics) -> Vec<String> {
        let params = generics.params.iter().filter_map(|param| match &param.kind {
            GenericParamDefKind::Type { bounds, is_synthetic: false, .. } => {
                Some(format!("{}{}", param.name, self.bounded(bounds)))
            }
            GenericParamDefKind::Const { type_, .. } => {
                Some(format!("const {}: {}", param.name, self.type_(type_)))
            }
            _ => None,
        });
        let clauses = generics.where_predicates.iter().filter_map(|clause| match clause {
            WherePredicate::BoundPredicate { type_, bounds, .. } => {
                Some(self.type_(type_) + &self.bounded(bounds))
            }
            _ => None,
        });
        params.chain(clauses).collect()
    }

    fn bounds(self, bounds: &[GenericBound]) -> String {
        let bounds = bounds.iter().filter_map(|bound| match bound {
            GenericBound::TraitBound { trait_, modifier, .. } => Some(
                word("?", *modifier == TraitBoundModifier::Maybe).to_owned() + &self.path(trait_),
            ),
            GenericBound::Outlives(lifetime) => Some(lifetime.clone()),
            GenericBound::Use(_) => None,
        });
        join(bounds, " + ")
    }

    fn types(self, types: &[Type]) -> String {
        join(types.iter().map(|type_| self.type_(type_)), ", ")
    }

    fn output(self, output: &Option<Type>) -> String {
        output.as_ref().map_or(String::new(), |type_| format!(" -> {}", self.type_(type_)))
    }
}

fn word(text: &str, is_there: bool) -> &str {
    if is_there { text } else { "" }
}

fn join(parts: impl Iterator<Item = String>, joint: &str) -> String {
    parts.collect::<Vec<_>>().join(joint)
}

fn angled(parts: impl Iterator<Item = String>) -> String {
    let list = join(parts, ", ");
    if list.is_empty() { list } else { format!("<{list}>") }
}
