//! A commit, with the words for it in a report.

use iron_baseline::MergeBase;
use iron_envelope::{Caveat, CaveatKind};

use crate::error::short;

/// How a report names the working tree.
pub const WORKING_TREE: &str = "the working tree";

/// A commit, and how a report speaks of it.
#[derive(Debug, Clone)]
pub(crate) struct NamedCommit {
    pub hash: String,
    pub description: String,
    /// Why it may be the wrong commit to compare with.
    pub doubt: Option<Caveat>,
}

impl NamedCommit {
    pub(crate) fn new(hash: &str, description: String) -> Self {
        Self { hash: hash.to_owned(), description, doubt: None }
    }
}

impl From<&MergeBase> for NamedCommit {
    fn from(MergeBase { reference, commit, closer, .. }: &MergeBase) -> Self {
        let doubt = closer.as_ref().map(|closer| {
            let message = format!(
                "the base branch is {reference}, but this branch has later commits in common with \
                 {closer}; if that is the one to compare with, pass --baseline-ref {closer}"
            );
            Caveat::new(CaveatKind::BaseBranch, message)
        });
        Self {
            doubt,
            ..Self::new(commit, format!("{}, the merge-base with {reference}", short(commit)))
        }
    }
}
