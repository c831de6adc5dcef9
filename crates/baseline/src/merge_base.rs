use git2::ErrorCode;

use crate::error::from_git;
use crate::{Error, Repository};

/// In the order in which they are tried. CI checkouts often have only the last two.
const BASE_BRANCHES: [&str; 9] = [
    "refs/remotes/origin/dev",
    "refs/remotes/upstream/dev",
    "refs/heads/dev",
    "refs/remotes/origin/HEAD",
    "refs/remotes/upstream/HEAD",
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
];

/// Where HEAD's history leaves a base branch's.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MergeBase {
    /// The base branch, or the ref that was asked for.
    pub reference: String,
    /// The commit, in full.
    pub commit: String,
}

impl Repository {
    /// The merge-base of HEAD and `reference`. Without one it takes the first that exists of
    /// `origin/dev`, `upstream/dev`, `dev`, the remote's default branch, `main` and `master`.
    pub fn merge_base(&self, reference: Option<&str>) -> Result<MergeBase, Error> {
        let head = self.head_commit()?.ok_or(Error::NoCommit)?.id();
        let (reference, tip) = match reference {
            Some(name) => self.commit(name).map(|commit| (name.to_owned(), commit.id())),
            None => self.base_branch().ok_or(Error::NoBaseBranch),
        }
        .map_err(|error| self.blame_depth(error))?;
        match self.git.merge_base(head, tip) {
            Ok(commit) => Ok(MergeBase { reference, commit: commit.to_string() }),
            Err(error) if error.code() == ErrorCode::NotFound => {
                Err(self.blame_depth(Error::Unrelated(reference)))
            }
            Err(error) => Err(from_git(error)),
        }
    }

    fn base_branch(&self) -> Option<(String, git2::Oid)> {
        BASE_BRANCHES.iter().find_map(|name| {
            let branch = self.git.find_reference(name).ok()?.resolve().ok()?;
            Some((branch.shorthand()?.to_owned(), branch.peel_to_commit().ok()?.id()))
        })
    }

    /// What a shallow clone lacks may well exist.
    fn blame_depth(&self, error: Error) -> Error {
        if !self.git.is_shallow() {
            return error;
        }
        let remotes = self.git.remotes().ok();
        let names: Vec<&str> =
            remotes.iter().flat_map(|remotes| remotes.iter().flatten()).collect();
        let remote = if names.contains(&"origin") { None } else { names.first() };
        let remote = remote.unwrap_or(&"origin");
        let fix = format!("git fetch --unshallow {remote} '+refs/heads/*:refs/remotes/{remote}/*'");
        Error::Shallow { fix }
    }
}
