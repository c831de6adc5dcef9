//! The functions and objects that the symbol table names.

use foldhash::HashMap;
use object::read::elf::Sym;
use object::{LittleEndian as LE, elf};

use super::image::{Image, Role};
use crate::difference::{Unknown, damaged};
use crate::name::{self, Language};
use crate::search::Finger;

/// A function or a data object. Symbols that overlap are joined into one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Symbol<'a> {
    pub start: u64,
    pub end: u64,
    /// Empty for code between the symbols, and for a constant whose name the compiler made up.
    pub name: &'a str,
    pub language: Language,
}

#[derive(Default)]
pub(crate) struct Symbols<'a> {
    /// In the order of their addresses, as are the objects.
    pub functions: Vec<Symbol<'a>>,
    pub objects: Vec<Symbol<'a>>,
    /// The symbols that only name an address, such as the start of a region.
    pub markers: HashMap<&'a str, u64>,
    /// The offset, size and name of each thread-local variable.
    pub thread_locals: Vec<(u64, u64, &'a str)>,
}

impl<'a> Symbols<'a> {
    pub(crate) fn read(image: &Image<'a>) -> Result<Self, Unknown> {
        let table = image.file.elf_symbol_table();
        let mut symbols = Self::default();
        for entry in table.iter() {
            let name =
                str::from_utf8(entry.name(LE, table.strings())?).map_err(|_| damaged("symbols"))?;
            let (start, size, kind) = (entry.st_value(LE), entry.st_size(LE), entry.st_type());
            match kind {
                elf::STT_FILE | elf::STT_SECTION => {}
                _ if entry.is_undefined(LE) || entry.st_shndx(LE) == elf::SHN_ABS => {}
                elf::STT_TLS if size > 0 => symbols.thread_locals.push((start, size, name)),
                elf::STT_TLS => {}
                _ => {
                    let language = if name::is_rust(name) { Language::Rust } else { Language::C };
                    let end = start.saturating_add(size);
                    symbols.add(image, Symbol { start, end, name, language }, kind)?;
                }
            }
        }
        if symbols.functions.is_empty() {
            return Err(Unknown::Opaque("it is stripped of its symbols"));
        }
        symbols.thread_locals.sort_unstable();
        join_overlaps(&mut symbols.functions);
        join_overlaps(&mut symbols.objects);
        symbols.cover_code(image);
        Ok(symbols)
    }

    fn add(&mut self, image: &Image<'a>, mut symbol: Symbol<'a>, kind: u8) -> Result<(), Unknown> {
        let Symbol { name, start, end, .. } = symbol;
        let is_go_region =
            name.ends_with('*') || ["go:funcdesc", "runtime.text", "runtime.etext"].contains(&name);
        let is_function = [elf::STT_FUNC, elf::STT_GNU_IFUNC].contains(&kind);
        match image.section_at(start).filter(|_| !is_go_region) {
            Some(section) if end > section.end => return Err(damaged("symbols")),
            Some(section) if section.role == Role::Code && is_function => {
                self.functions.push(symbol)
            }
            Some(section)
                if matches!(section.role, Role::Constants | Role::Variables) && end > start =>
            {
                if section.role == Role::Constants && name::is_made_up(name) {
                    symbol.name = "";
                }
                self.objects.push(symbol);
            }
            _ => _ = self.markers.insert(name, start),
        }
        Ok(())
    }

    /// Gives a function without a size all up to the next one, and makes a nameless function of each other gap.
    fn cover_code(&mut self, image: &Image<'a>) {
        let mut functions = std::mem::take(&mut self.functions).into_iter().peekable();
        for section in image.sections.iter().filter(|section| section.role == Role::Code) {
            let mut start = section.start;
            while start < section.end {
                let next = functions.next_if(|function| function.start == start);
                let end = functions.peek().map_or(section.end, |f| f.start.min(section.end));
                let nameless = Symbol { start, end, name: "", language: Language::C };
                let mut function = next.unwrap_or(nameless);
                if function.end == start {
                    function.end = end;
                }
                start = function.end;
                self.functions.push(function);
            }
        }
    }

    pub(crate) fn object_named(&self, name: &str) -> Option<&Symbol<'a>> {
        self.objects.iter().find(|object| object.name == name)
    }
}

/// The index of the symbol that holds the address.
pub(crate) fn index_at(symbols: &[Symbol<'_>], address: u64, finger: &Finger) -> Option<usize> {
    let index = finger.partition_point(symbols, |symbol| symbol.end <= address);
    symbols.get(index).filter(|symbol| symbol.start <= address).map(|_| index)
}

/// Sorts the symbols and joins those that overlap.
fn join_overlaps(symbols: &mut Vec<Symbol<'_>>) {
    symbols.sort_unstable_by_key(|symbol| (symbol.start, symbol.name.is_empty(), symbol.name));
    symbols.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end || next.start == kept.start;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
}
