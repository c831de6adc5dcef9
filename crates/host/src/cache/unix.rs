use std::ffi::c_void;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::time::Duration;
use std::{ptr, thread};

use rustix::mm::{self, MapFlags, ProtFlags};

/// A page that is being read ahead, or is on its way between the kernel's lists, survives a try.
const ATTEMPTS: u32 = 4;

pub(super) fn evict(file: &File) -> io::Result<()> {
    let length = usize::try_from(file.metadata()?.len()).map_err(io::Error::other)?;
    if length == 0 {
        return Ok(());
    }
    if let Some(filesystem) = own_cache(file) {
        let message = format!(
            "it is on {filesystem}, which keeps files in memory; move it to a disk with another \
             file system, or use cache = \"warm\""
        );
        return Err(io::Error::new(ErrorKind::Unsupported, message));
    }
    // Dirty pages cannot be dropped. A read-only file system refuses this, and has none.
    let _ = file.sync_data();
    let mut share = 0.0;
    for attempt in 0..ATTEMPTS {
        thread::sleep(Duration::from_millis(10) * attempt);
        drop_pages(file, length)?;
        share = cached_share(file, length).unwrap_or(0.0);
        if share <= 0.01 {
            return Ok(());
        }
    }
    Err(io::Error::other(format!(
        "{:.0}% of it stays in memory; stop the program that has it mapped, or move it to a disk",
        share * 100.0
    )))
}

/// The name of the file system, if emptying the page cache does not make it read from a disk.
#[cfg(target_os = "linux")]
fn own_cache(file: &File) -> Option<&'static str> {
    match rustix::fs::fstatfs(file).ok()?.f_type as u32 {
        0x0102_1994 => Some("tmpfs"),
        0x8584_58f6 => Some("ramfs"),
        0x2fc1_2fc1 => Some("ZFS"),
        _ => None,
    }
}

#[cfg(not(target_os = "linux"))]
fn own_cache(_: &File) -> Option<&'static str> {
    None
}

#[cfg(target_os = "linux")]
fn drop_pages(file: &File, _length: usize) -> io::Result<()> {
    Ok(rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed)?)
}

#[cfg(not(target_os = "linux"))]
fn drop_pages(file: &File, length: usize) -> io::Result<()> {
    let map = Mapping::new(file, length)?;
    // SAFETY: the range is exactly a live mapping.
    Ok(unsafe { mm::msync(map.address, map.length, mm::MsyncFlags::INVALIDATE) }?)
}

/// The share of the file that is in memory, where the kernel tells.
fn cached_share(file: &File, length: usize) -> Option<f64> {
    let page_size = rustix::param::page_size();
    let pages = length.div_ceil(page_size);
    // Linux tells a user who may not write to a file that every page is in memory. It says so of
    // pages far past the end too, which gives the pretence away.
    let mapped_pages = pages + (4 << 20) / page_size;
    let map = Mapping::new(file, mapped_pages * page_size).ok()?;
    let mut flags = vec![0u8; mapped_pages];
    // SAFETY: the range is exactly a live mapping, and `flags` has a byte for each of its pages.
    let status = unsafe { libc::mincore(map.address, map.length, flags.as_mut_ptr().cast()) };
    let is_cached = |flag: &&u8| **flag & 1 == 1;
    let is_truthful = status == 0 && flags.last().filter(is_cached).is_none();
    is_truthful.then(|| flags[..pages].iter().filter(is_cached).count() as f64 / pages as f64)
}

/// A file's place in the address space. Nothing is ever read through it.
struct Mapping {
    address: *mut c_void,
    length: usize,
}

impl Mapping {
    fn new(file: &File, length: usize) -> io::Result<Self> {
        let (protection, flags) = (ProtFlags::READ, MapFlags::SHARED);
        // SAFETY: the kernel chooses an unused address, and the descriptor is open.
        let address = unsafe { mm::mmap(ptr::null_mut(), length, protection, flags, file, 0) }?;
        Ok(Self { address, length })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that was mapped, and nothing points into it.
        _ = unsafe { mm::munmap(self.address, self.length) };
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;
    use std::path::Path;
    use std::process::Command;

    use super::*;
    use crate::{evict, preload};

    /// The system's temporary folder is often tmpfs, and the build folder seldom.
    fn folder_on_disk() -> tempfile::TempDir {
        tempfile::tempdir_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap()
    }

    fn cached(path: &Path) -> f64 {
        let file = File::open(path).unwrap();
        cached_share(&file, file.metadata().unwrap().len() as usize).unwrap()
    }

    #[test]
    fn freshly_written_files_leave_the_cache_and_come_back() {
        let folder = folder_on_disk();
        let (blob, model) = (folder.path().join("blob"), folder.path().join("model"));
        fs::create_dir_all(model.join("shards")).unwrap();
        let shard = model.join("shards/1");
        for file in [&blob, &shard] {
            fs::write(file, vec![7; 3_000_001]).unwrap();
        }
        fs::write(model.join("empty"), "").unwrap();
        std::os::unix::fs::symlink(&blob, model.join("linked")).unwrap();
        std::os::unix::fs::symlink(&model, model.join("loop")).unwrap();

        evict(&model).unwrap();
        assert!(cached(&blob) <= 0.01 && cached(&shard) <= 0.01);
        assert!(Command::new("cat").arg(&blob).output().unwrap().stdout == vec![7; 3_000_001]);
        assert!(cached(&blob) > 0.5 && cached(&shard) <= 0.01);
        preload(&model).unwrap();
        assert!(cached(&shard) > 0.5);
    }

    #[test]
    fn a_running_program_cannot_be_evicted() {
        let error = evict(&std::env::current_exe().unwrap()).unwrap_err();
        assert!(error.to_string().contains("stays in memory"), "{error}");
    }

    #[test]
    fn tmpfs_is_refused_by_name() {
        let file = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
        fs::write(file.path(), "data").unwrap();
        assert!(evict(file.path()).unwrap_err().to_string().contains("tmpfs"));
    }

    #[test]
    fn naming_no_file_is_an_error() {
        let folder = folder_on_disk();
        let error = evict(&folder.path().join("typo.bin")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotFound);
        assert!(error.to_string().contains("typo.bin"));
        assert_eq!(preload(folder.path()).unwrap_err().kind(), ErrorKind::InvalidInput);
        assert_eq!(preload("/dev/zero".as_ref()).unwrap_err().kind(), ErrorKind::InvalidInput);
    }
}
