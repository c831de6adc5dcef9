//! The files of a folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use iron_envelope::{Caveat, CaveatKind};
use walkdir::{DirEntry, WalkDir};

use crate::Error;
use crate::limits::{Excess, MAX_FILES};

/// Deep enough for several criterion trees side by side.
const MAX_DEPTH: usize = 8;

/// Every file in or under `root`, in a stable order, but for hidden ones.
pub(crate) fn walk(root: &Path) -> impl Iterator<Item = Result<DirEntry, Error>> {
    // criterion names folders after benchmarks, which may start with a dot.
    let is_hidden = |entry: &DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b".")
            && (entry.file_name() == ".git" || !entry.file_type().is_dir())
    };
    WalkDir::new(root)
        .follow_links(true)
        .max_depth(MAX_DEPTH)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(move |entry| entry.depth() == 0 || !is_hidden(entry))
        // Links that lead to the same folders can make a small tree look endless.
        .take(MAX_FILES + 2)
        .enumerate()
        .filter_map(move |(index, entry)| match entry {
            _ if index > MAX_FILES => Some(Err(Excess::Files.of(root.display()))),
            Ok(entry) => entry.file_type().is_file().then_some(Ok(entry)),
            // A link that leads nowhere, or back up the tree.
            Err(error) if error.depth() > 0 && error.path().is_some_and(Path::is_symlink) => None,
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                let cause = error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into());
                Some(Err(Error::io(&path, cause)))
            }
        })
}

/// The files nearest the top: the folder's own, or else those of its subfolders, which is how
/// CI unpacks one artifact for each job. The files that lie deeper come second.
pub(crate) fn files(root: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Error> {
    let found: Vec<DirEntry> = walk(root).collect::<Result<_, _>>()?;
    let top = found.iter().map(DirEntry::depth).min();
    let (nearest, deeper) = found.into_iter().partition(|entry| Some(entry.depth()) == top);
    let paths = |entries: Vec<DirEntry>| entries.into_iter().map(DirEntry::into_path).collect();
    Ok((paths(nearest), paths(deeper)))
}

/// What [`walk`] leaves out beside these files, though it is named like them: hidden files, and
/// links that lead nowhere. macOS puts a `._` file beside each that it copies.
pub(crate) fn unlisted_beside(files: &[PathBuf]) -> Vec<PathBuf> {
    let folders: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
    let extensions: BTreeSet<_> = files.iter().filter_map(|file| file.extension()).collect();
    let is_unlisted = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        path.extension().is_some_and(|extension| extensions.contains(extension))
            && (name.starts_with(b".") && !name.starts_with(b"._") || !path.exists())
    };
    let entries = folders.into_iter().flat_map(fs::read_dir).flatten().flatten();
    Vec::from_iter(BTreeSet::from_iter(entries.map(|entry| entry.path()).filter(is_unlisted)))
}

/// Names the first of some files that were not read, and counts the rest.
pub(crate) fn caveat_for_unread(root: &Path, files: &[PathBuf], reason: &str) -> Option<Caveat> {
    let (first, rest) = files.split_first()?;
    let first = first.strip_prefix(root).unwrap_or(first).display();
    let message = match rest.len() {
        0 => format!("{first} was passed over: {reason}"),
        more => format!("{first} and {more} more were passed over: {reason}"),
    };
    Some(Caveat::new(CaveatKind::UnreadInput, message))
}
