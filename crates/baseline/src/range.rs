//! The commits that lie between two others.

use std::collections::HashSet;

use git2::{Commit, Sort};

use crate::error::from_git;
use crate::{Error, Repository};

/// A commit and its place in history.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkedCommit {
    /// Its full hash.
    pub hash: String,
    /// The first line of its message.
    pub subject: String,
    /// The full hashes of its parents, in order.
    pub parents: Vec<String>,
}

/// What `git log START..END` lists, and the commits just outside it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommitRange {
    /// The commits, with parents before their children.
    pub commits: Vec<LinkedCommit>,
    /// Their parents that are not among them, oldest first.
    pub boundary: Vec<LinkedCommit>,
}

impl Repository {
    /// The commits that `end` has and `start` lacks, on every branch that was merged.
    #[doc(hidden)]
    pub fn range(&self, start: &str, end: &str) -> Result<CommitRange, Error> {
        let mut walk = self.git.revwalk().map_err(from_git)?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE).map_err(from_git)?;
        walk.push(self.commit(end)?.id()).map_err(from_git)?;
        walk.hide(self.commit(start)?.id()).map_err(from_git)?;
        let commits = walk.map(|id| self.git.find_commit(id?)).collect::<Result<Vec<_>, _>>();
        let commits = commits.map_err(from_git)?;

        let mut seen: HashSet<_> = commits.iter().map(Commit::id).collect();
        let parents = commits.iter().flat_map(Commit::parents);
        let mut boundary: Vec<_> = parents.filter(|parent| seen.insert(parent.id())).collect();
        boundary.sort_by_key(|commit| commit.time().seconds());
        let link = |commits: &[Commit<'_>]| commits.iter().map(linked).collect();
        Ok(CommitRange { commits: link(&commits), boundary: link(&boundary) })
    }

    /// The newest commit that both contain, if this clone has one.
    #[doc(hidden)]
    pub fn common_ancestor(&self, one: &str, other: &str) -> Result<Option<String>, Error> {
        match self.git.merge_base(self.commit(one)?.id(), self.commit(other)?.id()) {
            Ok(id) => Ok(Some(id.to_string())),
            Err(error) if error.code() == git2::ErrorCode::NotFound => Ok(None),
            Err(error) => Err(from_git(error)),
        }
    }
}

fn linked(commit: &Commit<'_>) -> LinkedCommit {
    LinkedCommit {
        hash: commit.id().to_string(),
        subject: String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned(),
        parents: commit.parent_ids().map(|id| id.to_string()).collect(),
    }
}
