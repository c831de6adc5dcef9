//! What a checkout takes from the working tree: shared paths, and lock files that git ignores.

use std::fs;
use std::path::{Component, Path, PathBuf};

use git2::Oid;

use super::Checkout;
use super::files::symlink;
use crate::error::at;
use crate::{Error, Repository};

/// A folder that holds one of these is build output, which the two sides must not share.
const BUILD_MARKS: [&str; 3] = [".rustc_info.json", "CMakeCache.txt", "build.ninja"];

const LOCK_FILES: [&str; 7] = [
    "Cargo.lock",
    "go.sum",
    "uv.lock",
    "poetry.lock",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
];

impl Repository {
    /// Libraries often keep their lock file out of git. Left to itself the base would get other
    /// versions of its dependencies, which is enough to move a benchmark by a tenth.
    pub(super) fn copy_lock_files(&self, checkout: &Checkout, commit: Oid) -> Result<(), Error> {
        let is_in = |commit: &str, path: &Path| {
            self.commit(commit)
                .is_ok_and(|commit| commit.tree().is_ok_and(|tree| tree.get_path(path).is_ok()))
        };
        for path in
            self.prefix.ancestors().flat_map(|folder| LOCK_FILES.map(|name| folder.join(name)))
        {
            let (ours, theirs) = (fs::read(self.top.join(&path)).ok(), checkout.top.join(&path));
            let is_untracked = !is_in("HEAD", &path) && !is_in(&commit.to_string(), &path);
            let has_place = theirs.parent().is_some_and(Path::is_dir);
            if let Some(ours) = ours.filter(|ours| {
                is_untracked && has_place && fs::read(&theirs).ok().as_ref() != Some(ours)
            }) {
                checkout.set_built(None)?;
                fs::write(&theirs, ours).map_err(at(&theirs))?;
            }
        }
        Ok(())
    }

    /// The path from the top of the working tree.
    pub(super) fn shareable(&self, given: &Path) -> Result<PathBuf, Error> {
        let refuse = |cause| Err(Error::Share { path: given.to_owned(), cause });
        let mut path = self.prefix.clone();
        for part in given.components() {
            match part {
                Component::Normal(name) if name != ".git" => path.push(name),
                Component::CurDir => {}
                Component::ParentDir if path.pop() => {}
                _ => return refuse("it must be a relative path inside the repository"),
            }
        }
        let source = self.top.join(&path);
        if !source.exists() {
            refuse("the working tree does not have it")
        } else if BUILD_MARKS.iter().any(|mark| source.join(mark).exists()) {
            refuse("it is build output, so both sides would run the same program")
        } else {
            Ok(path)
        }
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
