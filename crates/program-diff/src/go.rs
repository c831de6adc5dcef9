//! What Go's linker records about a program: its regions, its release and its type descriptors.

use std::ops::{Range, RangeInclusive};

use crate::difference::{Unknown, damaged};
use crate::elf::image::Image;
use crate::elf::symbols::Symbols;
use crate::name::Language;

/// The minor releases whose type descriptors have the layout that is read here.
const RELEASES: RangeInclusive<u32> = 18..=26;
/// The size of the fields that every type descriptor starts with.
const HEADER: u64 = 48;

pub(crate) struct Go {
    text: u64,
    /// Offsets of names and types count from its start.
    types: Range<u64>,
    pub strings: Range<u64>,
    /// The variables whose types hold no pointers.
    pub pointer_free: Range<u64>,
    /// The data that Go's linker laid out, which it sorts by size.
    regions: Vec<Range<u64>>,
    /// The size of the variables that each garbage collection scans.
    pub scanned_bytes: u64,
    map_descriptor_size: u64,
    pub is_test: bool,
}

/// A type descriptor, with its offsets resolved.
#[derive(Default)]
pub(crate) struct Type<'a> {
    /// Its sizes, flags and names.
    pub facts: Vec<&'a [u8]>,
    pub parts: Vec<Part>,
}

/// What a type descriptor leads to. The linker leaves out a method or a pointer type that nothing can use.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Type(u64),
    Method(u64),
    /// The closure that compares or hashes values.
    Closure(u64),
    LeftOut,
}

impl Go {
    /// Also marks the functions that are Go's.
    pub(crate) fn read(
        image: &Image<'_>,
        symbols: &mut Symbols<'_>,
    ) -> Result<Option<Self>, Unknown> {
        let Some(info) = image.section_named(".go.buildinfo") else { return Ok(None) };
        let release = minor_release(info.bytes).filter(|release| RELEASES.contains(release));
        release.ok_or(Unknown::Opaque("iron does not know the layout of its Go release"))?;
        let marker = |name: &str| symbols.markers.get(name).copied();
        let region =
            |name| Some(marker(&format!("runtime.{name}"))?..marker(&format!("runtime.e{name}"))?);
        let stripped = Unknown::Opaque("it is stripped of its symbols");
        let [Some(text), Some(types), Some(constants), Some(pointer_free), Some(data), Some(zeros)] =
            ["text", "types", "rodata", "noptrdata", "data", "bss"].map(region)
        else {
            return Err(stripped);
        };
        let start =
            marker("go:string.*").or(marker("go.string.*")).ok_or_else(|| damaged("strings"))?;
        let later = symbols
            .markers
            .values()
            .copied()
            .chain(symbols.objects.iter().map(|object| object.start));
        let strings = start..later.filter(|&address| address > start).min().unwrap_or(start);
        let has =
            |prefix| symbols.functions.iter().any(|function| function.name.starts_with(prefix));
        let go = Self {
            text: text.start,
            scanned_bytes: [&data, &zeros]
                .iter()
                .fold(0, |sum, r| sum.wrapping_add(r.end.wrapping_sub(r.start))),
            regions: vec![types.clone(), constants, pointer_free.clone(), data, zeros],
            types: types.start..if types.contains(&start) { start } else { types.end },
            strings,
            pointer_free,
            map_descriptor_size: if has("internal/runtime/maps.") { 112 } else { 88 },
            is_test: has("testing.(*M).Run"),
        };
        for function in
            symbols.functions.iter_mut().filter(|function| text.contains(&function.start))
        {
            function.language = Language::Go;
        }
        Ok(Some(go))
    }

    pub(crate) fn laid_out(&self, address: u64) -> bool {
        self.regions.iter().any(|region| region.contains(&address))
    }

    /// Types have no symbols, so one is known by its place and by its header.
    pub(crate) fn is_type(&self, image: &Image<'_>, address: u64) -> bool {
        self.types.contains(&address)
            && address.is_multiple_of(8)
            && matches!(*image.bytes(address + 21, 3), [align @ (1 | 2 | 4 | 8), field_align, kind]
                if align == field_align && (1..=26).contains(&(kind & 31)))
            && image.number(address + 8, 8) <= image.number(address, 8)
            && self.offset(image, address + 40).is_some_and(|name| self.types.contains(&name))
    }

    /// Resolves the offset of a name or a type.
    fn offset(&self, image: &Image<'_>, place: u64) -> Option<u64> {
        let offset = image.number(place, 4)? as i32;
        (offset != 0 && offset != -1).then(|| self.types.start.wrapping_add_signed(offset.into()))
    }

