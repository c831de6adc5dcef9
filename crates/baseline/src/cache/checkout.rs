//! One checkout, from choosing its place to recording its build.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::choice::{Reuse, Wanted};
use super::leftovers::Inventory;
use super::lock_files::missing_lock_files;
use super::share::{link_shared, shareable, stamp_of_shared};
use super::slot::{ALIASES, BUILT, INVENTORY, RECORD, Slot};
use super::space::{evict_idle, is_full, make_room};
use crate::error::{Error, at};
use crate::export::model::Model;
use crate::files::{Lock, remove, symlink};
use crate::repository::Repository;

/// The longest name that file systems allow.
const LONGEST_NAME: usize = 255;

/// Another commit of a project, outside its working tree. No other iron can use it until this is
/// dropped.
#[derive(Debug)]
pub struct Checkout {
    top: PathBuf,
    slot: Slot,
    root: PathBuf,
    aliases: [PathBuf; 2],
    shared: Vec<PathBuf>,
    lock: Lock,
}

impl Repository {
    /// Checks `commit` out under `cache`, with the submodules and LFS content that the working tree
    /// has, and links the paths of `share` to the working tree's. It never waits for another iron.
    pub fn check_out(
        &self,
        commit: &str,
        cache: &Path,
        share: &[PathBuf],
        reuse: Reuse<'_>,
    ) -> Result<Checkout, Error> {
        let attempt = || self.try_check_out(commit, cache, share, reuse);
        let is_disk_full = |outcome: &Result<_, Error>| match outcome {
            Err(error @ (Error::Git(_) | Error::Io { .. })) => is_full(cache, &error.to_string()),
            _ => false,
        };
        let mut outcome = attempt();
        if is_disk_full(&outcome) && evict_idle(cache) {
            outcome = attempt();
        }
        if is_disk_full(&outcome) {
            evict_idle(cache);
            return Err(Error::DiskFull(cache.to_owned()));
        }
        outcome
    }

    fn try_check_out(
        &self,
        commit: &str,
        cache: &Path,
        share: &[PathBuf],
        reuse: Reuse<'_>,
    ) -> Result<Checkout, Error> {
        let commit = self.resolve(commit)?;
        let shared = share.iter().map(|path| shareable(self, path)).collect::<Result<_, _>>()?;
        let model = Model::of(self.tree.clone())?;
        let wanted = Wanted::new(self.top(), commit, shared, &model.omissions(), reuse);
        fs::create_dir_all(cache).map_err(at(cache))?;
        let cache = dunce::canonicalize(cache).map_err(at(cache))?;
        let (slot, lock) = wanted.claim(self, &cache)?;
        let checkout = self.lay_out(&cache, slot, lock, &wanted)?;

        let keeps_build = wanted.can_build_on(self, &checkout.slot) && checkout.sweep().is_ok();
        if !keeps_build {
            checkout.slot.empty()?;
            make_room(&cache);
        }
        if checkout.slot.read(RECORD) != Some(wanted.record())
            || !model.is_intact(&wanted.commit, &checkout.top)
        {
            self.update(&checkout, &model, &wanted, share)?;
        }
        for (path, content) in missing_lock_files(self, &checkout.top, &wanted.commit)? {
            checkout.distrust_build()?;
            fs::write(&path, content).map_err(at(&path))?;
        }
        Ok(checkout)
    }

    /// Chooses the checkout's paths. The length of a path moves a program's stack and strings, and
    /// so its timings.
    fn lay_out(
        &self,
        cache: &Path,
        slot: Slot,
        lock: Lock,
        wanted: &Wanted,
    ) -> Result<Checkout, Error> {
        let spare = self.top().as_os_str().len().saturating_sub(cache.as_os_str().len() + 1);
        let top = cache.join(format!("{:_<1$}", slot.key, spare.min(LONGEST_NAME)));
        let mut aliases = [top.clone(), self.top().to_owned()];
        if cfg!(unix) && aliases[0].as_os_str().len() != aliases[1].as_os_str().len() {
            for (alias, name) in aliases.iter_mut().zip(ALIASES) {
                let link = slot.state.join(name);
                remove(&link)?;
                symlink(alias, &link).map_err(at(&link))?;
                *alias = link;
            }
        }
        let project = |top: &Path| top.join(&self.prefix).components().collect::<PathBuf>();
        let (root, aliases) = (project(&top), aliases.map(|alias| project(&alias)));
        Ok(Checkout { top, slot, root, aliases, shared: wanted.shared.clone(), lock })
    }

