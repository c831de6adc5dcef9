//! Paths that a checkout shares with the working tree.

use std::fs;
use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::error::{Error, at};
use crate::files::symlink;
use crate::repository::Repository;

/// A folder that holds one of these is build output, which the two sides must not share.
const BUILD_MARKS: [&str; 3] = [".rustc_info.json", "CMakeCache.txt", "build.ninja"];

/// Text that changes whenever a file at or under these paths does. It reads sizes and times alone.
pub fn stamp_of_shared(folder: &Path, share: &[PathBuf]) -> String {
    let mut hash = Sha256::new();
    for path in share {
        let entries = WalkDir::new(folder.join(path)).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != "__pycache__").flatten() {
            if let Some(file) = entry.path().metadata().ok().filter(|file| !file.is_dir()) {
                hash.update(format!("{:?}", (entry.path(), file.len(), file.modified().ok())));
            }
        }
    }
    format!("{:x}", hash.finalize())
}

/// The path from the top of the working tree.
pub(super) fn shareable(repository: &Repository, given: &Path) -> Result<PathBuf, Error> {
    let refuse = |cause| Err(Error::Share { path: given.to_owned(), cause });
    let mut path = repository.prefix.clone();
    for part in given.components() {
        match part {
            Component::Normal(name) if name != ".git" => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return refuse("it must be a relative path inside the repository"),
        }
    }
    let source = repository.top().join(&path);
    if !source.exists() {
        refuse("the working tree does not have it")
    } else if BUILD_MARKS.iter().any(|mark| source.join(mark).exists()) {
        refuse("it is build output, so both sides would run the same program")
    } else {
        Ok(path)
    }
}

pub(super) fn link_shared(
    top: &Path,
    path: &Path,
    source: &Path,
    given: &Path,
) -> Result<(), Error> {
    let link = top.join(path);
    let is_behind_link = link.ancestors().take_while(|&part| part != top).any(Path::is_symlink);
    if is_behind_link || link.exists() {
        let cause = "the base has it already; share only the ignored files within it";
        return Err(Error::Share { path: given.to_owned(), cause });
    }
    let make = || fs::create_dir_all(link.parent().unwrap_or(top)).and(symlink(source, &link));
    make().map_err(at(&link))
}
