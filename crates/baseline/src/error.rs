use std::io;
use std::path::{Path, PathBuf};

/// Why git could not answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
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
    /// A checkout vanished while it was in use.
    #[error("iron's cache was deleted while it was in use; run the command again")]
    CacheRemoved,
    /// There is no room for a checkout or its build, even without the idle checkouts.
    #[error(
        "the disk is full; free some space, or set IRON_CACHE_DIR to move iron's cache, {}, to \
         another disk",
        .0.display()
    )]
    DiskFull(PathBuf),
    /// git was ended, because iron was asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// git failed.
    #[error("git: {0}")]
    Git(String),
    /// The `git` program is needed, and is not installed.
    #[error("this needs the `git` program, which is not on the PATH; install git")]
    NoProgram,
    /// libgit2 failed, and there is no `git` program to ask in its place.
    #[error("this repository cannot be read without the `git` program ({0}); install git")]
    Library(String),
    /// A file or folder of the cache could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::Library(error.message().into())
    }
}

pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { path: path.to_owned(), cause }
}
