//! Libraries often keep their lock file out of git. Left to itself, a base without one would get
//! other versions of its dependencies, which is enough to move a benchmark by a tenth.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::repository::Repository;

/// Each kind of manifest, and the lock files that may lie beside it.
const LOCK_FILES: [(&str, &[&str]); 4] = [
    ("Cargo.toml", &["Cargo.lock"]),
    ("go.mod", &["go.sum"]),
    ("pyproject.toml", &["uv.lock", "poetry.lock", "pdm.lock"]),
    ("package.json", &["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"]),
];

/// The working tree's lock files that a checkout of `commit` needs, each with its place there. They
/// are those that the commit lacks, whether the working tree ignores them or has started to track
/// them.
pub(super) fn missing_lock_files(
    repository: &Repository,
    checkout: &Path,
    commit: &str,
) -> Result<Vec<(PathBuf, Vec<u8>)>, Error> {
    let mut missing = Vec::new();
    for path in places(repository)? {
        let Ok(ours) = fs::read(repository.top().join(&path)) else { continue };
        let theirs = checkout.join(&path);
        if theirs.parent().is_some_and(Path::is_dir)
            && !theirs.is_symlink()
            && fs::read(&theirs).ok().as_ref() != Some(&ours)
            && repository.ask(|git| git.file(commit, &path))?.is_none()
        {
            missing.push((theirs, ours));
        }
    }
    Ok(missing)
}

/// They may lie in the project's folder, in those above it, and in each that has a manifest.
fn places(repository: &Repository) -> Result<BTreeSet<PathBuf>, Error> {
    let (index, mut places) = (repository.index()?, BTreeSet::new());
    for (manifest, names) in LOCK_FILES {
        let own = index.iter().filter(|entry| entry.path.ends_with(manifest));
        for folder in
            own.filter_map(|entry| entry.path.parent()).chain(repository.prefix.ancestors())
        {
            places.extend(names.iter().map(|name| folder.join(name)));
        }
    }
    Ok(places)
}
