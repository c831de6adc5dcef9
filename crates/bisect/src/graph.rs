//! The commits of a search, and which of them contains which.

use std::collections::BTreeSet;

use crate::Commit;

/// Commits are known by their number, and parents come before their children. The first numbers
/// are the boundary: the good commit, and the older commits from which merged branches forked. The
/// rest are the suspects, and the last of those is the bad commit.
#[derive(Debug, Default)]
pub struct Graph {
    commits: Vec<Commit>,
    parents: Vec<Vec<usize>>,
    /// For each commit, one bit for itself and for each of its ancestors.
    ancestry: Vec<Vec<u64>>,
    boundary: usize,
}

impl Graph {
    /// Ancestry takes memory in proportion to the square of this.
    pub const MOST_COMMITS: usize = 20_000;

    /// Adds a commit of the boundary and gives its number. These go in before any suspect, oldest
    /// first, so that the good commit is the last of them.
    pub fn add_boundary(&mut self, commit: &str, subject: &str) -> usize {
        self.boundary += 1;
        self.add(commit, subject, Vec::new())
    }

    /// Adds a suspect whose parents have been added, and gives its number.
    pub fn add(&mut self, commit: &str, subject: &str, parents: Vec<usize>) -> usize {
        let number = self.commits.len();
        let mut bits = vec![0; number / 64 + 1];
        bits[number / 64] = 1 << (number % 64);
        for &parent in &parents {
            bits.iter_mut().zip(&self.ancestry[parent]).for_each(|(own, theirs)| *own |= theirs);
        }
        self.commits.push(Commit { commit: commit.into(), subject: subject.into() });
        self.parents.push(parents);
        self.ancestry.push(bits);
        number
    }

    /// The commit that has this number.
    pub fn commit(&self, number: usize) -> &Commit {
        &self.commits[number]
    }

    pub(crate) fn good(&self) -> usize {
        self.boundary - 1
    }

    pub(crate) fn bad(&self) -> usize {
        self.commits.len() - 1
    }

    pub(crate) fn suspects(&self) -> std::ops::Range<usize> {
        self.boundary..self.commits.len()
    }

    /// Whether `other` is `commit` or one of its ancestors.
    pub(crate) fn contains(&self, commit: usize, other: usize) -> bool {
        other <= commit && self.ancestry[commit][other / 64] >> (other % 64) & 1 == 1
    }

    /// The commit of the boundary to compare a suspect with. A branch that forked before the good
    /// commit is compared with its fork, since it lacks whatever changed in between.
    pub(crate) fn anchor(&self, commit: usize) -> usize {
        (0..self.boundary).rev().find(|&at| self.contains(commit, at)).unwrap_or(self.good())
    }

    /// The commit at which a merged branch left the line that it was merged into.
    pub(crate) fn fork(&self, line: usize, branch: usize) -> usize {
        let is_common = |&at: &usize| self.contains(line, at) && self.contains(branch, at);
        self.suspects().rev().find(is_common).unwrap_or_else(|| self.anchor(branch))
    }

    /// A commit, with the skipped commits just before it.
    pub(crate) fn span(&self, tip: usize, skipped: &BTreeSet<usize>) -> Span {
        let (mut members, mut bases) = (BTreeSet::from([tip]), Vec::new());
        let mut open: Vec<usize> = self.parents[tip].iter().rev().copied().collect();
        while let Some(commit) = open.pop() {
            let is_skipped = skipped.contains(&commit);
            if is_skipped && commit >= self.boundary {
                if members.insert(commit) {
                    open.extend(self.parents[commit].iter().rev());
                }
            } else if !is_skipped && !bases.contains(&commit) {
                bases.push(commit);
            }
        }
        if bases.is_empty() {
            bases.push(self.good());
        }
        Span { tip, members: members.into_iter().collect(), bases }
    }
}

/// Commits that no measurement can tell apart. Unless some were skipped, it is a single one.
#[derive(Debug, Clone)]
pub(crate) struct Span {
    /// The newest, which is the only one that can be measured.
    pub tip: usize,
    pub members: Vec<usize>,
    /// The nearest ancestors that can be measured. The first is on the line of first parents.
    pub bases: Vec<usize>,
}
