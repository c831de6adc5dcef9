//! Runs the `git` program.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::files::path_of;

/// A hook that started iron sets the first of these, and they would aim every command at the
/// user's index. The last two would change what a path matches.
const INHERITED: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
];

/// The user's settings must not start hooks or daemons, nor write to their own repository.
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
];

/// An interrupted run still asks git a few quick questions for its report, so only a command that
/// has taken this long is ended.
const PATIENCE: Duration = Duration::from_millis(500);

/// A repository, and the folder that git is to take for its working tree.
#[derive(Debug, Clone)]
pub(crate) struct GitTree {
    /// The `.git` folder, or a file that points to it.
    pub git_dir: PathBuf,
    pub top: PathBuf,
    /// Once this is set, a command that takes long is ended.
    pub stop: Arc<AtomicBool>,
}

impl GitTree {
    /// The repository whose `.git` is in `top`.
    pub(crate) fn at(&self, top: &Path) -> Self {
        Self { git_dir: top.join(".git"), top: top.to_owned(), stop: Arc::clone(&self.stop) }
    }

    pub(crate) fn git(&self) -> Git {
        let git = Git::within(&self.top, Arc::clone(&self.stop));
        git.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.top)
    }

    /// Where the repository keeps a file. A linked worktree shares some with the main one.
    pub(crate) fn git_path(&self, name: &str) -> Result<PathBuf, Error> {
        Ok(self.top.join(self.git().args(["rev-parse", "--git-path", name]).path()?))
    }

    pub(crate) fn origin_url(&self) -> Result<Option<String>, Error> {
        self.git().args(["config", "remote.origin.url"]).answer()
    }

    /// The remote to fetch from: `origin`, or else the first that there is.
    pub(crate) fn remote(&self) -> String {
        let names = self.git().args(["remote"]).text().unwrap_or_default();
        names.lines().min_by_key(|&name| name != "origin").unwrap_or("origin").to_owned()
    }
}

/// One call of git.
pub(crate) struct Git {
    command: Command,
    input: Vec<u8>,
    stop: Arc<AtomicBool>,
}

impl Git {
    /// git finds the repository by itself, and so checks who owns it.
    pub(crate) fn within(folder: &Path, stop: Arc<AtomicBool>) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder).env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0");
        for name in INHERITED {
            command.env_remove(name);
        }
        Self { command, input: Vec::new(), stop }.settings(&SETTINGS)
    }

    /// These must come before the subcommand.
    pub(crate) fn settings(self, settings: &[&str]) -> Self {
        self.args(settings.iter().flat_map(|setting| ["-c", setting]))
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Lists the files whose content differs, and not those that were only touched.
    pub(crate) fn diff(self) -> Self {
        let git = self.settings(&["diff.autoRefreshIndex=true"]);
        git.args(["diff", "-z", "--name-only", "--no-renames", "--no-ext-diff"])
    }

    fn output(self) -> Result<Output, Error> {
        let began = Instant::now();
        let stop = || self.stop.load(Ordering::Relaxed) && began.elapsed() > PATIENCE;
        iron_process::output(&self.command, &self.input, &stop).map_err(|cause| {
            match cause.kind() {
                io::ErrorKind::Interrupted => Error::Interrupted,
                io::ErrorKind::NotFound => Error::NoProgram,
                _ => Error::Git(format!("cannot start the `git` program: {cause}")),
            }
        })
    }

    /// What the command printed.
    pub(crate) fn run(self) -> Result<Vec<u8>, Error> {
        printed(self.output()?)
    }

    /// Runs the command on these paths, if there are any.
    pub(crate) fn run_on(self, paths: &[PathBuf]) -> Result<(), Error> {
        if paths.is_empty() {
            return Ok(());
        }
        let paths = paths.iter().flat_map(|path| [path.as_os_str().as_encoded_bytes(), b"\0"]);
        self.args(["-z", "--stdin"]).input(Vec::from_iter(paths.flatten().copied())).run().map(drop)
    }

    /// The line that a command printed, or `None` where it said no by exiting with 1.
    pub(crate) fn answer(self) -> Result<Option<String>, Error> {
        let output = self.output()?;
        if output.status.code() == Some(1) {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&printed(output)?).trim_end().to_owned()))
    }

    pub(crate) fn text(self) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.run()?).into_owned())
    }

    pub(crate) fn path(self) -> Result<PathBuf, Error> {
        self.run().map(|line| path_of(line.strip_suffix(b"\n").unwrap_or(&line)))
    }

    /// The paths that a command printed with `-z`.
    pub(crate) fn paths(self) -> Result<Vec<PathBuf>, Error> {
        Ok(records(&self.run()?).map(path_of).collect())
    }
}

fn printed(output: Output) -> Result<Vec<u8>, Error> {
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(Error::Git(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }
}

/// The entries of output that was asked for with `-z`.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}
