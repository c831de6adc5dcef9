//! Files into and out of the page cache, without root.
//!
//! iron then asks the kernel whether a cold file really left. It is an error if more than 1% of it
//! stayed, as happens when a running program has it mapped, or if the file is on tmpfs, ramfs or
//! ZFS. Linux answers that question only for a file that you own or may write. iron cannot reach
//! the caches of a disk or a hypervisor.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::Path;

use walkdir::WalkDir;

/// Drops a file, or every file under a folder, from the page cache.
///
/// It is an error if the file is still in memory afterwards, as one on tmpfs or one that a running
/// program has mapped will be. Errors name the file.
pub fn evict(path: &Path) -> io::Result<()> {
    for_each_file(path, platform::evict)
}

/// Reads a file, or every file under a folder, into the page cache. Errors name the file.
pub fn preload(path: &Path) -> io::Result<()> {
    for_each_file(path, |file| {
        let mut reader = BufReader::with_capacity(1 << 20, file);
        while let length @ 1.. = reader.fill_buf()?.len() {
            reader.consume(length);
        }
        Ok(())
    })
}

/// Links are followed, because model caches keep their files behind them.
fn for_each_file(path: &Path, act: impl Fn(&File) -> io::Result<()>) -> io::Result<()> {
    let about = |path: &Path, error: io::Error| {
        io::Error::new(error.kind(), format!("{}: {error}", path.display()))
    };
    let mut found_any = false;
    for entry in WalkDir::new(path).follow_links(true) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => {
                let place = error.path().unwrap_or(path).to_owned();
                let cause = error.into_io_error().unwrap_or_else(|| ErrorKind::Other.into());
                return Err(about(&place, cause));
            }
        };
        if entry.file_type().is_file() {
            found_any = true;
            let done = File::open(entry.path()).and_then(|file| act(&file));
            done.map_err(|error| about(entry.path(), error))?;
        }
    }
    let nothing = || io::Error::new(ErrorKind::InvalidInput, "there is no regular file here");
    if found_any { Ok(()) } else { Err(about(path, nothing())) }
}

#[cfg(unix)]
#[path = "unix.rs"]
mod platform;

#[cfg(not(unix))]
mod platform {
    use std::fs::File;
    use std::io::{Error, ErrorKind, Result};

    pub(super) fn evict(_: &File) -> Result<()> {
        let message = "iron cannot empty the page cache on this system; use cache = \"warm\"";
        Err(Error::new(ErrorKind::Unsupported, message))
    }
}
