//! Repairs the step from a sampled function to its caller.
//!
//! A chain of frame pointers skips the caller of a function that has set up no frame, as a small leaf
//! or one in a library does. The next address on the chain then follows the call *to* that caller.

use std::collections::HashMap;
use std::fs::File;

use memchr::memmem;
use object::{Architecture, Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

use super::names::of_symbol;

/// Stands where a caller may have been skipped, and cannot be named.
const UNKNOWN: &str = "(unknown caller)";

/// `mov rbp, rsp`, and the two forms of `lea rbp, [rsp + n]` that older releases of Go use.
const X86_FRAME_SETUPS: [&[u8]; 3] = [b"\x48\x89\xe5", b"\x48\x8d\x6c\x24", b"\x48\x8d\xac\x24"];

/// A place in a program: its file, its function, and how far into that it is.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub file: &'a str,
    pub symbol: &'a str,
    pub offset: u64,
}

/// The machine code of the programs and libraries that a profile has named so far.
#[derive(Default)]
pub(super) struct Callers {
    files: HashMap<String, Option<Code>>,
}

struct Code {
    architecture: Architecture,
    start: u64,
    text: Vec<u8>,
    /// Several functions can have the same name, and that name then has no address.
    addresses: HashMap<String, Option<u64>>,
    names: HashMap<u64, String>,
}

impl Callers {
    /// The symbol that belongs between a sampled place and the next return address, if any does.
    pub(super) fn skipped(
        &mut self,
        leaf: Option<Place<'_>>,
        next: Option<Place<'_>>,
    ) -> Option<String> {
        let called = next.and_then(|next| self.code(next.file)?.called_before(next));
        let is_leaf =
            |called: &str| leaf.is_some_and(|leaf| of_symbol(leaf.symbol) == of_symbol(called));
        match called {
            Some(called) => (!is_leaf(&called)).then_some(called),
            None => {
                let has_frame = leaf.and_then(|leaf| self.code(leaf.file)?.has_frame_at(leaf));
                (has_frame != Some(true)).then(|| UNKNOWN.to_owned())
            }
        }
    }

    fn code(&mut self, file: &str) -> Option<&Code> {
        self.files.entry(file.to_owned()).or_insert_with(|| Code::read(file)).as_ref()
    }
}

impl Code {
    fn read(path: &str) -> Option<Self> {
        let bytes = ReadCache::new(File::open(path).ok()?);
        let file = object::File::parse(&bytes).ok()?;
        let text = file.section_by_name(".text")?;
        let (mut addresses, mut names) = (HashMap::new(), HashMap::new());
        for symbol in file.symbols().chain(file.dynamic_symbols()) {
            let is_function = symbol.is_definition() && symbol.kind() == SymbolKind::Text;
            let Some(name) = symbol.name().ok().filter(|_| is_function) else { continue };
            let address = addresses.entry(name.to_owned()).or_insert(Some(symbol.address()));
            address.take_if(|known| *known != symbol.address());
            names.insert(symbol.address(), name.to_owned());
        }
        let (architecture, start) = (file.architecture(), text.address());
        Some(Self { architecture, start, text: text.data().ok()?.to_vec(), addresses, names })
    }

    /// The address of a place, and the code of its function up to there.
    fn up_to(&self, place: Place<'_>) -> Option<(u64, &[u8])> {
        let function = self.addresses.get(place.symbol).copied()??;
        let first = usize::try_from(function.checked_sub(self.start)?).ok()?;
        let code = self.text.get(first..)?.get(..usize::try_from(place.offset).ok()?)?;
        Some((function + place.offset, code))
    }

    /// The function that was called before this return address, unless it was through a pointer.
    fn called_before(&self, place: Place<'_>) -> Option<String> {
        let (address, code) = self.up_to(place)?;
        let (rest, &last) = code.split_last_chunk::<4>()?;
        let word = i32::from_le_bytes(last);
        let distance = match self.architecture {
            // `call` has a distance from its end, and `bl` has 26 bits of words from its start.
            Architecture::X86_64 if rest.ends_with(b"\xe8") => word,
            Architecture::Aarch64 if word.cast_unsigned() >> 26 == 0b100101 => (word << 6 >> 4) - 4,
            _ => return None,
        };
        self.names.get(&address.checked_add_signed(distance.into())?).cloned()
    }

    /// Whether the function has set its frame pointer before this place.
    fn has_frame_at(&self, place: Place<'_>) -> Option<bool> {
        let (_, code) = self.up_to(place)?;
        Some(match self.architecture {
            Architecture::X86_64 => {
                X86_FRAME_SETUPS.iter().any(|setup| memmem::find(code, setup).is_some())
            }
            // `add x29, sp, #n` or `sub x29, sp, #n`.
            Architecture::Aarch64 => (code.as_chunks::<4>().0.iter())
                .any(|&word| u32::from_le_bytes(word) & 0xbf80_03ff == 0x9100_03fd),
            _ => false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A program whose functions each have 16 bytes.
    fn program(architecture: Architecture, functions: &[(&str, &[u8])]) -> Callers {
        let (mut text, mut names) = (Vec::new(), HashMap::new());
        for (name, code) in functions {
            names.insert(text.len() as u64, (*name).to_owned());
            text.extend(code.iter().chain(&[0; 16]).take(16));
        }
        let addresses = names.iter().map(|(&at, name)| (name.clone(), Some(at))).collect();
        let code = Code { architecture, start: 0, text, addresses, names };
        Callers { files: HashMap::from([(String::new(), Some(code))]) }
    }

    #[test]
    fn a_skipped_caller_is_named_after_a_direct_call_and_marked_after_any_other() {
        // `main` calls `middle` directly, and then something through a pointer.
        let x86: [&[u8]; 2] = [b"\x90\x90\x90\xe8\x08\0\0\0\x90\x90\xff\xd0", b"\x55\x48\x89\xe5"];
        let arm: [&[u8]; 2] = [b"\0\0\0\0\x03\0\0\x94\0\0\x3f\xd6", b"\xfd\x03\0\x91"];
        for (architecture, [main, middle]) in
            [(Architecture::X86_64, x86), (Architecture::Aarch64, arm)]
        {
            let mut callers =
                program(architecture, &[("main", main), ("middle", middle), ("leaf", b"")]);
            let mut skipped = |symbol, offset| {
                let place = |symbol, offset| Some(Place { file: "", symbol, offset });
                callers.skipped(place(symbol, 8), place("main", offset))
            };
            assert_eq!([skipped("middle", 8), skipped("middle", 12)], [None, None]);
            assert_eq!(skipped("leaf", 8).as_deref(), Some("middle"));
            assert_eq!(skipped("leaf", 12).as_deref(), Some(UNKNOWN));
        }
    }
}
