//! Tells what a run wrote from what was there before it.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use walkdir::DirEntry;

use crate::formats::criterion;
use crate::{Error, folder, load_bytes};

/// How coarse file times can be: a tick of the kernel's clock, or FAT's two seconds.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What a file or folder held before a run. See [`Reader::read_new`](crate::Reader::read_new).
#[derive(Debug, Clone, Default)]
pub struct Leftovers {
    files: HashMap<PathBuf, Leftover>,
}

#[derive(Debug, Clone)]
struct Leftover {
    stamp: Stamp,
    /// Shows whether a longer file still starts with this one.
    digest: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Stamp {
    size: u64,
    written: Option<SystemTime>,
}

pub(crate) enum Novelty {
    None,
    /// The whole file, and where its new part starts.
    From(usize, Vec<u8>),
}

impl Leftovers {
    /// Notes what is at `path` now. It need not exist. Where a file has only just been written,
    /// this waits for the file system's clock to tick, so that writing it again will show.
    pub fn scan(path: &Path) -> Self {
        let found: Vec<DirEntry> = folder::walk(path).flatten().collect();
        // criterion never appends, and its reports are large.
        let may_grow = !found.iter().any(|entry| criterion::is_result(entry.path()));
        let top = found.iter().map(DirEntry::depth).min();
        let note = |entry: DirEntry| {
            let stamp = Stamp::of(&entry.metadata().ok()?);
            let is_read = may_grow && Some(entry.depth()) == top;
            let bytes = is_read.then(|| load_bytes(entry.path()).ok()).flatten();
            Some((entry.into_path(), Leftover { stamp, digest: bytes.as_deref().map(digest) }))
        };
        let files: HashMap<_, _> = found.into_iter().filter_map(note).collect();
        let wait = files.values().filter_map(|file| file.stamp.time_to_next_tick()).max();
        std::thread::sleep(wait.unwrap_or_default());
        Self { files }
    }

    /// Whether this file was there, and has not been written since.
    pub fn has(&self, path: &Path) -> bool {
        let is_same = |old: &Leftover| fs::metadata(path).is_ok_and(|m| Stamp::of(&m) == old.stamp);
        self.files.get(path).is_some_and(is_same)
    }

    pub(crate) fn load(&self, path: &Path) -> Result<Novelty, Error> {
        if self.has(path) {
            return Ok(Novelty::None);
        }
        let bytes = load_bytes(path)?;
        let kept = self.files.get(path).and_then(|old| {
            let size = usize::try_from(old.stamp.size).ok().filter(|&size| size < bytes.len())?;
            (old.digest? == digest(&bytes[..size])).then_some(size)
        });
        Ok(Novelty::From(kept.unwrap_or(0), bytes))
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self { size: metadata.len(), written: last_change(metadata) }
    }

    fn time_to_next_tick(self) -> Option<Duration> {
        let written = self.written?;
        let is_coarse = written.duration_since(UNIX_EPOCH).ok()?.subsec_nanos() == 0;
        let tick = if is_coarse { COARSE_TICK } else { FINE_TICK };
        tick.checked_sub(written.elapsed().ok()?)
    }
}

/// Unlike the time of modification, this also moves when a file is put in place by `cp -p`.
#[cfg(unix)]
fn last_change(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;

    let (seconds, nanos) = (metadata.ctime().try_into(), metadata.ctime_nsec().try_into());
    UNIX_EPOCH.checked_add(Duration::new(seconds.ok()?, nanos.ok()?))
}

#[cfg(not(unix))]
fn last_change(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}

fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}
