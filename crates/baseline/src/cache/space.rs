//! Keeps the cache within its size limit, and within its disk.

use std::path::Path;
use std::time::SystemTime;

use walkdir::WalkDir;

use super::slot::{CacheLock, RECORD, SIZE, Slot};
use crate::error::Error;
use crate::files::remove;

/// How many bytes the checkouts in a cache may take, unless the user says otherwise: 20 GiB.
pub const DEFAULT_CACHE_LIMIT: u64 = 20 << 30;

/// A disk with fewer free bytes than this counts as full.
const FULL: u64 = 64 << 10;

/// How programs report a full disk, in lower case.
const FULL_DISK_SIGNS: [&str; 5] = [
    "no space left on device",
    "disk quota exceeded",
    "disc quota exceeded",
    "not enough space on the disk",
    "enospc:",
];

/// Removes the checkouts that were used longest ago, until the rest take `limit_bytes` or less.
/// One that is in use counts, but stays. One that cannot be removed gives an error, after the
/// others have been tried.
pub fn trim_cache(cache: &Path, limit_bytes: u64) -> Result<(), Error> {
    evict_while(cache, |sizes| sizes.iter().sum::<u64>() > limit_bytes)
}

/// Removes idle checkouts until the disk has room for two more of the largest: one to be built, and
/// as much again for what a build and its benchmarks write on their way.
pub(super) fn make_room(cache: &Path) {
    // If there is still no room, the checkout or its build fails and says so.
    _ = evict_while(cache, |sizes| {
        free_bytes(cache).is_some_and(|free| free < FULL + 2 * sizes.iter().max().unwrap_or(&0))
    });
}

/// Removes every checkout that is not in use, and gives whether there was any.
pub(super) fn evict_idle(cache: &Path) -> bool {
    let count = || Slot::all(cache).map_or(0, |slots| slots.len());
    let before = count();
    _ = evict_while(cache, |_| true);
    count() < before
}

/// Whether a failure in the cache is the disk's fault. A program that fails often deletes what it
/// had written, so its last words count too.
pub(super) fn is_full(cache: &Path, last_words: &str) -> bool {
    let last_words = last_words.to_lowercase();
    FULL_DISK_SIGNS.iter().any(|sign| last_words.contains(sign))
        || free_bytes(cache).is_some_and(|free| free < FULL)
}

#[cfg(unix)]
fn free_bytes(folder: &Path) -> Option<u64> {
    // A file system with no limit, such as ramfs, states a size of zero.
    let disk = rustix::fs::statvfs(folder).ok().filter(|disk| disk.f_blocks > 0)?;
    let is_out_of_inodes = disk.f_files > 0 && disk.f_favail == 0;
    Some(if is_out_of_inodes { 0 } else { disk.f_bavail.saturating_mul(disk.f_frsize) })
}

#[cfg(not(unix))]
fn free_bytes(_: &Path) -> Option<u64> {
    None
}

/// `is_crowded` gets the sizes of the checkouts that are left.
fn evict_while(cache: &Path, is_crowded: impl Fn(&[u64]) -> bool) -> Result<(), Error> {
    if !cache.is_dir() {
        return Ok(());
    }
    let occupant = |slot: Slot| Occupant { last_used: slot.last_used(), slot };
    let mut occupants = Vec::from_iter(Slot::all(cache)?.into_iter().map(occupant));
    occupants.sort_by_key(|occupant| occupant.last_used);
    let mut sizes = occupants.iter().map(|o| o.size(cache)).collect::<Result<Vec<_>, _>>()?;
    let mut outcome = Ok(());
    for (at, occupant) in occupants.iter().enumerate() {
        if occupant.is_obsolete() || is_crowded(&sizes) {
            match occupant.evict(cache) {
                Ok(true) => sizes[at] = 0,
                Ok(false) => {}
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
    }
    outcome
}

/// A slot as it was when the cache was listed.
struct Occupant {
    slot: Slot,
    last_used: SystemTime,
}

impl Occupant {
    /// A checkout is walked only if it has been used since it was last measured.
    fn size(&self, cache: &Path) -> Result<u64, Error> {
        let since_epoch = self.last_used.duration_since(SystemTime::UNIX_EPOCH);
        let stamp = format!("{} ", since_epoch.unwrap_or_default().as_nanos());
        let recorded = self.slot.read(SIZE).unwrap_or_default();
        if let Some(Ok(size)) = recorded.strip_prefix(&stamp).map(|size| size.trim().parse()) {
            return Ok(size);
        }
        // One that is in use may still grow, so its size is not recorded.
        let is_final = {
            let turn = CacheLock::wait(cache)?;
            self.is_unchanged() && self.slot.try_lock(&turn)?.is_some()
        };
        let files = self.slot.folders().into_iter().flat_map(WalkDir::new).flatten();
        let size = files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
        if is_final {
            // A full disk must not stop the trimming that would make room on it.
            _ = self.slot.write(SIZE, format!("{stamp}{size}\n"));
        }
        Ok(size)
    }

    /// A checkout that is half made, or whose record has another form, will never be reused. One
    /// of another release may even hold the password of a remote.
    fn is_obsolete(&self) -> bool {
        self.slot.read(RECORD).is_none_or(|record| record.split('\n').count() != 2)
    }

    /// Gives `false` where the checkout is in use, or was used a moment ago.
    fn evict(&self, cache: &Path) -> Result<bool, Error> {
        let turn = CacheLock::wait(cache)?;
        if !self.is_unchanged() {
            return Ok(!self.slot.state.exists());
        }
        let Some(lock) = self.slot.try_lock(&turn)? else { return Ok(false) };
        // Removing a build takes long, and other irons need not wait for it.
        drop(turn);
        self.slot.empty()?;
        let _turn = CacheLock::wait(cache)?;
        drop(lock);
        remove(&self.slot.state).map(|()| true)
    }

    fn is_unchanged(&self) -> bool {
        self.slot.last_used() == self.last_used
    }
}
