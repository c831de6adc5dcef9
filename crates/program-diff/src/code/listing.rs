//! A decoded function.

use super::flow::{Read, Reads, Step};
use crate::elf::image::Image;
use crate::elf::symbols::Symbol;

/// What a function does with an address that it takes. A compiler may fold a constant into an address, as for
/// `table[i - 1]` or the end of a loop, so the address alone does not say which object is meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(crate) enum Usage {
    /// Nothing is read through it.
    Compared,
    /// It is passed on, or read at fixed distances.
    Plain,
    /// Other addresses are computed from it.
    Computed,
    /// It starts a table of 32-bit offsets from itself.
    OffsetTable,
}

impl Usage {
    pub(crate) fn of(found: &Reads) -> Self {
        let has = |wanted: Read| found.reads.iter().any(|&(_, read)| read == wanted);
        let usages = found.reads.iter().map(|(_, read)| match read {
            Read::Compare | Read::Copy(_) => Self::Compared,
            Read::Store | Read::Pass => Self::Plain,
            Read::Access { distance, .. } | Read::Displace { distance, .. } if *distance >= 0 => {
                Self::Plain
            }
            _ => Self::Computed,
        });
        match usages.max() {
            _ if has(Read::LoadOffset) && has(Read::Add) => Self::OffsetTable,
            _ if !found.is_complete => Self::Computed,
            Some(Self::Compared) if has(Read::Compare) => Self::Compared,
            usage => usage.unwrap_or(Self::Plain).max(Self::Plain),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Access {
    /// A call or a jump.
    Branch,
    /// It reads or writes this many bytes.
    Bytes(u16),
    /// It takes the address. `length` is a constant beside it, which may be the length of a string, or else 0.
    /// A guess may be a plain number that only looks like an address.
    Address { usage: Usage, length: u16, is_guess: bool },
    /// It may read anything in the AArch64 page that starts there.
    Page,
}

/// A constant as the `length` of an access, if it can be one. A long one is cut to the longest that fits.
pub(crate) fn as_length(constant: u64) -> Option<u16> {
    i32::try_from(constant).is_ok().then(|| constant.try_into().unwrap_or(u16::MAX))
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference {
    pub target: u64,
    /// Of the instruction, from the function's start.
    pub offset: u32,
    pub access: Access,
}

#[derive(Default)]
pub(crate) struct Listing {
    /// The function's bytes, with zeros in place of each reference's address.
    pub bytes: Vec<u8>,
    pub steps: Vec<Step>,
    pub references: Vec<Reference>,
    /// Whether some of its bytes may be data, where a trap would change the data and never fire.
    pub may_hold_data: bool,
}

impl Listing {
    pub(crate) fn restart(&mut self, bytes: &[u8]) {
        bytes.clone_into(&mut self.bytes);
        self.steps.clear();
        self.references.clear();
        self.may_hold_data = false;
    }

    pub(crate) fn instruction(&self, index: usize) -> &[u8] {
        let end = self.steps.get(index + 1).map_or(self.bytes.len(), |next| next.offset as usize);
        &self.bytes[self.steps[index].offset as usize..end]
    }
}

/// Decodes one function after another.
pub(crate) trait Decoder {
    fn decode(&mut self, image: &Image<'_>, function: &Symbol<'_>) -> &Listing;
}
