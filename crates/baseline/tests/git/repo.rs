//! A repository to test on.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use iron_baseline::{Checkout, Repository, Reuse};
use tempfile::TempDir;

/// Has the `PATH` on which git is found, where the code under test is given one without it.
pub(crate) const FULL_PATH: &str = "PATH_WITH_GIT";

pub(crate) struct Repo {
    pub(crate) path: PathBuf,
}

/// A repository on `main` with one commit, and the folder that holds it.
pub(crate) fn repo() -> (TempDir, Repo) {
    let folder = TempDir::new().unwrap();
    let repo = Repo::init(&folder.path().canonicalize().unwrap().join("project"), &[]);
    repo.commit("code", "one");
    (folder, repo)
}

impl Repo {
    pub(crate) fn init(path: &Path, flags: &[&str]) -> Self {
        fs::create_dir_all(path).unwrap();
        let repo = Self { path: path.to_owned() };
        repo.git(&[&["init", "-q", "-b", "main"], flags].concat());
        repo
    }

    pub(crate) fn git(&self, args: &[&str]) -> String {
        self.try_git(args).unwrap_or_else(|said| panic!("git {args:?}: {said}"))
    }

    pub(crate) fn try_git(&self, args: &[&str]) -> Result<String, String> {
        self.git_with(args, &[])
    }

    /// Makes an empty commit, so many days after some date.
    pub(crate) fn commit_on_day(&self, day: u64) {
        let date = format!("{} +0000", 1_000_000_000 + day * 24 * 60 * 60);
        self.git_with(
            &["commit", "-qm", "dated", "--allow-empty"],
            &[("GIT_COMMITTER_DATE", &date)],
        )
        .unwrap();
    }

    fn git_with(&self, args: &[&str], variables: &[(&str, &str)]) -> Result<String, String> {
        let settings =
            ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"];
        let output = Command::new("git")
            .current_dir(&self.path)
            .env_clear()
            .env("PATH", env::var_os(FULL_PATH).or(env::var_os("PATH")).unwrap())
            .envs(variables.iter().copied())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(settings.iter().flat_map(|setting| ["-c", setting]))
            .args(args)
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn commit(&self, name: &str, text: &str) -> String {
        self.write(name, text);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", name]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub(crate) fn clone_with(&self, flags: &[&str]) -> Self {
        let url = format!("file://{}", self.path.display());
        self.git(&[&["clone", "-q"], flags, &[&url, "../clone"]].concat());
        Self { path: self.path.with_file_name("clone") }
    }

    pub(crate) fn add_submodule(&self) -> Self {
        let inner = Self::init(&self.path.with_file_name("library"), &[]);
        inner.commit("kernel", "old");
        self.git(&["submodule", "add", "-q", inner.path.to_str().unwrap(), "vendor/library"]);
        self.git(&["commit", "-qm", "submodule"]);
        Self { path: self.path.join("vendor/library") }
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.path.with_file_name("cache")
    }

    pub(crate) fn check_out(&self, commit: &str, recipe: &str) -> Checkout {
        self.open()
            .check_out(commit, &self.cache(), &[], Reuse { recipe, may_rewind: false })
            .unwrap()
    }

    pub(crate) fn open(&self) -> Repository {
        Repository::discover(&self.path).unwrap().unwrap()
    }
}
