//! Decodes functions, and finds the addresses in them.

mod aarch64;
pub(crate) mod flow;
pub(crate) mod listing;
mod x86;

use crate::elf::image::Architecture;
use listing::Decoder;

pub(crate) fn decoder(architecture: Architecture) -> Box<dyn Decoder> {
    match architecture {
        Architecture::X86_64 => Box::new(x86::X86::default()),
        Architecture::AArch64 => Box::new(aarch64::AArch64::default()),
    }
}
