//! Reads an ELF file as the loader and the linker left it.

pub(crate) mod image;
pub(crate) mod loader;
pub(crate) mod symbols;
pub(crate) mod unwind;
