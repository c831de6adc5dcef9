//! A folder to run iron in, with its own home, chip and git identity, and nothing else inherited.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const CHIP: &str = "Test Chip 9";
pub(crate) const BASELINE: &str = "baselines/test-chip-9.json";

pub(crate) struct Sandbox {
    top: TempDir,
    /// Where commands run.
    pub folder: PathBuf,
}

pub(crate) struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let top = TempDir::new().unwrap();
        let folder = top.path().canonicalize().unwrap().join("project");
        for name in ["project", "home"] {
            fs::create_dir(top.path().join(name)).unwrap();
        }
        Self { top, folder }
    }

    /// A repository on `main` whose first commit holds these files.
    pub(crate) fn repository(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox.commit(files);
        sandbox
    }

    /// A path from the folder in which commands run.
    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }

    /// A path in the sandbox's home, which is outside the repository.
    pub(crate) fn home(&self, name: &str) -> PathBuf {
        self.top.path().join("home").join(name)
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub(crate) fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn read_json(&self, name: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Writes an envelope with one result for each name, whose `time` has these runs.
    pub(crate) fn write_runs(&self, name: &str, results: &[(&str, &[f64])]) {
        let result = |(name, runs): &(&str, &[f64])| {
            let runs: Vec<_> = runs.iter().map(|run| [run]).collect();
            json!({ "name": name, "metrics": { "time": { "unit": "s", "better": "lower", "runs": runs } } })
        };
        let results: Vec<_> = results.iter().map(result).collect();
        let envelope =
            json!({ "schema_version": 1, "device": CHIP, "timestamp": null, "results": results });
        self.write(name, envelope.to_string());
    }

    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env_clear();
        let toolchain = ["PATH", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"];
        command
            .envs(toolchain.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("HOME", self.home("")).env("IRON_DEVICE", CHIP).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// iron, not yet started, for a test that sets a variable or sends a signal.
    pub(crate) fn iron_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_iron"));
        command.args(args);
        command
    }

    pub(crate) fn iron(&self, args: &[&str]) -> Run {
        Run::of(&mut self.iron_command(args))
    }

    pub(crate) fn iron_with_stdin(&self, args: &[&str], stdin: &str) -> Run {
        let mut child = self.iron_command(args).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        Run::wait(child)
    }

    pub(crate) fn git(&self, args: &[&str]) -> String {
        Run::of(self.command("git").args(args)).exits(0).stdout.trim().to_owned()
    }

    /// Writes the files, commits everything, and gives the commit.
    pub(crate) fn commit(&self, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(name, text)| self.write(name, text));
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "change"]);
        self.git(&["rev-parse", "HEAD"])
    }
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        Self::wait(command.spawn().unwrap())
    }

    pub(crate) fn wait(child: Child) -> Self {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: status.code(), stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// The report has this text, whatever its spacing.
    #[track_caller]
    pub(crate) fn reports(self, text: &str) -> Self {
        assert!(squeezed(&self.stdout).contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    /// Standard error has this text, whatever its spacing.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(squeezed(&self.stderr).contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}\n{}", self.stdout, self.stderr))
    }

    /// One row of a JSON report.
    #[track_caller]
    pub(crate) fn row(&self, benchmark: &str, name: &str) -> Value {
        let report = self.json();
        let mut rows = report["metrics"].as_array().unwrap().iter();
        let row = rows.find(|row| row["benchmark"] == benchmark && row["name"] == name);
        row.unwrap_or_else(|| panic!("no {benchmark} {name} in:\n{}", self.stdout)).clone()
    }
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Waits for something that another process will do. The limit only keeps a broken test from hanging.
#[track_caller]
pub(crate) fn eventually(what: &str, is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() {
        assert!(began.elapsed() < Duration::from_secs(120), "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
