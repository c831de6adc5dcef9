//! Tells whether two files load the same bytes but for build ids, dates and signatures. This needs no symbols.

use std::ops::Range;

use object::read::elf::{ElfFile64, ProgramHeader};
use object::read::macho::MachOFile64;
use object::read::pe::PeFile64;
use object::{Endianness, FileKind, LittleEndian as LE, Object, ObjectSection, elf, macho, pe};

use crate::difference::{Unknown, damaged};

/// The ELF sections that hold nothing but a stamp.
pub(crate) const SECTIONS: [&str; 3] = [".note.gnu.build-id", ".note.go.buildid", ".note.package"];

/// Offsets in a file.
#[derive(PartialEq)]
struct Layout {
    loaded: Vec<Range<usize>>,
    stamps: Vec<Range<usize>>,
}

pub(crate) fn are_all_that_differs([old, new]: [&[u8]; 2]) -> Result<bool, Unknown> {
    let mut layout = layout_of(old)?;
    if layout != layout_of(new)? {
        return Ok(false);
    }
    layout.stamps.sort_by_key(|stamp| stamp.start);
    Ok(layout.loaded.iter().all(|loaded| {
        let mut start = loaded.start;
        let end = loaded.end..loaded.end;
        layout.stamps.iter().chain([&end]).all(|stamp| {
            let part = start..stamp.start.clamp(start, loaded.end);
            start = stamp.end.clamp(start, loaded.end);
            old[part.clone()] == new[part]
        })
    }))
}

fn layout_of(file: &[u8]) -> Result<Layout, Unknown> {
    let layout = match FileKind::parse(file)? {
        FileKind::Elf64 => elf_layout(file)?,
        FileKind::MachO64 => mach_o_layout(file)?,
        FileKind::Pe64 => pe_layout(file)?,
        _ => return Err(Unknown::Unreadable("it is not a 64-bit ELF, Mach-O or PE file".into())),
    };
    let is_whole = layout.loaded.iter().all(|range| range.end <= file.len());
    (is_whole && !layout.loaded.is_empty()).then_some(layout).ok_or_else(|| damaged("segments"))
}

fn span(start: impl Into<u64>, size: impl Into<u64>) -> Range<usize> {
    let start = start.into() as usize;
    start..start.saturating_add(size.into() as usize)
}

/// Where a part of the file lies in it.
fn place(file: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr().wrapping_sub(file.as_ptr().addr());
    span(start as u64, part.len() as u64)
}

fn elf_layout(file: &[u8]) -> Result<Layout, Unknown> {
    let parsed = ElfFile64::<Endianness>::parse(file)?;
    let endian = parsed.endian();
    let segments = parsed.elf_program_headers();
    let loaded = segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD);
    let mut loaded = Vec::from_iter(loaded.map(|s| span(s.p_offset(endian), s.p_filesz(endian))));
    if !loaded.is_empty() {
        loaded.extend([
            0..size_of_val(parsed.elf_header()),
            place(file, object::bytes_of_slice(segments)),
        ]);
    }
    let notes = SECTIONS.iter().filter_map(|name| parsed.section_by_name(name));
    let notes = notes.filter(|section| section.kind() == object::SectionKind::Note);
    let notes = notes.filter_map(|section| section.file_range()).map(|(at, size)| span(at, size));
    // The header's `e_shoff`, `e_shnum` and `e_shstrndx` find the section table, which is not loaded.
    Ok(Layout { loaded, stamps: notes.chain([40..48, 60..64]).collect() })
}

fn mach_o_layout(file: &[u8]) -> Result<Layout, Unknown> {
    let parsed = MachOFile64::<Endianness>::parse(file)?;
    let endian = parsed.endian();
    let mut stamps = Vec::from_iter(go_build_id(file, &parsed));
    let mut commands = parsed.macho_load_commands()?;
    while let Some(command) = commands.next()? {
        match command.cmd() {
            macho::LC_UUID => stamps.push(place(file, command.raw_data())),
            macho::LC_CODE_SIGNATURE => {
                let blob: &macho::LinkeditDataCommand<_> = command.data()?;
                stamps.push(span(blob.dataoff.get(endian), blob.datasize.get(endian)));
            }
            _ => {}
        }
    }
    whole_file(file, &parsed, stamps)
}

fn pe_layout(file: &[u8]) -> Result<Layout, Unknown> {
    let parsed = PeFile64::parse(file)?;
    let headers = parsed.nt_headers();
    let fields = [&headers.file_header.time_date_stamp, &headers.optional_header.check_sum];
    let mut stamps = Vec::from(fields.map(|field| place(file, object::bytes_of(field))));
    stamps.extend(go_build_id(file, &parsed));
    if let Some(directory) = parsed.data_directory(pe::IMAGE_DIRECTORY_ENTRY_DEBUG) {
        let bytes = directory.data(file, &parsed.section_table())?;
        let entries = object::slice_from_all_bytes::<pe::ImageDebugDirectory>(bytes);
        for entry in entries.map_err(|()| damaged("debug directory"))? {
            stamps.push(place(file, object::bytes_of(&entry.time_date_stamp)));
            if [pe::IMAGE_DEBUG_TYPE_CODEVIEW, pe::IMAGE_DEBUG_TYPE_REPRO]
                .contains(&entry.typ.get(LE))
            {
                stamps.push(span(entry.pointer_to_raw_data.get(LE), entry.size_of_data.get(LE)));
            }
        }
    }
    whole_file(file, &parsed, stamps)
}

fn whole_file<'a>(
    file: &'a [u8],
    parsed: &impl Object<'a>,
    stamps: Vec<Range<usize>>,
) -> Result<Layout, Unknown> {
    parsed.sections().try_for_each(|section| section.data().map(drop))?;
    Ok(Layout { loaded: vec![span(0u64, file.len() as u64)], stamps })
}

/// Outside ELF, Go writes its build id at the start of the code.
fn go_build_id<'a>(file: &'a [u8], parsed: &impl Object<'a>) -> Option<Range<usize>> {
    let code = parsed.section_by_name(".text")?.data().ok()?;
    let id = code.strip_prefix(b"\xff Go build ID: \"")?;
    Some(place(file, &id[..memchr::memchr(b'"', id)?]))
}
