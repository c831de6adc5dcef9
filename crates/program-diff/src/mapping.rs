//! A file in memory.

use std::fs::File;
use std::path::Path;

use memmap2::Mmap;

use crate::difference::Unknown;

pub(crate) struct Mapping(Mmap);

impl Mapping {
    pub(crate) fn of(path: &Path) -> Result<Self, Unknown> {
        // SAFETY: The caller of `compare` keeps the file unchanged while it is mapped.
        let mapped = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
        mapped.map(Self).map_err(|error| Unknown::Unreadable(error.to_string()))
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Gives back the memory of the pages that were read. They return when they are read again.
    pub(crate) fn release_pages(&self) {
        #[cfg(unix)]
        // SAFETY: Nothing writes to the mapping or to its file, so the pages return with the same bytes.
        let _ = unsafe { self.0.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}
