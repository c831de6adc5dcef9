//! The questions that iron asks of a repository.

use std::path::{Path, PathBuf};

use crate::error::Error;

/// Commits are given and returned as full hashes, and paths start at the top of the working tree.
///
/// A reader that cannot be sure gives an error, so that the other one can be asked.
pub(crate) trait Reader {
    /// The commit that a revision names, in any spelling that git knows.
    fn find_commit(&self, revision: &str) -> Result<String, Error>;

    /// Where a ref with this full name leads, unless it does not exist or has no commit yet.
    fn follow(&self, name: &str) -> Result<Option<Ref>, Error>;

    fn common_ancestor(&self, one: &str, other: &str) -> Result<Option<String>, Error>;

    /// Parents come before their children.
    fn commits(&self, walk: &Walk<'_>) -> Result<Vec<Commit>, Error>;

    /// The bytes of a file, if the commit has it. Links within the commit are followed.
    fn file(&self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>, Error>;

    fn changed_paths(&self, one: &str, other: &str) -> Result<Vec<PathBuf>, Error>;

    fn index(&self) -> Result<Vec<IndexEntry>, Error>;

    /// The tracked files whose content on disk differs from a commit's. The files in `distrusted`
    /// are compared although the index says to overlook them.
    fn edited_since(&self, commit: &str, distrusted: &[PathBuf]) -> Result<Vec<PathBuf>, Error>;

    fn unversioned(&self) -> Result<Unversioned, Error>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Ref {
    /// The full name, after following symbolic refs. That of a detached HEAD is `HEAD`.
    pub name: String,
    pub commit: String,
}

/// Which commits to list.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Walk<'a> {
    pub from: &'a str,
    /// This commit and its ancestors are left out.
    pub without: Option<&'a str>,
    pub parents: Parents,
    /// Only commits in which this path differs from the first parent's are listed.
    pub touching: Option<&'a Path>,
    /// Whole messages are wanted, and not only their subjects.
    pub with_messages: bool,
}

/// Which parents a walk follows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Parents {
    #[default]
    All,
    First,
    None,
}

/// A commit and its place in history.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    /// Its full hash.
    pub hash: String,
    /// The first paragraph of its message, on one line.
    pub subject: String,
    /// The full hashes of its parents, in order.
    pub parents: Vec<String>,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    /// It is empty unless the walk asked for it.
    pub(crate) message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct IndexEntry {
    pub path: PathBuf,
    /// The commit, where the entry is a submodule.
    pub submodule: Option<String>,
    pub assume_unchanged: bool,
    /// A sparse checkout sets this on the files that it leaves out.
    pub skip_worktree: bool,
}

/// What lies in a working tree without being tracked, by sorted paths from its top.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Unversioned {
    /// Each file by itself, and each repository that is no submodule as one folder.
    pub untracked: Vec<PathBuf>,
    /// A folder that is ignored as a whole stands for all that it holds.
    pub ignored: Vec<PathBuf>,
}