    /// Brings the files to the wanted commit. `share` has the shared paths as the user wrote them.
    fn update(
        &self,
        checkout: &Checkout,
        model: &Model,
        wanted: &Wanted,
        share: &[PathBuf],
    ) -> Result<(), Error> {
        checkout.slot.forget(RECORD)?;
        checkout.distrust_build()?;
        wanted.shared.iter().try_for_each(|path| remove(&checkout.top.join(path)))?;
        model.export(&wanted.commit, &checkout.top)?;
        for (path, given) in wanted.shared.iter().zip(share) {
            link_shared(&checkout.top, path, &self.top().join(path), given)?;
        }
        checkout.slot.write(RECORD, wanted.record())
    }
}

impl Checkout {
    /// The counterpart of the working tree's top.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The project's folder in the checkout.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Paths of equal length to the project's folder in the checkout and in the working tree.
    pub fn aliases(&self) -> [&Path; 2] {
        [&self.aliases[0], &self.aliases[1]]
    }

    /// Whether the last build of this commit went through, with this very stamp, and with the
    /// shared files as they are now.
    pub fn is_built(&self, stamp: &str) -> bool {
        self.slot.read(BUILT).is_some_and(|hash| hash == self.build_hash(stamp))
    }

    fn build_hash(&self, stamp: &str) -> String {
        format!("{:x}", Sha256::digest(stamp_of_shared(&self.top, &self.shared) + stamp))
    }

    /// Has the next user build it again. Call it before a build, and where one seems broken.
    pub fn distrust_build(&self) -> Result<(), Error> {
        self.slot.forget(BUILT)
    }

    /// Call it after a build, and before any benchmark runs: what appears in the checkout from now
    /// on is removed before its next use. With a `stamp`, the same build need not be done again.
    pub fn finish_build(&self, stamp: Option<&str>) -> Result<(), Error> {
        self.verify()?;
        let inventory = Inventory::take(&self.top, &self.shared)?.to_bytes();
        while let Err(error) = self.slot.write(INVENTORY, &inventory) {
            if !self.may_retry(&error.to_string())? {
                return Err(error);
            }
        }
        // Without its stamp, the build is only done again.
        _ = stamp.map(|stamp| self.slot.write(BUILT, self.build_hash(stamp)));
        Ok(())
    }

    /// Fails if somebody has deleted the checkout. Whatever was built or measured in it since it
    /// was last verified, and whatever failed, then says nothing of its commit.
    pub fn verify(&self) -> Result<(), Error> {
        let is_there = self.slot.is_locked_by(&self.lock)
            && self.slot.read(RECORD).is_some()
            && self.top.join(".git/index").exists();
        if is_there { Ok(()) } else { Err(Error::CacheRemoved) }
    }

    /// Call it when a build or a run has failed in the checkout, with the end of its output. It
    /// gives `true` where the disk was full and idle checkouts have now made way, `false` where the
    /// commit is to blame, and an error where the cache is gone or the disk stays full.
    pub fn may_retry(&self, last_words: &str) -> Result<bool, Error> {
        self.verify()?;
        let cache = self.top.parent().unwrap_or(&self.top);
        if !is_full(cache, last_words) {
            return Ok(false);
        }
        if evict_idle(cache) { Ok(true) } else { Err(Error::DiskFull(cache.to_owned())) }
    }

    /// Removes what benchmarks left. There is no inventory where none has run since the last sweep.
    fn sweep(&self) -> Result<(), Error> {
        self.verify()?;
        let Ok(listed) = fs::read(self.slot.state.join(INVENTORY)) else { return Ok(()) };
        let built = Inventory::from_bytes(&listed).ok_or(Error::CacheRemoved)?;
        if !Inventory::take(&self.top, &self.shared)?.sweep(&self.top, &built)? {
            self.distrust_build()?;
        }
        self.slot.forget(INVENTORY)
    }
}
