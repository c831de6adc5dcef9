//! Keeps two irons from building and measuring in one working tree at once.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use crate::files::Lock;

/// The right to build and measure in a working tree. It ends when this is dropped, or with the
/// process, however that ends.
#[derive(Debug)]
pub struct TreeLock {
    _lock: Option<Lock>,
}

impl TreeLock {
    /// Gives `None` while another iron has the working tree around `project`, or `project` itself
    /// where that is in no repository. A file system without locks lets every iron in.
    pub fn try_take(project: &Path) -> Option<Self> {
        let project = dunce::canonicalize(project).unwrap_or_else(|_| project.to_owned());
        let top = project.ancestors().find(|folder| folder.join(".git").exists());
        let Ok(file) = lockable(top.unwrap_or(&project)) else { return Some(Self { _lock: None }) };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            locked => Some(Self { _lock: locked.ok().map(|()| Lock(file)) }),
        }
    }
}

/// The folder itself, so that nothing is written to the tree, and other users see the lock too.
#[cfg(unix)]
fn lockable(top: &Path) -> io::Result<File> {
    File::open(top)
}

/// Windows locks no folders.
#[cfg(not(unix))]
fn lockable(top: &Path) -> io::Result<File> {
    use sha2::{Digest, Sha256};
    let name = format!("iron-{:x}.lock", Sha256::digest(top.as_os_str().as_encoded_bytes()));
    File::options().write(true).create(true).truncate(false).open(std::env::temp_dir().join(name))
}
