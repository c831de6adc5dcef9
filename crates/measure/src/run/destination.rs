//! Where a run puts its results.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use iron_envelope::Failure;
use iron_readers::{Format, Leftovers};

use iron_config::Workload;
use iron_process::Place;
use iron_process::RunFault;

/// Where a run puts its results.
pub(crate) enum Destination {
    Stdout,
    /// The user's file or folder, and what was there before the run.
    Named(PathBuf, Leftovers),
    /// A file of iron's, which does not exist before the run.
    Scratch(PathBuf),
    /// A folder of iron's, in place of `target/criterion`.
    CriterionHome(PathBuf),
}

impl Destination {
    pub(crate) fn new(workload: &Workload, place: &Place, command: &str, scratch: &Path) -> Self {
        let format = workload.reader.as_ref().and_then(|reader| reader.format());
        if let Some(name) = &workload.bench.output {
            let path = place.folder.join(workload.fill(name));
            let leftovers = Leftovers::scan(&path);
            Self::Named(path, leftovers)
        } else if command.contains("{output}") {
            Self::of_harness(Some(scratch.join("output.json")))
        } else if format == Some(Format::Criterion) {
            let path = scratch.join("criterion");
            _ = fs::remove_dir_all(&path);
            Self::CriterionHome(path)
        } else {
            Self::Stdout
        }
    }

    /// Where a harness was told to put its results. What an earlier run left there is removed.
    pub(crate) fn of_harness(output: Option<PathBuf>) -> Self {
        let Some(path) = output else { return Self::Stdout };
        _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        Self::Scratch(path)
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Stdout => None,
            Self::Named(path, _) | Self::Scratch(path) | Self::CriterionHome(path) => Some(path),
        }
    }

    pub(crate) fn variable(&self) -> Option<(&'static str, OsString)> {
        let Self::CriterionHome(path) = self else { return None };
        Some(("CRITERION_HOME", path.into()))
    }

    /// The file in which metrics and checks are looked for, where the command writes one.
    pub(crate) fn searched_file(&self) -> Option<Result<Vec<u8>, RunFault>> {
        let path = self.path().filter(|path| !path.is_dir())?;
        let is_stale = matches!(self, Self::Named(_, before) if before.has(path));
        let bytes = iron_readers::load_bytes(path).ok().filter(|_| !is_stale);
        Some(
            bytes.ok_or_else(|| {
                RunFault::new(Failure::NoResult, "this run did not write its `output`")
            }),
        )
    }
}
