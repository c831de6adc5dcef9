//! Real repositories, made by the `git` program.
#![cfg(unix)]

mod cache;
mod changes;
mod checkout;
mod merge_base;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use iron_baseline::Repository;
use tempfile::TempDir;

struct Repo {
    path: PathBuf,
}

/// A repository on `main` with one commit, and the folder that holds it.
fn repo() -> (TempDir, Repo) {
    let folder = TempDir::new().unwrap();
    let repo = Repo::init(&folder.path().canonicalize().unwrap().join("project"), &[]);
    repo.commit("code", "one");
    (folder, repo)
}

impl Repo {
    fn init(path: &Path, flags: &[&str]) -> Self {
        fs::create_dir_all(path).unwrap();
        let repo = Self { path: path.to_owned() };
        repo.git(&[&["init", "-q", "-b", "main"], flags].concat());
        repo
    }

    fn git(&self, args: &[&str]) -> String {
        let settings =
            ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"];
        let output = Command::new("git")
            .current_dir(&self.path)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(settings.iter().flat_map(|setting| ["-c", setting]))
            .args(args)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn commit(&self, name: &str, text: &str) -> String {
        self.write(name, text);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", name]);
        self.git(&["rev-parse", "HEAD"])
    }

    fn clone_with(&self, flags: &[&str]) -> Self {
        let url = format!("file://{}", self.path.display());
        self.git(&[&["clone", "-q"], flags, &[&url, "../clone"]].concat());
        Self { path: self.path.with_file_name("clone") }
    }

    fn add_submodule(&self) -> Self {
        let inner = Self::init(&self.path.with_file_name("library"), &[]);
        inner.commit("kernel", "old");
        self.git(&["submodule", "add", "-q", inner.path.to_str().unwrap(), "vendor/library"]);
        self.git(&["commit", "-qm", "submodule"]);
        Self { path: self.path.join("vendor/library") }
    }

    fn open(&self) -> Repository {
        Repository::discover(&self.path).unwrap().unwrap()
    }
}
