//! What the dynamic loader reads: relocations, exports and settings.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::RandomState;
use object::read::elf::{Dyn, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, SymbolIndex, elf};

use super::image::{Image, Role};
use crate::difference::{Unknown, damaged};

/// Eight bytes that the loader fills in.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub address: u64,
    /// What it points at in this file, if anything.
    pub target: Option<u64>,
    /// A hash of the relocation's type, and of the name and version of its symbol. It is 0 for a plain pointer.
    pub binding: u64,
}

pub(crate) struct Export {
    pub address: u64,
    pub size: u64,
    /// Whether it is a copy of what others define too, so that nobody depends on finding it here.
    pub is_duplicate: bool,
}

pub(crate) struct Loader<'a> {
    /// In the order of their addresses.
    pub slots: Vec<Slot>,
    /// By name and version.
    pub exports: BTreeMap<(&'a [u8], &'a [u8]), Export>,
    /// Needed libraries, search paths, flags and permissions, each as a tag with a number or a text.
    pub settings: Vec<(u64, u64, &'a [u8])>,
    /// The entry point and the other functions that the loader calls by itself.
    pub entries: Vec<u64>,
}

impl<'a> Loader<'a> {
    pub(crate) fn read(image: &Image<'a>, hasher: &RandomState) -> Result<Self, Unknown> {
        let (data, sections) = (image.file.data(), image.file.elf_section_table());
        let symbols = image.file.elf_dynamic_symbol_table();
        let versions = sections.versions(LE, data)?.unwrap_or_default();
        let name_of = |index: SymbolIndex| -> Result<_, Unknown> {
            let name = symbols.symbol(index)?.name(LE, symbols.strings())?;
            let version = versions.version(versions.version_index(LE, index))?;
            Ok((name, version.map_or(&[][..], |version| version.name())))
        };
        let has_address = |symbol: &elf::Sym64<LE>| {
            !symbol.is_undefined(LE)
                && symbol.st_type() != elf::STT_TLS
                && symbol.st_shndx(LE) != elf::SHN_ABS
        };

        let mut slots = Vec::new();
        for section in sections.iter().filter(|s| s.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0) {
            for address in section.relr(LE, data)?.into_iter().flatten() {
                slots.push(Slot { address, target: image.number(address, 8), binding: 0 });
            }
            for relocation in section.rela(LE, data)?.map_or(&[][..], |(all, _)| all) {
                let (kind, addend) =
                    (relocation.r_type(LE, false), relocation.r_addend.get(LE) as u64);
                let index = SymbolIndex(relocation.r_sym(LE, false) as usize);
                let (target, binding) = match kind {
                    elf::R_X86_64_NONE => continue,
                    elf::R_X86_64_RELATIVE | elf::R_AARCH64_RELATIVE => (Some(addend), 0),
                    elf::R_X86_64_IRELATIVE | elf::R_AARCH64_IRELATIVE => {
                        (Some(addend), hasher.hash_one(kind))
                    }
                    _ if index.0 == 0 => (None, hasher.hash_one((kind, addend))),
                    _ => {
                        let symbol = symbols.symbol(index)?;
                        let is_copy = [elf::R_X86_64_COPY, elf::R_AARCH64_COPY].contains(&kind);
                        let is_here = has_address(symbol) && !is_copy;
                        let target = is_here.then(|| symbol.st_value(LE).wrapping_add(addend));
                        (target, hasher.hash_one((kind, name_of(index)?, addend)))
                    }
                };
                slots.push(Slot { address: relocation.r_offset.get(LE), target, binding });
            }
        }
        slots.sort_by_key(|slot| slot.address);
        if slots.iter().any(|slot| matches!(image.role_at(slot.address), None | Some(Role::Code))) {
            return Err(Unknown::Opaque("the loader rewrites its code"));
        }

        let mut exports = BTreeMap::new();
        for (index, symbol) in symbols.enumerate().filter(|(_, s)| has_address(s) && !s.is_local())
        {
            let (name, address) = (name_of(index)?, symbol.st_value(LE));
            let slot = slots.binary_search_by_key(&address, |slot| slot.address);
            let is_copied = slot.is_ok() && image.bytes(address, 1).is_empty();
            let is_duplicate =
                is_copied || (name.0.starts_with(b"_Z") && symbol.st_bind() != elf::STB_GLOBAL);
            exports.insert(name, Export { address, size: symbol.st_size(LE), is_duplicate });
        }

        let header = image.file.elf_header();
        let mut loader =
            Self { slots, exports, settings: Vec::new(), entries: vec![header.e_entry.get(LE)] };
        loader.settings.push((header.e_type.get(LE).into(), header.e_flags.get(LE).into(), &[]));
        loader.read_segments(image);
        loader.read_dynamic_section(image)?;
        Ok(loader)
    }

    fn read_segments(&mut self, image: &Image<'a>) {
        for segment in image.file.elf_program_headers() {
            let kind = segment.p_type(LE);
            let is_sized_by_hand = [elf::PT_TLS, elf::PT_GNU_STACK].contains(&kind);
            let size = if is_sized_by_hand { segment.p_memsz(LE) } else { 0 };
            let numbers = [segment.p_flags(LE).into(), segment.p_align(LE), size];
            self.settings.extend(numbers.map(|number| (kind.into(), number, &[][..])));
        }
    }

    fn read_dynamic_section(&mut self, image: &Image<'a>) -> Result<(), Unknown> {
        let (data, sections) = (image.file.data(), image.file.elf_section_table());
        let Some((entries, strings)) = sections.dynamic(LE, data)? else { return Ok(()) };
        let strings = sections.strings(LE, data, strings)?;
        for entry in entries {
            let (tag, value) =
                (entry.tag32(LE).ok_or_else(|| damaged("dynamic section"))?, entry.d_val(LE));
            match tag {
                elf::DT_NULL => break,
                elf::DT_INIT | elf::DT_FINI => self.entries.push(value),
                _ if entry.is_string(LE) => {
                    self.settings.push((tag.into(), 0, entry.string(LE, strings)?))
                }
                elf::DT_FLAGS | elf::DT_FLAGS_1 | elf::DT_BIND_NOW | elf::DT_SYMBOLIC => {
                    self.settings.push((tag.into(), value, &[]));
                }
                // The other entries find and measure sections, which are read by themselves.
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn slots_in(&self, start: u64, end: u64) -> &[Slot] {
        let first = self.slots.partition_point(|slot| slot.address.saturating_add(8) <= start);
        let count = self.slots[first..].iter().take_while(|slot| slot.address < end).count();
        &self.slots[first..first + count]
    }
}
