//! A program to start, and how its run ended.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use iron_envelope::Failure;

use crate::stream::{self, Stream};

/// How often a wait looks whether it should stop.
pub(crate) const STOP_CHECK: Duration = Duration::from_millis(50);

pub type Env = BTreeMap<OsString, OsString>;

/// A program and all that it is started with. Its standard input is empty.
#[derive(Debug, Clone)]
pub struct Launch<'a, Word = String> {
    pub words: Vec<Word>,
    pub folder: &'a Path,
    pub env: Cow<'a, Env>,
    /// Variables for this run alone.
    pub extra_env: Vec<(&'static str, OsString)>,
    pub timeout: Option<Duration>,
    /// Whether all of stdout and of stderr is needed, or only the end.
    pub keeps: [bool; 2],
}

impl<Word: AsRef<OsStr>> Launch<'_, Word> {
    /// The program's file, from the folder or the `PATH` of the run.
    pub fn program(&self) -> io::Result<PathBuf> {
        let name = Path::new(&self.words[0]);
        if name.components().count() > 1 || cfg!(windows) {
            return Ok(name.to_owned());
        }
        let path = self.env.get(OsStr::new("PATH"));
        let folders =
            std::env::split_paths(path.map_or("/usr/bin:/bin".as_ref(), |p| p.as_os_str()));
        let mut files = folders.map(|folder| folder.join(name));
        files.find(|file| is_executable(&self.folder.join(file))).ok_or_else(|| {
            let hint =
                if self.folder.join(name).is_file() { "; put ./ before its name" } else { "" };
            io::Error::new(io::ErrorKind::NotFound, format!("it is not on the PATH{hint}"))
        })
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let is_replaced = |name: &OsString| self.extra_env.iter().any(|(extra, _)| name == extra);
        let kept = self.env.iter().filter(move |(name, _)| !is_replaced(name));
        let extra = self.extra_env.iter().map(|(name, value)| (name.as_ref(), value.as_os_str()));
        kept.map(|(name, value)| (name.as_os_str(), value.as_os_str())).chain(extra)
    }
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| {
        #[cfg(unix)]
        if std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o111 == 0 {
            return false;
        }
        file.is_file()
    })
}

/// How a run ended.
#[derive(Debug)]
pub enum Ending {
    Exit(i32),
    Signal(i32),
    NotStarted(String),
    TimedOut(Duration),
    /// It put out more than can be kept.
    Flooded,
    Stopped,
}

impl Ending {
    /// Why a program that is still running must be ended, if it must.
    pub(crate) fn of_waiting(
        timeout: Option<Duration>,
        began: Instant,
        stop: bool,
        is_flooded: bool,
    ) -> Option<Self> {
        let overdue = timeout.filter(|&limit| began.elapsed() > limit).map(Self::TimedOut);
        stop.then_some(Self::Stopped).or(is_flooded.then_some(Self::Flooded)).or(overdue)
    }
}

/// What a whole process tree used. What the system does not tell is absent.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Usage {
    pub wall: Duration,
    pub cpu: Option<Duration>,
    pub max_rss: Option<u64>,
    pub page_faults: Option<u64>,
    pub major_page_faults: Option<u64>,
    pub context_switches: Option<u64>,
    /// Bytes read and written by calls, and then those that reached a disk.
    pub io: [Option<u64>; 4],
    pub instructions: Option<u64>,
    /// The program ended before its descendants did.
    pub left_descendants: bool,
}

#[derive(Debug)]
pub struct ProcessOutcome {
    pub ending: Ending,
    pub usage: Usage,
    pub stdout: Stream,
    pub stderr: Stream,
}

impl ProcessOutcome {
    pub(crate) fn not_started(launch: &Launch<'_>, cause: &io::Error) -> Self {
        // The reason is saved, so it must not hold the user's home.
        let program = Path::new(&launch.words[0]);
        let name =
            program.file_name().filter(|_| program.is_absolute()).unwrap_or(program.as_os_str());
        let cause = match launch.folder.is_dir() {
            true => format!("{}: {cause}", name.display()),
            false => "the folder that it is to run in does not exist".into(),
        };
        let [stdout, stderr] = [false; 2].map(Stream::new);
        Self { ending: Ending::NotStarted(cause), usage: Usage::default(), stdout, stderr }
    }

    /// How it failed, and words for that which can follow the command's name.
    pub fn failure(&self) -> Option<(Failure, String)> {
        Some(match &self.ending {
            Ending::Exit(0) => return None,
            Ending::Exit(code) => (Failure::Exit, format!("exited with status {code}")),
            Ending::Signal(signal) => (Failure::Signal, format!("was ended by signal {signal}")),
            Ending::NotStarted(cause) => (Failure::Start, format!("could not be started: {cause}")),
            Ending::TimedOut(limit) => (
                Failure::Timeout,
                format!("timed out after {limit:?}; raise `timeout` if it needs longer"),
            ),
            Ending::Flooded => {
                let limit = stream::MOST_KEPT >> 20;
                let advice = "have it print less, or write its results to a file named in `output`";
                (Failure::NoResult, format!("put out more than {limit} MiB to be read; {advice}"))
            }
            Ending::Stopped => (Failure::Signal, "was interrupted".into()),
        })
    }

    /// The end of what it put out.
    pub fn tail(&self) -> String {
        let tails = [self.stdout.tail(), self.stderr.tail()];
        tails.into_iter().filter(|tail| !tail.is_empty()).collect::<Vec<_>>().join("\n")
    }
}