    /// Reads the descriptor that `internal/abi/type.go` defines. `pointer` reads a pointer as the loader leaves it.
    pub(crate) fn read_type<'a>(
        &self,
        image: &Image<'a>,
        at: u64,
        pointer: impl Fn(u64) -> u64,
    ) -> Option<Type<'a>> {
        let header = image.bytes(at, HEADER).get(..24)?;
        let mut found = Type { facts: vec![header], parts: vec![Part::Closure(pointer(at + 24))] };
        let type_at_offset = |place| self.offset(image, place).map_or(Part::LeftOut, Part::Type);
        let type_at = |place| Part::Type(pointer(place));
        // The places of `count` entries, if the file holds them all.
        let entries = |start: u64, count: u64, size: u64| {
            let length = count.checked_mul(size)?;
            (image.bytes(start, length).len() as u64 == length)
                .then(|| (0..count).map(move |n| start + n * size))
        };
        self.add_name(image, self.offset(image, at + 40), &mut found)?;
        found.parts.push(type_at_offset(at + 44));
        let (body, has_methods) = (at + HEADER, header[20] & 1 == 1);
        let size = match header[23] & 31 {
            // An array, a channel, a function, an interface, a map, a pointer or a slice, and a struct.
            17 => {
                found.parts.push(type_at(body));
                found.facts.push(image.bytes(body + 16, 8));
                72
            }
            18 => {
                found.parts.push(type_at(body));
                found.facts.push(image.bytes(body + 8, 8));
                64
            }
            19 => {
                let count = image.number(body, 2)? + (image.number(body + 2, 2)? & 0x7fff);
                found.facts.push(image.bytes(body, 4));
                found.parts.extend(
                    entries(body + if has_methods { 24 } else { 8 }, count, 8)?.map(type_at),
                );
                56
            }
            20 => {
                for method in entries(pointer(body + 8), image.number(body + 16, 8)?, 8)? {
                    self.add_name(image, self.offset(image, method), &mut found)?;
                    found.parts.push(type_at_offset(method + 4));
                }
                80
            }
            21 => {
                found.parts.extend([
                    type_at(body),
                    type_at(body + 8),
                    Part::Closure(pointer(body + 24)),
                ]);
                found.facts.push(image.bytes(body + 32, self.map_descriptor_size - HEADER - 32));
                self.map_descriptor_size
            }
            22 | 23 => {
                found.parts.push(type_at(body));
                56
            }
            25 => {
                for field in entries(pointer(body + 8), image.number(body + 16, 8)?, 24)? {
                    self.add_name(image, Some(pointer(field)), &mut found)?;
                    found.parts.push(type_at(field + 8));
                    found.facts.push(image.bytes(field + 16, 8));
                }
                80
            }
            _ => HEADER,
        };
        if has_methods {
            let table = at + size;
            self.add_name(image, self.offset(image, table), &mut found)?;
            for method in
                entries(table + image.number(table + 8, 4)?, image.number(table + 4, 2)?, 16)?
            {
                self.add_name(image, self.offset(image, method), &mut found)?;
                found.parts.push(type_at_offset(method + 4));
                for place in [method + 8, method + 12] {
                    let offset = image.number(place, 4).filter(|&offset| offset != u32::MAX.into());
                    found.parts.push(offset.map_or(Part::LeftOut, |offset| {
                        Part::Method(self.text.wrapping_add(offset))
                    }));
                }
            }
        }
        Some(found)
    }

    /// A name is a byte of flags, a text and perhaps a tag. Each text follows its length.
    fn add_name<'a>(
        &self,
        image: &Image<'a>,
        name: Option<u64>,
        found: &mut Type<'a>,
    ) -> Option<()> {
        let bytes = name.map_or(&[0, 0][..], |name| image.bytes(name, u64::MAX));
        let mut rest = after_text(bytes.get(1..)?)?;
        if bytes[0] & 2 != 0 {
            rest = after_text(rest)?;
        }
        found.facts.push(&bytes[..bytes.len() - rest.len()]);
        Some(())
    }

    pub(crate) fn type_name(&self, image: &Image<'_>, at: u64) -> Option<String> {
        let (length, text) = varint(image.bytes(self.offset(image, at + 40)?, u64::MAX).get(1..)?)?;
        Some(String::from_utf8_lossy(text.get(..length)?).trim_start_matches('*').into())
    }
}

fn varint(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (digits, rest) =
        bytes.split_at(bytes.iter().take(4).position(|byte| byte & 0x80 == 0)? + 1);
    Some((digits.iter().rev().fold(0, |value, digit| value << 7 | usize::from(digit & 0x7f)), rest))
}

fn after_text(bytes: &[u8]) -> Option<&[u8]> {
    varint(bytes).and_then(|(length, text)| text.get(length..))
}

/// The build information holds a version such as `go1.26.3` after its header of 32 bytes.
fn minor_release(info: &[u8]) -> Option<u32> {
    let (length, text) = varint(info.get(32..)?)?;
    let version = str::from_utf8(text.get(..length)?).ok()?.strip_prefix("go1.")?;
    version.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
