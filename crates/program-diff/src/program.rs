//! One build, read by itself.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use crate::code::listing::{Access, Reference, Usage};
use crate::difference::Unknown;
use crate::elf::image::{Image, Role};
use crate::elf::loader::Loader;
use crate::elf::symbols::{Symbol, Symbols, index_at};
use crate::elf::unwind::{self, Handlers};
use crate::go::Go;
use crate::mapping::Mapping;
use crate::name::Language;
use crate::pieces::{Pieces, Start};
use crate::search::Finger;

/// Each function is decoded once, so no more than this many bytes of code need stay in memory.
const RESIDENT_CODE: u64 = 4 << 20;

pub(crate) struct Program<'a> {
    /// The folder that it was built from.
    pub root: &'a [u8],
    pub image: Image<'a>,
    pub loader: Loader<'a>,
    pub symbols: Symbols<'a>,
    pub go: Option<Go>,
    pub has_rust: bool,
    pub pieces: Pieces,
    handlers: Vec<Handlers<'a>>,
    /// For each function, a hash of its bytes without their addresses, and the end of its references.
    bodies: Vec<(u64, usize)>,
    references: Vec<Reference>,
    function_finger: Finger,
    object_finger: Finger,
}

/// Eight bytes of data that hold an address.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub place: u64,
    pub target: Option<u64>,
    /// As in a loader's slot.
    pub binding: u64,
    /// Whether it may be a number that only looks like an address.
    pub is_guess: bool,
}

impl<'a> Program<'a> {
    pub(crate) fn read(
        file: &'a Mapping,
        root: &'a [u8],
        hasher: &RandomState,
    ) -> Result<Self, Unknown> {
        let image = Image::read(file.bytes())?;
        let mut symbols = Symbols::read(&image)?;
        let mut program = Self {
            root,
            go: Go::read(&image, &mut symbols)?,
            has_rust: symbols.functions.iter().any(|function| function.language == Language::Rust),
            loader: Loader::read(&image, hasher)?,
            handlers: unwind::handlers(&image)?,
            image,
            symbols,
            pieces: Pieces::default(),
            bodies: Vec::new(),
            references: Vec::new(),
            function_finger: Finger::default(),
            object_finger: Finger::default(),
        };
        let mut starts = program.read_functions(file, hasher);
        for section in program.image.sections.iter().filter(|section| !section.bytes.is_empty()) {
            if matches!(section.role, Role::Constants | Role::Variables | Role::Whole) {
                let targets =
                    program.words(section.start, section.end).filter_map(|word| word.target);
                starts.extend(
                    targets
                        .filter(|&target| program.is_data(target))
                        .map(|target| (target, Start::Other)),
                );
            }
        }
        starts.extend(program.symbols.markers.values().map(|&address| (address, Start::Other)));
        program.pieces = Pieces::new(starts, &program.image, &program.symbols.objects);
        let tables = program.references.iter().filter(|r| {
            matches!(r.access, Access::Address { usage: Usage::OffsetTable, .. })
                && program.offset_at(r.target, r.target).is_some_and(|first| program.is_data(first))
        });
        let targets = tables.flat_map(|table| program.offset_table(table.target));
        let targets = Vec::from_iter(targets);
        program.pieces.split(targets);
        Ok(program)
    }

    /// Decodes every function. Returns the addresses that they suggest as the starts of pieces.
    fn read_functions(&mut self, file: &Mapping, hasher: &RandomState) -> Vec<(u64, Start)> {
        let mut decoder = crate::code::decoder(self.image.architecture);
        let (mut starts, mut loads, mut references) = (Vec::new(), Vec::new(), Vec::new());
        for function in &self.symbols.functions {
            if function.start / RESIDENT_CODE != function.end / RESIDENT_CODE {
                file.release_pages();
            }
            let listing = decoder.decode(&self.image, function);
            let first = references.len();
            references.extend_from_slice(&listing.references);
            references[first..].sort_by_key(|reference| reference.offset);
            for Reference { target, access, .. } in &mut references[first..] {
                match access {
                    Access::Bytes(size) => {
                        loads.push((*target, target.saturating_add(u64::from(*size))))
                    }
                    Access::Address { usage, .. } if self.is_data(*target) => {
                        starts.push((*target, self.start_at(*target, usage, function)));
                    }
                    _ => {}
                }
            }
            // Loads that touch may copy one constant in parts, so only the first starts a piece.
            loads.sort_unstable();
            let mut reached = 0;
            for (start, end) in loads.drain(..) {
                starts.extend((start > reached).then_some((start, Start::Other)));
                reached = end.max(reached);
            }
            let tables = self.handlers_of(function).map(|handlers| handlers.tables);
            self.bodies.push((hasher.hash_one((&listing.bytes, tables)), references.len()));
        }
        self.references = references;
        starts
    }

