//! Which commits lead to which.

use std::collections::{BTreeMap, HashSet};

use crate::error::Error;
use crate::git::reader::{Commit, Parents, Walk};
use crate::repository::Repository;

/// git takes no shorter beginning of a hash.
const SHORTEST_HASH: usize = 4;

/// What `git log START..END` lists, and the commits just outside it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommitRange {
    /// The commits, with parents before their children.
    pub commits: Vec<Commit>,
    /// Their parents that are not among them, oldest first.
    pub boundary: Vec<Commit>,
}

impl Repository {
    /// The commits that `end` has and `start` lacks, on every branch that was merged.
    pub fn range(&self, start: &str, end: &str) -> Result<CommitRange, Error> {
        let (start, end) = (self.resolve(start)?, self.resolve(end)?);
        let commits =
            self.commits(Walk { from: &end, without: Some(&start), ..Walk::default() })?;
        let mut seen: HashSet<_> = commits.iter().map(|commit| &commit.hash).collect();
        let parents = commits.iter().flat_map(|commit| &commit.parents);
        let outside = parents.filter(|parent| seen.insert(parent)).map(|hash| self.commit(hash));
        let mut boundary = outside.collect::<Result<Vec<_>, _>>()?;
        boundary.sort_by_key(|commit| commit.time);
        Ok(CommitRange { commits, boundary })
    }

    /// The commits from `first` to `last` along first parents, both included, oldest first. It is
    /// `None` unless `first` is `last` or one of its ancestors.
    pub fn commits_between(&self, first: &str, last: &str) -> Result<Option<Vec<Commit>>, Error> {
        let (first, last) = (self.resolve(first)?, self.resolve(last)?);
        if !self.leads_to(&first, &last)? {
            return Ok(None);
        }
        let mut later = self.first_parents(&first, &last)?;
        // Where `first` came in by a merge, the first parents before that merge lack its changes.
        let lacking =
            later.partition_point(|commit| !self.leads_to(&first, &commit.hash).unwrap_or(true));
        later.splice(..lacking, [self.commit(&first)?]);
        Ok(Some(later))
    }

    /// All of HEAD's history, for a caller that asks about many hashes which may not be in it. A
    /// partial clone would try to fetch each of those.
    pub fn ancestry(&self) -> Result<Ancestry, Error> {
        let head = self.head()?.ok_or(Error::NoCommit)?;
        let commits = self.commits(Walk { from: &head, ..Walk::default() })?;
        let places = commits.iter().zip(0..).map(|(commit, at)| (commit.hash.clone(), at));
        Ok(Ancestry { places: places.collect(), commits })
    }

    /// The newest commit that both contain, if this clone has one.
    pub fn common_ancestor(&self, one: &str, other: &str) -> Result<Option<String>, Error> {
        let (one, other) = (self.resolve(one)?, self.resolve(other)?);
        self.ask(|git| git.common_ancestor(&one, &other))
    }

    /// Whether `earlier` is `later` or one of its ancestors. Both are full hashes.
    pub(crate) fn leads_to(&self, earlier: &str, later: &str) -> Result<bool, Error> {
        Ok(self.ask(|git| git.common_ancestor(earlier, later))?.as_deref() == Some(earlier))
    }

    pub(crate) fn commits(&self, walk: Walk<'_>) -> Result<Vec<Commit>, Error> {
        self.ask(|git| git.commits(&walk))
    }

    /// The first parents of `end` that `start` lacks, oldest first.
    pub(crate) fn first_parents(&self, start: &str, end: &str) -> Result<Vec<Commit>, Error> {
        self.commits(Walk {
            from: end,
            without: Some(start),
            parents: Parents::First,
            ..Walk::default()
        })
    }

    pub(crate) fn commit(&self, hash: &str) -> Result<Commit, Error> {
        let mut found =
            self.commits(Walk { from: hash, parents: Parents::None, ..Walk::default() })?;
        found.pop().ok_or_else(|| Error::UnknownRef(hash.into()))
    }
}

/// The commits that lead to HEAD.
#[derive(Debug)]
pub struct Ancestry {
    /// Parents come before their children.
    commits: Vec<Commit>,
    places: BTreeMap<String, usize>,
}

impl Ancestry {
    /// The commit with this hash, which may be cut short, if it is `descendant` or an ancestor.
    pub fn ancestor(&self, hash: &str, descendant: &str) -> Option<&Commit> {
        let wanted = self.place_of(hash)?;
        let (mut pending, mut seen) = (vec![self.place_of(descendant)?], HashSet::new());
        while let Some(at) = pending.pop() {
            if at == wanted {
                return Some(&self.commits[at]);
            }
            let parents = self.commits[at].parents.iter().filter_map(|hash| self.places.get(hash));
            pending.extend(parents.filter(|&&parent| parent >= wanted && seen.insert(parent)));
        }
        None
    }

    fn place_of(&self, start: &str) -> Option<usize> {
        let start = start.to_ascii_lowercase();
        let later = self.places.range(start.clone()..);
        let mut matching = later.take_while(|(hash, _)| hash.starts_with(&start));
        let (_, &place) = matching.next()?;
        (start.len() >= SHORTEST_HASH && matching.next().is_none()).then_some(place)
    }
}
