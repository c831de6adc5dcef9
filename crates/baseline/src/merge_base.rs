use git2::{ErrorCode, Oid};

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
    /// Another of the usual base branches, with which HEAD has later commits in common. It suggests
    /// that `reference` is a forgotten branch. It is never set where a ref was asked for.
    #[doc(hidden)]
    pub closer: Option<String>,
}

impl Repository {
    /// The merge-base of HEAD and `reference`. Without one it takes the first that exists of
    /// `origin/dev`, `upstream/dev`, `dev`, the remote's default branch, `main` and `master`.
    pub fn merge_base(&self, reference: Option<&str>) -> Result<MergeBase, Error> {
        let head = self.head_commit()?.ok_or(Error::NoCommit)?.id();
        let is_guess = reference.is_none();
        let (reference, tip) = match reference {
            Some(name) => self.commit(name).map(|commit| (name.to_owned(), commit.id())),
            None => self.base_branches().next().ok_or(Error::NoBaseBranch),
        }
        .map_err(|error| self.blame_depth(error))?;
        match self.git.merge_base(head, tip) {
            Ok(commit) => {
                let closer = is_guess.then(|| self.closer_branch(head, commit)).flatten();
                Ok(MergeBase { reference, commit: commit.to_string(), closer })
            }
            Err(error) if error.code() == ErrorCode::NotFound => {
                Err(self.blame_depth(Error::Unrelated(reference)))
            }
            Err(error) => Err(from_git(error)),
        }
    }

    /// The base branch that HEAD left last, if that was after `base` and the code had changed.
    fn closer_branch(&self, head: Oid, base: Oid) -> Option<String> {
        let current = self.git.head().ok()?;
        let own_name = current.shorthand().filter(|_| current.is_branch());
        // A base branch did not branch off from another, whatever they have in common.
        let is_own = |name: &str| {
            own_name.is_some_and(|own| name == own || name.split_once('/').unzip().1 == Some(own))
        };
        if self.base_branches().any(|(name, _)| is_own(&name)) {
            return None;
        }
        let (mut closer, mut latest) = (None, base);
        for (name, tip) in self.base_branches() {
            let Ok(common) = self.git.merge_base(head, tip) else { continue };
            // CI checks a branch out without its name.
            let is_on_it = own_name.is_none() && common == head;
            if !is_on_it && self.git.graph_descendant_of(common, latest).unwrap_or(false) {
                (closer, latest) = (Some(name), common);
            }
        }
        // Merging dev into main makes a later commit with the same code.
        closer
            .filter(|_| !self.is_same_code(&base.to_string(), &latest.to_string()).unwrap_or(false))
    }

    /// The usual base branches that exist, in order, each with its last commit.
    fn base_branches(&self) -> impl Iterator<Item = (String, Oid)> {
        BASE_BRANCHES.iter().filter_map(|name| {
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