    /// How a piece starts at an address that a function takes. Also knows a table of labels by its first entry.
    fn start_at(&self, address: u64, usage: &mut Usage, function: &Symbol<'_>) -> Start {
        let is_label = |target: u64| {
            let holder = self.function_at(target).map(|index| &self.symbols.functions[index]);
            holder.is_some_and(|holder| {
                if holder == function {
                    target > holder.start
                } else {
                    holder.name.contains(".cold")
                }
            })
        };
        let first = self.words(address, address + 8).next().and_then(|word| word.target);
        if self.image.role_at(address) == Some(Role::Constants) && first.is_some_and(is_label) {
            *usage = Usage::Plain;
            return Start::JumpTable;
        }
        let is_c_string = || matches!(self.image.bytes(address - 1, 5), [0, text @ ..] if text.iter().all(|b| (32..127).contains(b)));
        match usage {
            Usage::OffsetTable => Start::JumpTable,
            Usage::Plain => Start::Other,
            Usage::Computed if address > 0 && is_c_string() => Start::Other,
            Usage::Computed | Usage::Compared => Start::Doubtful,
        }
    }

    fn is_data(&self, address: u64) -> bool {
        matches!(self.image.role_at(address), Some(Role::Constants | Role::Variables))
    }

    /// Where the entries of a table of 32-bit offsets lead. They all lead to code, or all to data.
    pub(crate) fn offset_table(&self, table: u64) -> impl Iterator<Item = u64> {
        let first = self.offset_at(table, table).and_then(|target| self.image.role_at(target));
        let entries = (table..self.pieces.at(table).end.saturating_sub(3)).step_by(4);
        let targets = entries.map_while(move |entry| self.offset_at(table, entry));
        targets.take_while(move |&target| target != table && self.image.role_at(target) == first)
    }

    fn offset_at(&self, table: u64, entry: u64) -> Option<u64> {
        Some(table.wrapping_add_signed((self.image.number(entry, 4)? as i32).into()))
    }

    pub(crate) fn body_hash(&self, function: usize) -> u64 {
        self.bodies[function].0
    }

    /// In the order of their instructions.
    pub(crate) fn references(&self, function: usize) -> &[Reference] {
        let first = function.checked_sub(1).map_or(0, |previous| self.bodies[previous].1);
        &self.references[first..self.bodies[function].1]
    }

    pub(crate) fn handlers_of(&self, function: &Symbol<'_>) -> Option<&Handlers<'a>> {
        let index = self.handlers.partition_point(|handlers| handlers.function < function.start);
        self.handlers.get(index).filter(|handlers| handlers.function < function.end)
    }

    pub(crate) fn function_at(&self, address: u64) -> Option<usize> {
        index_at(&self.symbols.functions, address, &self.function_finger)
    }

    /// The index of the object with a name of its own that holds the address.
    pub(crate) fn object_at(&self, address: u64) -> Option<usize> {
        index_at(&self.symbols.objects, address, &self.object_finger)
            .filter(|&index| !self.symbols.objects[index].name.is_empty())
    }

    /// The function or the named object that holds the address.
    pub(crate) fn symbol_at(&self, address: u64) -> Option<&Symbol<'a>> {
        let object = self.object_at(address).map(|index| &self.symbols.objects[index]);
        object.or_else(|| Some(&self.symbols.functions[self.function_at(address)?]))
    }

    pub(crate) fn is_laid_out_by_go(&self, address: u64) -> bool {
        self.go.as_ref().is_some_and(|go| go.laid_out(address))
    }

    /// The pointer at a place that is known to hold one, or 0.
    pub(crate) fn pointer_at(&self, place: u64) -> u64 {
        match self.loader.slots_in(place, place + 8) {
            [slot, ..] => slot.target,
            [] => self.image.number(place, 8),
        }
        .unwrap_or(0)
    }

    /// The addresses in a range of data: first those that the loader fills in, and then the guesses.
    pub(crate) fn words(&self, start: u64, end: u64) -> impl Iterator<Item = Word> {
        let slots = self.loader.slots_in(start, end);
        let first = start & !7;
        let length =
            if self.image.is_position_independent { 0 } else { end.next_multiple_of(8) - first };
        let places = (first..).step_by(8).zip(self.image.bytes(first, length).as_chunks().0);
        let guesses = places.filter_map(move |(place, &bytes)| {
            let value = u64::from_le_bytes(bytes);
            let is_guess = self.image.may_be_address(value)
                && slots.binary_search_by_key(&place, |slot| slot.address).is_err()
                && self.may_point(place, value);
            is_guess.then_some(Word { place, target: Some(value), binding: 0, is_guess })
        });
        let known = slots.iter().map(|s| Word {
            place: s.address,
            target: s.target,
            binding: s.binding,
            is_guess: false,
        });
        known.chain(guesses)
    }

    /// Rules out what cannot be a pointer in a Go program.
    fn may_point(&self, place: u64, value: u64) -> bool {
        let Some(go) = &self.go else { return true };

        if go.pointer_free.contains(&place) {
            self.symbol_at(value).is_some_and(|symbol| symbol.start == value)
                || self.image.section_at(value).is_some_and(|section| section.start == value)
        } else {
            !go.strings.contains(&place)
        }
    }
}
