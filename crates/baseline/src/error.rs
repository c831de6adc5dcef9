use std::io;
use std::path::{Path, PathBuf};

/// Why git could not answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The repository uses a feature that iron cannot read.
    #[error("this repository uses {feature}, which iron cannot read; {remedy}")]
    Unsupported {
        /// The feature.
        feature: &'static str,
        /// How to do without it.
        remedy: &'static str,
    },
    /// There is no commit yet.
    #[error("this repository has no commit yet")]
    NoCommit,
    /// None of the usual base branches exists.
    #[error("there is no base branch: no dev, main or master, and no remote has a default branch")]
    NoBaseBranch,
    /// A ref that was asked for does not exist.
    #[error("{0} is not a branch, tag or commit of this repository")]
    UnknownRef(String),
    /// HEAD and the ref have no commit in common.
    #[error("HEAD and {0} share no history")]
    Unrelated(String),
    /// The clone lacks the history or the branch that would give the merge-base.
    #[error("this is a shallow clone, and the merge-base is not in it; run: {fix}")]
    Shallow {
        /// The command that fetches what is missing.
        fix: String,
    },
    /// A path to be shared with the base cannot be.
    #[error("cannot share {} with the base: {cause}", path.display())]
    Share {
        /// The path, as it was given.
        path: PathBuf,
        /// Why not.
        cause: &'static str,
    },
    /// git, or its library, failed.
    #[error("git: {0}")]
    Git(String),
    /// A file or folder of the cache could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}

/// What libgit2 says of a feature that it lacks, the feature, and the way round it.
const UNSUPPORTED: [(&str, &str, &str); 4] = [
    ("refstorage", "reftable", "convert it with `git refs migrate --ref-format=files`"),
    ("sha256", "SHA-256 object names", "measure in a SHA-1 clone, or in a copy without .git"),
    ("'sdir'", "a sparse index", "run `git sparse-checkout reapply --no-sparse-index`"),
    ("'link'", "a split index", "run `git update-index --no-split-index`"),
];

/// Not a `From`, which would make git2's version part of the public interface.
pub(crate) fn from_git(error: git2::Error) -> Error {
    match UNSUPPORTED.iter().find(|(sign, ..)| error.message().contains(sign)) {
        Some(&(_, feature, remedy)) => Error::Unsupported { feature, remedy },
        None => Error::Git(error.message().to_owned()),
    }
}

pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { path: path.to_owned(), cause }
}
