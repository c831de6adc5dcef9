//! Which slot of the cache a commit goes into.
//!
//! No iron waits for a slot. One that finds a slot in use takes another, so two that each hold a
//! checkout cannot wait for each other.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::slot::{CacheLock, RECORD, Slot};
use crate::error::Error;
use crate::files::Lock;
use crate::repository::Repository;

/// Which earlier build output a checkout may keep.
#[derive(Debug, Clone, Copy)]
pub struct Reuse<'a> {
    /// Any text that says how the commit will be built. What another recipe built is never kept.
    pub recipe: &'a str,
    /// The output of a later or unrelated commit is kept too. That is safe only where the build
    /// tool notices every change.
    pub may_rewind: bool,
}

/// The checkout that a caller asks for.
pub(super) struct Wanted {
    pub commit: String,
    /// The shared paths, from the top of the working tree.
    pub shared: Vec<PathBuf>,
    /// A hash of all else that shapes it. Build output is kept only while that stays the same.
    setup: String,
    may_rewind: bool,
}

impl Wanted {
    /// `omissions` says what the working tree leaves out, and so the checkout too.
    pub(super) fn new(
        working_tree: &Path,
        commit: String,
        shared: Vec<PathBuf>,
        omissions: &str,
        Reuse { recipe, may_rewind }: Reuse<'_>,
    ) -> Self {
        let setup = Sha256::digest(format!("{:?}", (working_tree, &shared, omissions, recipe)));
        Self { commit, shared, setup: format!("{setup:x}"), may_rewind }
    }

    pub(super) fn record(&self) -> String {
        format!("{}\n{}", self.commit, self.setup)
    }

    /// Locks the free slot that leaves the least to build.
    pub(super) fn claim(
        &self,
        repository: &Repository,
        cache: &Path,
    ) -> Result<(Slot, Lock), Error> {
        let turn = CacheLock::wait(cache)?;
        let mut slots = Slot::all(cache)?;
        slots.retain(|slot| self.can_build_on(repository, slot));
        let is_exact = |slot: &Slot| slot.read(RECORD) == Some(self.record());
        slots.sort_by_cached_key(|slot| Reverse((is_exact(slot), slot.last_used())));
        let numbered = (0..).map(|number| Slot::numbered(cache, repository.top(), number));
        let mut slots =
            slots.into_iter().chain(numbered.filter(|slot| slot.read(RECORD).is_none()));
        loop {
            let slot = slots.next().expect("the numbers have no end");
            if let Some(lock) = slot.try_lock(&turn)? {
                slot.mark_used(&lock)?;
                return Ok((slot, lock));
            }
        }
    }

    /// Whether the slot's build output can be kept. Going back in history could leave a program
    /// that the older commit does not build, so the caller has to allow that.
    pub(super) fn can_build_on(&self, repository: &Repository, slot: &Slot) -> bool {
        let can_follow =
            |old| self.may_rewind || repository.leads_to(old, &self.commit).unwrap_or(false);
        let record = slot.read(RECORD).unwrap_or_default();
        record.split_once('\n').is_some_and(|(old, setup)| setup == self.setup && can_follow(old))
    }
}
