//! Which branch HEAD is to be compared with, and where it left that branch.

use crate::error::Error;
use crate::repository::Repository;

/// In the order in which they are tried. CI checkouts often have only those of a remote.
const BASE_BRANCHES: [&str; 11] = [
    "refs/remotes/origin/dev",
    "refs/remotes/upstream/dev",
    "refs/heads/dev",
    "refs/remotes/origin/HEAD",
    "refs/remotes/upstream/HEAD",
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/remotes/upstream/main",
    "refs/remotes/upstream/master",
];

/// A branch that another has left behind for this long is no longer in use.
const FORGOTTEN_SECONDS: i64 = 180 * 24 * 60 * 60;

/// Where HEAD's history leaves a base branch's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MergeBase {
    /// The base branch, or the ref that was asked for.
    pub reference: String,
    /// The commit, in full.
    pub commit: String,
    /// Another of the usual base branches, with which HEAD has later commits in common. It suggests
    /// that `reference` is a forgotten branch. It is never set where a ref was asked for.
    pub closer: Option<String>,
}

/// One of the usual base branches.
#[derive(Debug)]
struct Branch {
    remote: Option<String>,
    name: String,
    tip: String,
    /// Its remote's HEAD points to it.
    is_default: bool,
}

impl Branch {
    fn shorthand(&self) -> String {
        self.remote.as_ref().map_or(self.name.clone(), |remote| format!("{remote}/{}", self.name))
    }

    fn is_upstream(&self) -> bool {
        self.remote.as_deref() == Some("upstream")
    }
}

impl Repository {
    /// The merge-base of HEAD and `reference`. Without one it takes the first that exists of
    /// `origin/dev`, `upstream/dev`, `dev`, the remote's default branch, `main` and `master`, but
    /// passes over HEAD's own branch unless that is the project's base branch.
    pub fn merge_base(&self, reference: Option<&str>) -> Result<MergeBase, Error> {
        let head = self.ask(|git| git.follow("HEAD"))?.ok_or(Error::NoCommit)?;
        let with = |reference: String, tip: &str| match self.common_ancestor(&head.commit, tip)? {
            Some(commit) => Ok(MergeBase { reference, commit, closer: None }),
            None => Err(self.blame_depth(Error::Unrelated(reference))),
        };
        if let Some(name) = reference {
            return with(name.into(), &self.resolve(name).map_err(|e| self.blame_depth(e))?);
        }
        let usual = self.usual_branches()?;
        let first = usual.first().ok_or_else(|| self.blame_depth(Error::NoBaseBranch))?;
        let own_names = match head.name.strip_prefix("refs/heads/") {
            Some(name) => vec![name],
            None => self.names_of_detached(&head.commit, &usual)?,
        };
        // Commits on a fork's `main` are meant for the `main` of upstream, which lacks them.
        let (own, others): (Vec<_>, Vec<_>) = usual.iter().partition(|branch| {
            own_names.contains(&branch.name.as_str())
                && (!branch.is_upstream()
                    || self.leads_to(&head.commit, &branch.tip).unwrap_or(false))
        });
        if own.is_empty() {
            let base = with(first.shorthand(), &first.tip)?;
            return Ok(MergeBase {
                closer: self.closer_branch(&usual, &head.commit, &base.commit),
                ..base
            });
        }
        let has_upstream = usual.iter().any(Branch::is_upstream);
        let is_default = own.iter().any(|own| own.is_default && own.is_upstream() == has_upstream);
        let other = others.iter().filter(|_| !is_default).find(|other| {
            own_names.contains(&other.name.as_str()) || !self.has_left_for_good(&head.commit, other)
        });
        let base = other.map_or(first, |other| other);
        with(base.shorthand(), &base.tip)
    }

    /// The main branch, where a `dev` that was abandoned long ago would be taken in its place.
    pub fn branch_hidden_by_old_dev(&self) -> Option<String> {
        let usual = self.usual_branches().ok()?;
        let main = usual.iter().find(|branch| branch.name != "dev")?;
        let time = |branch: &Branch| self.commit(&branch.tip).ok().map(|commit| commit.time);
        (time(main)? - time(&usual[0])? > FORGOTTEN_SECONDS).then(|| main.shorthand())
    }

    /// The usual base branches that exist, in order.
    fn usual_branches(&self) -> Result<Vec<Branch>, Error> {
        let mut branches = Vec::new();
        for usual in BASE_BRANCHES {
            let Some(found) = self.ask(|git| git.follow(usual))? else { continue };
            let remote = found.name.strip_prefix("refs/remotes/").and_then(|n| n.split_once('/'));
            let local = found.name.trim_start_matches("refs/heads/");
            branches.push(Branch {
                remote: remote.map(|(remote, _)| remote.into()),
                name: remote.map_or(local, |(_, name)| name).into(),
                tip: found.commit,
                is_default: usual.ends_with("/HEAD"),
            });
        }
        Ok(branches)
    }

    /// CI checks a branch out without its name: either its last commit, or a merge of that commit
    /// into the branch that it is meant for.
    fn names_of_detached<'a>(
        &self,
        head: &str,
        usual: &'a [Branch],
    ) -> Result<Vec<&'a str>, Error> {
        let parents = self.commit(head)?.parents;
        let is_usual =
            |commit| usual.iter().any(|b| self.leads_to(commit, &b.tip).unwrap_or(false));
        let merged = match &parents[..] {
            [target, merged] if is_usual(target) => Some(merged),
            _ => None,
        };
        let is_own = |branch: &&Branch| branch.tip == head || Some(&branch.tip) == merged;
        Ok(usual.iter().filter(is_own).map(|branch| branch.name.as_str()).collect())
    }

    /// Whether HEAD has gone its own way for so long that it is a base branch itself, as `main` is
    /// beside a `master` that stayed behind when it was renamed. So is one with its own history.
    fn has_left_for_good(&self, head: &str, other: &Branch) -> bool {
        let own = self.first_parents(&other.tip, head).unwrap_or_default();
        own.first().zip(own.last()).is_some_and(|(first, last)| {
            last.time - first.time > FORGOTTEN_SECONDS
                || first.parents.is_empty() && !self.is_shallow()
        })
    }

    /// The base branch that HEAD left last, if that was after `base` and the code had changed.
    fn closer_branch(&self, usual: &[Branch], head: &str, base: &str) -> Option<String> {
        let (mut closer, mut latest) = (None, base.to_owned());
        for branch in &usual[1..] {
            let Ok(Some(common)) = self.common_ancestor(head, &branch.tip) else { continue };
            if common != latest && self.leads_to(&latest, &common).unwrap_or(false) {
                (closer, latest) = (Some(branch.shorthand()), common);
            }
        }
        // Merging dev into main makes a later commit with the same code.
        closer.filter(|_| !self.is_same_code(base, &latest).unwrap_or(false))
    }

    /// What a shallow clone lacks may well exist.
    fn blame_depth(&self, error: Error) -> Error {
        if matches!(error, Error::Interrupted) || !self.is_shallow() {
            return error;
        }
        let remote = self.tree.remote();
        let fix = format!("git fetch --unshallow {remote} '+refs/heads/*:refs/remotes/{remote}/*'");
        Error::Shallow { fix }
    }
}
