//! Builds small programs, and runs them with their traps written in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use iron_program_diff::{Difference, Traps, compare};
use tempfile::TempDir;

/// `int3`, or `brk #0`.
const BREAKPOINT: &[u8] = if cfg!(target_arch = "x86_64") { &[0xCC] } else { &[0, 0, 0x20, 0xD4] };

pub(crate) struct Build(TempDir);

impl Build {
    /// `command` makes `program` from the source file, which it names last. `$PWD` in it is the build's folder.
    pub(crate) fn new(command: &str, source: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(command.rsplit(' ').next().unwrap()), source).unwrap();
        let built = Command::new("sh").args(["-c", command]).current_dir(&folder).output().unwrap();
        assert!(
            built.status.success(),
            "{command}: {}\n{source}",
            String::from_utf8_lossy(&built.stderr)
        );
        Self(folder)
    }

    pub(crate) fn program(&self) -> PathBuf {
        self.0.path().join("program")
    }

    pub(crate) fn compare(&self, candidate: &Self) -> Difference {
        compare([&self.program(), &candidate.program()], [self.0.path(), candidate.0.path()])
    }

    /// A copy of the program that dies at the first trap that it meets.
    pub(crate) fn with_traps(&self, traps: &Traps) -> PathBuf {
        let mut bytes = fs::read(self.program()).unwrap();
        for trap in &traps.traps {
            bytes[trap.file_offset as usize..][..BREAKPOINT.len()].copy_from_slice(BREAKPOINT);
        }
        let path = self.0.path().join("trapped");
        fs::write(&path, bytes).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }
}

pub(crate) fn run(program: &Path, arguments: &[&str]) -> Output {
    loop {
        // Another thread's child may hold a new file open for a moment.
        match Command::new(program).args(arguments).current_dir(program.parent().unwrap()).output()
        {
            Err(error) if error.kind() == std::io::ErrorKind::ExecutableFileBusy => {
                std::thread::yield_now()
            }
            result => return result.unwrap(),
        }
    }
}
