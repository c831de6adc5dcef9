//! The state of a walk through two programs.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::graph::{Functions, Graph, Item};
use super::partners::Partners;
use crate::code::listing::Decoder;
use crate::difference::Cause;
use crate::elf::symbols::Symbol;
use crate::name;
use crate::program::Program;

pub(super) struct Walk<'a> {
    pub programs: [&'a Program<'a>; 2],
    pub decoders: [Box<dyn Decoder>; 2],
    pub function_partners: Partners,
    pub object_partners: Partners,
    /// The pairs of functions that were met, and whether their instructions line up.
    pub pairs: HashMap<Functions, bool>,
    /// The pairs whose references are still to be compared.
    pub pending: Vec<Functions>,
    /// For each function of each side, whether it was compared with any.
    pub is_matched: [Vec<bool>; 2],
    /// For each side, the variables without partners, each with the one that it was first met with.
    pub claims: [HashMap<u64, u64>; 2],
    pub graph: Graph,
    /// The names of what any code may depend on.
    pub roots: Vec<&'a str>,
    pub traps: [BTreeMap<u64, Cause>; 2],
}

/// Makes a value for the baseline and one for the candidate.
pub(super) fn each<T>(make: impl FnMut(usize) -> T) -> [T; 2] {
    std::array::from_fn(make)
}

/// The same, where both must have one.
pub(super) fn both<T>(make: impl FnMut(usize) -> Option<T>) -> Option<[T; 2]> {
    let [old, new] = each(make);
    Some([old?, new?])
}

/// The value on which both agree.
pub(super) fn agreed<T: PartialEq>(make: impl FnMut(usize) -> T) -> Option<T> {
    let [old, new] = each(make);
    (old == new).then_some(old)
}

impl<'a> Walk<'a> {
    pub(super) fn new(programs: [&'a Program<'a>; 2]) -> Self {
        Self {
            programs,
            decoders: programs.map(|program| crate::code::decoder(program.image.architecture)),
            function_partners: Partners::by(
                name::unnumbered,
                programs.map(|p| &p.symbols.functions[..]),
            ),
            object_partners: Partners::by(name::stem, programs.map(|p| &p.symbols.objects[..])),
            pairs: HashMap::default(),
            pending: Vec::new(),
            is_matched: programs.map(|program| vec![false; program.symbols.functions.len()]),
            claims: Default::default(),
            graph: Graph::default(),
            roots: Vec::new(),
            traps: Default::default(),
        }
    }

    pub(super) fn functions(&self, indices: Functions) -> [&'a Symbol<'a>; 2] {
        each(|side| &self.programs[side].symbols.functions[indices[side] as usize])
    }

    pub(super) fn trap(&mut self, functions: Functions, offsets: [u32; 2], cause: Cause) {
        for (side, function) in self.functions(functions).into_iter().enumerate() {
            self.traps[side]
                .entry(function.start + u64::from(offsets[side]))
                .or_insert_with(|| cause.clone());
        }
    }

    /// Keeps variables one to one: a function that turns to another variable differs, whatever the two start with.
    pub(super) fn claim(&mut self, starts: [u64; 2]) -> bool {
        let is_free = (0..2)
            .all(|s| self.claims[s].get(&starts[s]).is_none_or(|&other| other == starts[1 - s]));
        if is_free {
            each(|side| self.claims[side].insert(starts[side], starts[1 - side]));
        }
        is_free
    }

    /// What a person would call an item of the candidate.
    pub(super) fn name_of(&self, item: Item) -> String {
        let program = self.programs[1];
        let address = match item {
            Item::Bytes { at, .. } | Item::GoType(at) => at[1],
            Item::Pointer(pointer) => pointer.at[1],
            Item::Twins(functions) => self.functions(functions)[1].start,
        };
        let symbol_at = |address| {
            let symbol = program.symbol_at(address)?;
            (!symbol.name.is_empty()).then(|| name::demangle(symbol.name))
        };
        let go = program.go.as_ref().filter(|go| go.is_type(&program.image, address));
        go.and_then(|go| Some(format!("the type {}", go.type_name(&program.image, address)?)))
            .or_else(|| symbol_at(address))
            .or_else(|| {
                symbol_at(program.words(address, address.saturating_add(1)).next()?.target?)
            })
            .unwrap_or_else(|| "a constant".into())
    }
}
