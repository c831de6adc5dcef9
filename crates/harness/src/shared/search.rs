//! Looks through a project's own files for its benchmarks.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Folders of other people's code, and of build output.
const SKIPPED: [&str; 8] = [
    "vendor",
    "third_party",
    "node_modules",
    "testdata",
    "target",
    "build",
    "venv",
    "site-packages",
];

/// The project's own files whose names are wanted, from `root`, with their text.
pub(crate) fn files(
    root: &Path,
    is_wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = (PathBuf, String)> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        // A submodule or a nested clone has a `.git` of its own.
        let is_skipped = || {
            name.starts_with(['.', '_'])
                || SKIPPED.contains(&&*name)
                || entry.path().join(".git").exists()
        };
        entry.depth() == 0 || !entry.file_type().is_dir() || !is_skipped()
    };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    entries.filter(move |entry| is_wanted(&entry.file_name().to_string_lossy())).filter_map(
        move |entry| {
            let text = iron_readers::plain::text(&fs::read(entry.path()).ok()?).into_owned();
            Some((entry.path().strip_prefix(root).ok()?.to_owned(), text))
        },
    )
}

/// A relative path as `iron.toml` has it on every system.
pub(crate) fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
