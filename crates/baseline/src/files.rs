//! Paths, links, locks and removals that work alike on every system.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::error::{Error, at};

/// A lock on a file, held until this is dropped.
#[derive(Debug)]
pub(crate) struct Lock(pub fs::File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a process that was forked meanwhile has the file open too.
        _ = self.0.unlock();
    }
}

/// Removes a file, a folder or a link, and never what a link points to.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path)
            .or_else(|_| {
                unprotect(path);
                fs::remove_dir_all(path)
            })
            .map_err(at(path)),
        Ok(_) => fs::remove_file(path).or_else(|_| fs::remove_dir(path)).map_err(at(path)),
        Err(_) => Ok(()),
    }
}

/// Some tools make their folders read-only, as Go does with its modules.
fn unprotect(folder: &Path) {
    #[cfg(unix)]
    let _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            unprotect(&entry.path());
        }
    }
}

#[cfg(unix)]
pub(crate) fn symlink(source: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(source, link)
}

#[cfg(windows)]
pub(crate) fn symlink(source: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if source.is_dir() { symlink_dir(source, link) } else { symlink_file(source, link) }
}

pub(crate) fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// A path as git spells it in a tree, with forward slashes on every system.
pub(crate) fn in_tree(path: &Path) -> String {
    Vec::from_iter(path.iter().map(OsStr::to_string_lossy)).join("/")
}
