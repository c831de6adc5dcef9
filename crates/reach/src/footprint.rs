//! The paths that a run used, by which it may depend on another run or on its tree's place.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::reason::Reason;

/// Paths in the trees are relative, and all others absolute.
#[derive(Debug, Clone, Default)]
pub struct Footprint {
    /// The files that it read or looked for, and the folders that it listed.
    pub(crate) used: HashSet<PathBuf>,
    /// Those of them that it read outside the trees.
    pub(crate) read_outside: HashSet<PathBuf>,
    pub(crate) written: HashSet<PathBuf>,
}

impl Footprint {
    /// A file outside the trees that only one of two sides read. A build may have put it there.
    pub fn one_sided(sides: [&Self; 2]) -> Option<Reason> {
        let only = |own: usize| {
            sides[own].read_outside.iter().filter(move |file| !sides[1 - own].used.contains(*file))
        };
        only(1).min().or_else(|| only(0).min()).map(|file| Reason::Outside(name_of(file)))
    }

    /// What this run used of the files that another one wrote.
    pub fn depends_on(&self, writer: &Self) -> Option<Reason> {
        let is_used = |file: &&PathBuf| file.ancestors().take(2).any(|p| self.used.contains(p));
        let file = writer.written.iter().filter(is_used).min()?;
        Some(Reason::Written(if file.is_absolute() { name_of(file).into() } else { file.clone() }))
    }
}

pub(crate) fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
