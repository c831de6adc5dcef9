//! Tells what a build made in a checkout from what benchmarks left there.
//!
//! A log that grows or a cache that is warm would make the base differ from a clean working tree.
//! So the untracked files are listed when a build ends, and before the next use all that is not on
//! the list is removed.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

use crate::error::Error;
use crate::files::{path_of, remove};
use crate::git::command::records;
use crate::repository::Repository;

/// A benchmark's command may build what it runs, as `cargo bench` and `make bench` do. So what only
/// build tools write, and keep up to date themselves, is never a leftover.
const TOOL_NAMES: [&str; 9] = [
    ".ninja_deps",
    ".ninja_log",
    ".rustc_info.json",
    "CACHEDIR.TAG",
    "CMakeCache.txt",
    "CMakeFiles",
    "__pycache__",
    "_deps",
    "node_modules",
];
const TOOL_ENDINGS: [&str; 7] = ["a", "class", "cmake", "d", "ninja", "o", "obj"];
/// These mark a folder as one of Cargo's profiles, and as a virtual environment of Python.
const TOOL_FOLDER_MARKS: [&str; 3] = [".cargo-lock", ".fingerprint", "pyvenv.cfg"];

/// The untracked files and folders of a checkout, by their paths from its top.
#[derive(Debug, Default)]
pub(super) struct Inventory(BTreeMap<PathBuf, Stamp>);

/// That of a folder is all zeros, since its time changes with what it holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Stamp {
    size: u64,
    modified: Duration,
}

impl Stamp {
    fn of(entry: &DirEntry) -> Option<Self> {
        let file = entry.metadata().ok().filter(|file| !file.is_dir())?;
        let modified = file.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        Some(Self { size: file.len(), modified })
    }

    /// An archive that carried the cache to another CI job may have kept only whole seconds.
    fn is_still(self, earlier: Self) -> bool {
        let rounded = Duration::from_secs(earlier.modified.as_secs());
        self == earlier || self == Self { modified: rounded, ..earlier }
    }
}

impl Inventory {
    /// `shared` are the links to the working tree, which are passed over.
    pub(super) fn take(top: &Path, shared: &[PathBuf]) -> Result<Self, Error> {
        let checkout = Repository::nested(top, Arc::default());
        let tracked = checkout.ok_or(Error::CacheRemoved)?.tracked_files()?;
        let tracked: HashSet<&Path> = tracked.iter().flat_map(|path| path.ancestors()).collect();
        let within = |entry: &DirEntry| entry.path().strip_prefix(top).unwrap_or(top).to_owned();
        let is_wanted = |entry: &DirEntry| {
            let path = within(entry);
            let is_own_git = path.ends_with(".git")
                && path.parent().is_some_and(|folder| folder == "" || tracked.contains(folder));
            tracked.contains(path.as_path())
                || !(is_own_git || belongs_to_tool(entry) || shared.contains(&path))
        };
        let entries = WalkDir::new(top).min_depth(1).into_iter().filter_entry(is_wanted).flatten();
        let untracked = entries.filter(|entry| !tracked.contains(within(entry).as_path()));
        Ok(Self(untracked.map(|e| (within(&e), Stamp::of(&e).unwrap_or_default())).collect()))
    }

    /// Removes what came after the build, and gives whether that is still whole. Where a run
    /// changed any of it, all of it goes, since the build tool may not notice.
    pub(super) fn sweep(&self, top: &Path, built: &Self) -> Result<bool, Error> {
        let is_unchanged = |(path, then): (&PathBuf, &Stamp)| {
            self.0.get(path).is_some_and(|now| now.is_still(*then))
        };
        let is_whole = built.0.iter().all(is_unchanged);
        for path in self.0.keys().rev().filter(|path| !(is_whole && built.0.contains_key(*path))) {
            let path = top.join(path);
            if path.is_symlink() || !path.is_dir() {
                remove(&path)?;
            } else {
                // It stays if it holds files of a build tool.
                _ = fs::remove_dir(path);
            }
        }
        Ok(is_whole)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let record = |(path, Stamp { size, modified }): (&PathBuf, &Stamp)| {
            let numbers = format!("{size} {} ", modified.as_nanos());
            [numbers.as_bytes(), path.as_os_str().as_encoded_bytes(), b"\0"].concat()
        };
        self.0.iter().flat_map(record).collect()
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let entry = |record: &[u8]| {
            let mut fields = record.splitn(3, |&byte| byte == b' ');
            let mut number = || str::from_utf8(fields.next()?).ok()?.parse().ok();
            let stamp = Stamp { size: number()?, modified: Duration::from_nanos(number()?) };
            Some((path_of(fields.next()?), stamp))
        };
        records(bytes).map(entry).collect::<Option<_>>().map(Self)
    }
}

fn belongs_to_tool(entry: &DirEntry) -> bool {
    let path = entry.path();
    TOOL_NAMES.iter().any(|name| entry.file_name() == *name)
        || match entry.file_type().is_dir() {
            true => TOOL_FOLDER_MARKS.iter().any(|mark| path.join(mark).exists()),
            false => path.extension().is_some_and(|own| TOOL_ENDINGS.iter().any(|end| own == *end)),
        }
}
