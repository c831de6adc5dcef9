//! A place in the cache for one checkout: `KEY___` holds the files, and `KEY.state` the lock and
//! what is known of them.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::error::{Error, at};
use crate::files::{Lock, remove};

/// Enough hexadecimal digits to tell one user's checkouts apart.
const KEY_DIGITS: usize = 10;

/// Locked while the checkout is in use. Its time is that of the last use.
const LOCK: &str = "lock";
/// What is checked out. It is absent while the files change, so that a killed iron leaves no half
/// checkout.
pub(super) const RECORD: &str = "commit";
/// The untracked files that the last build left. It is absent until a build ends.
pub(super) const INVENTORY: &str = "inventory";
/// A hash of what was built.
pub(super) const BUILT: &str = "built";
/// The checkout's size, and the use after which it was measured.
pub(super) const SIZE: &str = "size";
/// Links of equal length to the checkout and to the working tree.
pub(super) const ALIASES: [&str; 2] = ["a", "b"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Slot {
    pub key: String,
    pub state: PathBuf,
}

impl Slot {
    /// A working tree's slots are numbered from 0.
    pub(super) fn numbered(cache: &Path, working_tree: &Path, number: usize) -> Self {
        let digest = Sha256::digest(format!("{working_tree:?} {number}"));
        let key = format!("{digest:x}")[..KEY_DIGITS].to_owned();
        Self { state: cache.join(format!("{key}.state")), key }
    }

    /// Every slot of the cache. The user may keep other things in the same folder.
    pub(super) fn all(cache: &Path) -> Result<Vec<Self>, Error> {
        let slot = |entry: fs::DirEntry| {
            let key = entry.file_name().to_str()?.strip_suffix(".state")?.to_owned();
            let is_key = key.len() == KEY_DIGITS && key.bytes().all(|b| b.is_ascii_hexdigit());
            let state = entry.path();
            let has_lock = || state.join(LOCK).metadata().is_ok_and(|lock| lock.len() == 0);
            (is_key && entry.file_type().ok()?.is_dir() && has_lock())
                .then_some(Self { key, state })
        };
        Ok(fs::read_dir(cache).map_err(at(cache))?.flatten().filter_map(slot).collect())
    }

    pub(super) fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.state.join(name)).ok()
    }

    /// A killed iron or a full disk leaves the whole text, or none of it.
    pub(super) fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Result<(), Error> {
        let (path, draft) = (self.state.join(name), self.state.join(format!("{name}.new")));
        fs::write(&draft, text).and_then(|()| fs::rename(draft, &path)).map_err(at(&path))
    }

    pub(super) fn forget(&self, name: &str) -> Result<(), Error> {
        remove(&self.state.join(name))
    }

    /// The checkout's folder. There are several where the cache has moved, since the name is padded
    /// to suit the cache's path.
    pub(super) fn folders(&self) -> Vec<PathBuf> {
        let entries = self.state.parent().and_then(|cache| fs::read_dir(cache).ok());
        let is_own = |entry: &fs::DirEntry| {
            entry.file_name().to_str().is_some_and(|name| name.trim_end_matches('_') == self.key)
        };
        entries.into_iter().flatten().flatten().filter(is_own).map(|entry| entry.path()).collect()
    }

    /// Removes the checkout, and what is known of it.
    pub(super) fn empty(&self) -> Result<(), Error> {
        [RECORD, BUILT, INVENTORY, SIZE].into_iter().try_for_each(|name| self.forget(name))?;
        self.folders().iter().try_for_each(|folder| remove(folder))
    }

    pub(super) fn last_used(&self) -> SystemTime {
        let time = self.state.join(LOCK).metadata().and_then(|lock| lock.modified());
        time.unwrap_or(SystemTime::UNIX_EPOCH)
    }

    pub(super) fn mark_used(&self, lock: &Lock) -> Result<(), Error> {
        self.forget(SIZE)?;
        // Only a file's owner may set its time, but anyone who can write to it may truncate it.
        let marked = lock.0.set_modified(SystemTime::now()).or_else(|_| lock.0.set_len(0));
        marked.map_err(at(&self.state))
    }

    /// It no longer is once the file has been deleted, even if another iron has made a new one.
    pub(super) fn is_locked_by(&self, lock: &Lock) -> bool {
        let (Ok(named), Ok(held)) = (self.state.join(LOCK).metadata(), lock.0.metadata()) else {
            return false;
        };
        named.modified().ok() == held.modified().ok()
    }

    /// Gives `None` where the slot is in use.
    pub(super) fn try_lock(&self, _turn: &CacheLock) -> Result<Option<Lock>, Error> {
        fs::create_dir_all(&self.state).map_err(at(&self.state))?;
        let path = self.state.join(LOCK);
        let file = open_lock(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::Io { path, cause }),
        }
    }
}

/// A brief lock on the whole cache, under which slots are chosen and dissolved. Without it two
/// irons could make the same checkout, or one could lock a file that the other is deleting.
pub(super) struct CacheLock {
    _lock: Lock,
}

impl CacheLock {
    pub(super) fn wait(cache: &Path) -> Result<Self, Error> {
        let path = cache.join(".checkouts.lock");
        let file = open_lock(&path)?;
        file.lock().map_err(at(&path))?;
        Ok(Self { _lock: Lock(file) })
    }
}

fn open_lock(path: &Path) -> Result<File, Error> {
    File::options().write(true).create(true).truncate(false).open(path).map_err(at(path))
}
