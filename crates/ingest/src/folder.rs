//! The files of a folder.

use std::io;
use std::path::{Path, PathBuf};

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
/// CI unpacks one artifact for each job.
pub(crate) fn files(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let found: Vec<DirEntry> = walk(root).collect::<Result<_, _>>()?;
    let top = found.iter().map(DirEntry::depth).min();
    Ok(found.into_iter().filter(|e| Some(e.depth()) == top).map(DirEntry::into_path).collect())
}
