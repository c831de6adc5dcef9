//! Walks through history along first parents, which is the order in which a branch took changes in.

use std::path::Path;

use git2::{Commit, Oid};

use crate::error::from_git;
use crate::{Error, Repository};

/// A commit as a log shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogEntry {
    /// The full hash.
    pub commit: String,
    /// The first line of its message.
    pub subject: String,
}

impl LogEntry {
    fn of(commit: &Commit<'_>) -> Self {
        let subject = String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into();
        Self { commit: commit.id().to_string(), subject }
    }
}

impl Repository {
    /// The commits up to HEAD that added or changed a file, oldest first. `path` starts at the
    /// project's folder.
    #[doc(hidden)]
    pub fn log_of_file(&self, path: &Path) -> Result<Vec<LogEntry>, Error> {
        let head = self.head_commit()?.ok_or(Error::NoCommit)?.id();
        let path = self.prefix.join(path);
        let (mut entries, mut previous) = (Vec::new(), None);
        for commit in self.first_parents(head, None)? {
            let commit = self.git.find_commit(commit).map_err(from_git)?;
            let contents = match commit.tree().map_err(from_git)?.get_path(&path) {
                Ok(entry) => Some(entry.id()),
                Err(error) if error.class() == git2::ErrorClass::Tree => None,
                Err(error) => return Err(from_git(error)),
            };
            if contents.is_some() && contents != previous {
                entries.push(LogEntry::of(&commit));
                previous = contents;
            }
        }
        Ok(entries)
    }

    /// The commits from `first` to `last`, both included, oldest first. It is `None` unless `first`
    /// is `last` or one of its ancestors.
    #[doc(hidden)]
    pub fn log_between(&self, first: &str, last: &str) -> Result<Option<Vec<LogEntry>>, Error> {
        let (first, last) = (self.commit(first)?.id(), self.commit(last)?.id());
        if !self.leads_to(first, last)? {
            return Ok(None);
        }
        let mut later = self.first_parents(last, Some(first))?;
        // Where `first` came in by a merge, the first parents before that merge lack its changes.
        let lacking =
            later.partition_point(|&commit| !self.leads_to(first, commit).unwrap_or(true));
        later.splice(..lacking, [first]);
        let entry = |id| Ok(LogEntry::of(&self.git.find_commit(id).map_err(from_git)?));
        later.into_iter().map(entry).collect::<Result<_, _>>().map(Some)
    }

    /// The commit with this hash, if the repository has it and it is `descendant` or an ancestor.
    #[doc(hidden)]
    pub fn ancestor(&self, hash: &str, descendant: &str) -> Option<LogEntry> {
        let commit = self.git.find_commit_by_prefix(hash).ok()?;
        let descendant = self.commit(descendant).ok()?.id();
        self.leads_to(commit.id(), descendant).ok()?.then(|| LogEntry::of(&commit))
    }

    /// Whether the clone lacks the older part of its history.
    #[doc(hidden)]
    pub fn is_shallow(&self) -> bool {
        self.git.is_shallow()
    }

    fn leads_to(&self, earlier: Oid, later: Oid) -> Result<bool, Error> {
        Ok(earlier == later || self.git.graph_descendant_of(later, earlier).map_err(from_git)?)
    }

    /// Oldest first, without `hidden` and its ancestors.
    fn first_parents(&self, tip: Oid, hidden: Option<Oid>) -> Result<Vec<Oid>, Error> {
        let walk = || {
            let mut walk = self.git.revwalk()?;
            walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::REVERSE)?;
            walk.simplify_first_parent()?;
            walk.push(tip)?;
            hidden.map_or(Ok(()), |hidden| walk.hide(hidden))?;
            walk.collect::<Result<_, _>>()
        };
        walk().map_err(from_git)
    }
}
