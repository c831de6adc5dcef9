//! The loaded sections of an ELF file, by address.

use object::read::elf::{ElfFile64, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, ObjectSection, elf};

use crate::difference::{Unknown, damaged};
use crate::stamps;

/// No address is larger, so that the sum of an address and a size cannot overflow.
const ADDRESS_LIMIT: u64 = 1 << 48;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Architecture {
    X86_64,
    AArch64,
}

/// How the bytes of a section are accounted for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Role {
    /// Compared function by function.
    Code,
    /// The procedure linkage table. A call to a stub stands for the slot that the stub jumps through.
    Stubs,
    /// Compared object by object, for the code that reaches each.
    Constants,
    /// The same, and it also matters which object is which.
    Variables,
    /// Any code may read it without naming an object, so it is compared as a whole.
    Whole,
    /// The linker derives it from the rest. What it adds is read from it and compared by meaning.
    Derived,
    Stamp,
}

pub(crate) struct Section<'a> {
    pub name: &'a str,
    pub role: Role,
    pub start: u64,
    pub end: u64,
    pub file_offset: u64,
    /// Empty if the loader fills the section with zeros.
    pub bytes: &'a [u8],
}

pub(crate) struct Image<'a> {
    pub file: ElfFile64<'a, LE>,
    pub architecture: Architecture,
    pub is_position_independent: bool,
    /// In the order of their addresses. They do not overlap.
    pub sections: Vec<Section<'a>>,
}

impl<'a> Image<'a> {
    pub(crate) fn read(bytes: &'a [u8]) -> Result<Self, Unknown> {
        if !bytes.starts_with(&elf::ELFMAG) {
            return Err(Unknown::Opaque("functions are compared only in ELF files"));
        }
        let file = ElfFile64::<LE>::parse(bytes)?;
        let architecture = match file.elf_header().e_machine.get(LE) {
            elf::EM_X86_64 => Architecture::X86_64,
            elf::EM_AARCH64 => Architecture::AArch64,
            _ => return Err(Unknown::Opaque("its code is neither x86-64 nor AArch64")),
        };
        let mut sections = Vec::new();
        for section in object::Object::sections(&file) {
            let header = section.elf_section_header();
            let has = |flag: u32| header.sh_flags(LE) & u64::from(flag) != 0;
            let (start, size) = (section.address(), section.size());
            let is_zeros = header.sh_type(LE) == elf::SHT_NOBITS;
            // A thread's zeroed variables take no room in the image.
            if !has(elf::SHF_ALLOC) || size == 0 || (is_zeros && has(elf::SHF_TLS)) {
                continue;
            }
            let (name, file_offset) = (section.name()?, header.sh_offset(LE));
            let role = role_of(name, header.sh_type(LE), has(elf::SHF_EXECINSTR));
            let is_loaded_there = file.elf_program_headers().iter().any(|segment| {
                let within = start.checked_sub(segment.p_vaddr(LE));
                let room = if is_zeros { segment.p_memsz(LE) } else { segment.p_filesz(LE) };
                segment.p_type(LE) == elf::PT_LOAD
                    && within.is_some_and(|within| {
                        within.saturating_add(size) <= room
                            && (is_zeros
                                || file_offset.checked_sub(within) == Some(segment.p_offset(LE)))
                    })
            });
            if !is_loaded_there || start.saturating_add(size) >= ADDRESS_LIMIT {
                return Err(damaged("sections"));
            }
            let bytes = section.data()?;
            sections.push(Section { name, role, start, end: start + size, file_offset, bytes });
        }
        sections.sort_by_key(|section| section.start);
        if sections.windows(2).any(|pair| pair[0].end > pair[1].start) {
            return Err(damaged("sections"));
        }
        let is_position_independent = file.elf_header().e_type.get(LE) == elf::ET_DYN;
        Ok(Self { file, architecture, is_position_independent, sections })
    }

    pub(crate) fn section_at(&self, address: u64) -> Option<&Section<'a>> {
        let index = self.sections.partition_point(|section| section.end <= address);
        self.sections.get(index).filter(|section| section.start <= address)
    }

    /// The section that holds the address, or else the one that ends there.
    pub(crate) fn section_near(&self, address: u64) -> Option<&Section<'a>> {
        self.section_at(address).or_else(|| self.section_at(address.checked_sub(1)?))
    }

    pub(crate) fn section_named(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name)
    }

    pub(crate) fn role_at(&self, address: u64) -> Option<Role> {
        self.section_at(address).map(|section| section.role)
    }

    /// Whether a number that no relocation covers may be an address all the same.
    pub(crate) fn may_be_address(&self, value: u64) -> bool {
        let (Some(first), Some(last)) = (self.sections.first(), self.sections.last()) else {
            return false;
        };
        !self.is_position_independent && (first.start..=last.end).contains(&value)
    }

    /// What the file holds from this address on. It is shorter than `length` where the section's bytes end.
    pub(crate) fn bytes(&self, address: u64, length: u64) -> &'a [u8] {
        let rest =
            self.section_at(address).and_then(|s| s.bytes.get((address - s.start) as usize..));
        let rest = rest.unwrap_or_default();
        &rest[..rest.len().min(length as usize)]
    }

    pub(crate) fn number(&self, address: u64, width: u64) -> Option<u64> {
        let bytes = self.bytes(address, width);
        let value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        (bytes.len() as u64 == width).then_some(value)
    }
}

fn role_of(name: &str, kind: u32, is_executable: bool) -> Role {
    // Go's linker prefixes the sections that need relocations.
    let plain = name.strip_prefix(".data.rel.ro").unwrap_or(name);
    let is = |families: &[&str]| {
        let mut rests = families.iter().filter_map(|family| name.strip_prefix(family));
        rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    match kind {
        _ if is_executable && is(&[".plt", ".iplt"]) => Role::Stubs,
        _ if is_executable => Role::Code,
        _ if stamps::SECTIONS.contains(&name) || is(&[".go.buildinfo", ".go.fipsinfo"]) => {
            Role::Stamp
        }
        elf::SHT_RELA | elf::SHT_RELR | elf::SHT_DYNAMIC | elf::SHT_DYNSYM | elf::SHT_STRTAB => {
            Role::Derived
        }
        elf::SHT_HASH | elf::SHT_GNU_HASH => Role::Derived,
        elf::SHT_GNU_VERSYM | elf::SHT_GNU_VERNEED | elf::SHT_GNU_VERDEF => Role::Derived,
        _ if is(&[
            ".eh_frame",
            ".eh_frame_hdr",
            ".gcc_except_table",
            ".sframe",
            ".relro_padding",
        ]) =>
        {
            Role::Derived
        }
        _ if [".gopclntab", ".typelink", ".itablink", ".go.module"].contains(&plain) => {
            Role::Derived
        }
        _ if is(&[".rodata", ".lrodata", ".data.rel.ro", ".got"]) => Role::Constants,
        _ if is(&[".data", ".ldata", ".noptrdata", ".bss", ".lbss", ".noptrbss"]) => {
            Role::Variables
        }
        _ => Role::Whole,
    }
}
