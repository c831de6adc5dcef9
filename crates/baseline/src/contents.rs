//! Files as they are in commits.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::files::in_tree;
use crate::git::reader::{Commit, Parents, Walk};
use crate::lfs;
use crate::repository::Repository;

impl Repository {
    /// A file as it is in a commit, if it is there. `path` starts at the project's folder.
    pub fn read(&self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>, Error> {
        let (commit, path) = (self.resolve(commit)?, self.prefix.join(path));
        match self.ask(|git| git.file(&commit, &path))? {
            Some(pointer) if lfs::is_pointer(&pointer) => {
                let name = format!("{commit}:{}", in_tree(&path));
                let fetch =
                    lfs::with_content(self.tree.git()).args(["cat-file", "--filters", &name]);
                lfs::stored(&self.common_dir, &pointer).map_or_else(|| fetch.run(), Ok).map(Some)
            }
            file => Ok(file),
        }
    }

    /// Visits each version of a file that HEAD's first parents added or changed, oldest first.
    /// `path` starts at the project's folder.
    pub fn visit_versions(
        &self,
        path: &Path,
        mut visit: impl FnMut(&Commit, &[u8]),
    ) -> Result<(), Error> {
        let (head, from_top) = (self.head()?.ok_or(Error::NoCommit)?, self.prefix.join(path));
        let touching = Some(from_top.as_path());
        let mut previous = None;
        for commit in self.commits(Walk {
            from: &head,
            parents: Parents::First,
            touching,
            ..Walk::default()
        })? {
            let version = self.read(&commit.hash, path)?;
            if let Some(bytes) = version.as_ref().filter(|_| version != previous) {
                visit(&commit, bytes);
                previous = version;
            }
        }
        Ok(())
    }

    /// The files and submodules that differ between two commits, from the top of the working tree.
    pub fn changed_paths(&self, one: &str, other: &str) -> Result<Vec<PathBuf>, Error> {
        let (one, other) = (self.resolve(one)?, self.resolve(other)?);
        self.ask(|git| git.changed_paths(&one, &other))
    }

    /// Whether two commits hold the same files, apart from the project's baselines. Committing a
    /// baseline makes a new commit of the very code that it measured.
    pub fn is_same_code(&self, one: &str, other: &str) -> Result<bool, Error> {
        Ok(self.changed_paths(one, other)?.iter().all(|path| self.is_baseline(path)))
    }

    /// Whether a path from the top of the working tree is one of the project's baselines, or
    /// their README.
    pub fn is_baseline(&self, path: &Path) -> bool {
        path.parent() == Some(&self.prefix.join("baselines"))
            && (path.extension().is_some_and(|ending| ending == "json")
                || path.ends_with("README.md"))
    }
}
