//! The two trees of a comparison, and what is known of their differences.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::time::SystemTime;

use iron_program_diff::Difference;

use crate::contents::{Contents, are_same_but_for_roots, is_one_file};
use crate::reason::Reason;

/// The baseline's tree and the candidate's, in that order everywhere.
#[derive(Debug)]
pub struct Trees {
    roots: [PathBuf; 2],
    builds_began: SystemTime,
    own_folders: RwLock<Vec<PathBuf>>,
    twins: RwLock<Vec<[PathBuf; 2]>>,
    /// A path is compared when a run first touches it, and so before any run has changed it.
    known: Mutex<HashMap<[PathBuf; 2], Arc<OnceLock<Contents>>>>,
}

impl Trees {
    /// A file that both sides use is suspect if it was written after `builds_began`.
    pub fn new(roots: [&Path; 2], builds_began: SystemTime) -> io::Result<Self> {
        Ok(Self {
            roots: [roots[0].canonicalize()?, roots[1].canonicalize()?],
            builds_began,
            own_folders: RwLock::default(),
            twins: RwLock::default(),
            known: Mutex::default(),
        })
    }

    /// Names a folder in which iron keeps its own files for the runs, which are no difference.
    pub fn disregard(&self, folder: &Path) {
        self.own_folders.write().expect("no holder panics").extend(folder.canonicalize());
    }

    /// Names two files that stand for each other although their paths may differ, as the hashes in
    /// Cargo's names do. They are compared now, so that no run has to wait for that.
    pub fn pair(&self, files: [&Path; 2]) {
        let [Ok(old), Ok(new)] = files.map(fs::canonicalize) else { return };
        if old != new && old.is_file() && new.is_file() {
            self.twins.write().expect("no holder panics").push([old.clone(), new.clone()]);
            self.compare([old, new]);
        }
    }

    /// Why every run of a program is reached, where that is known before any run.
    pub fn why_always_reached(&self, program: &Path) -> Option<Reason> {
        let real = program.canonicalize().ok()?;
        match &*self.contents(&real)?.1 {
            Contents::Programs(Difference::Unknown(cause)) => {
                Some(Reason::Unseen(cause.to_string()))
            }
            _ => None,
        }
    }

    /// Whether a symbolic link is another way to the top of a tree.
    pub(crate) fn is_alias(&self, link: &Path) -> bool {
        link.canonicalize().is_ok_and(|real| self.roots.contains(&real))
    }

    pub(crate) fn roots(&self) -> [&Path; 2] {
        self.roots.each_ref().map(PathBuf::as_path)
    }

    pub(crate) fn both(&self, inner: &Path) -> [PathBuf; 2] {
        self.roots().map(|root| root.join(inner))
    }

    /// The side whose tree holds a real path, and the path within it. One tree may lie in the other.
    pub(crate) fn locate<'p>(&self, real: &'p Path) -> Option<(usize, &'p Path)> {
        let within = |side: usize| Some((side, real.strip_prefix(&self.roots[side]).ok()?));
        (0..2).filter_map(within).min_by_key(|(_, inner)| inner.as_os_str().len())
    }

    pub(crate) fn is_own(&self, real: &Path) -> bool {
        self.own_folders.read().expect("no holder panics").iter().any(|own| real.starts_with(own))
    }

    /// The side of a real path, and how it compares with its twin. A path outside has neither.
    pub(crate) fn contents(&self, real: &Path) -> Option<(usize, Compared)> {
        let paired = self.twins.read().expect("no holder panics").iter().find_map(|pair| {
            let side = pair.iter().position(|file| file == real)?;
            Some((side, pair.clone()))
        });
        let by_place = || self.locate(real).map(|(side, inner)| (side, self.both(inner)));
        let (side, paths) = paired.or_else(by_place)?;
        Some((side, self.compare(paths)))
    }

    fn compare(&self, paths: [PathBuf; 2]) -> Compared {
        let mut known = self.known.lock().expect("no holder panics");
        let cell = Arc::clone(known.entry(paths.clone()).or_default());
        drop(known);
        cell.get_or_init(|| Contents::of([&paths[0], &paths[1]], self.roots()));
        Compared(cell)
    }

    /// Whether a symbolic link of one tree leads where the other tree's path does.
    pub(crate) fn is_same_link(&self, inner: &Path) -> bool {
        let [old, new] = self.both(inner);
        match [&old, &new].map(fs::read_link) {
            [Ok(old), Ok(new)]
                if are_same_but_for_roots(
                    [&old, &new].map(|target| target.as_os_str().as_encoded_bytes()),
                    self.roots(),
                ) =>
            {
                true
            }
            _ => is_one_file([&old, &new]),
        }
    }

    pub(crate) fn is_written_lately(&self, file: &Metadata) -> bool {
        // An installer may keep a file's time of modification, but not that of its last change.
        let changed = cfg_select! {
            unix => {{
                use std::os::unix::fs::MetadataExt;
                let since = std::time::Duration::new(file.ctime() as u64, file.ctime_nsec() as u32);
                SystemTime::UNIX_EPOCH.checked_add(since)
            }}
            _ => file.modified().ok(),
        };
        changed.is_none_or(|changed| changed >= self.builds_began)
    }
}

pub(crate) struct Compared(Arc<OnceLock<Contents>>);

impl std::ops::Deref for Compared {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        self.0.get().expect("it is filled before it is handed out")
    }
}
