//! Real repositories, made by the `git` program.
#![cfg(unix)]

mod cache;
mod checkout;
mod leftovers;
mod program_only;
mod reading;
mod repo;
mod tree_lock;

use std::env;
use std::process::Command;

/// Runs the tests in `reading` once more, with other variables.
fn read_again_with(variables: &[(&str, &str)]) {
    let mut tests = Command::new(env::current_exe().unwrap());
    tests.arg("reading::").env(repo::FULL_PATH, env::var_os("PATH").unwrap());
    let output = tests.envs(variables.iter().copied()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && !said.contains(" 0 passed"), "{said}");
}

#[test]
fn libgit2_reads_alone() {
    read_again_with(&[("PATH", "/no/such/folder")]);
}

/// iron leaves a repository to the program wherever this variable is set, even to its default.
#[test]
fn the_program_reads_alone() {
    read_again_with(&[("GIT_REPLACE_REF_BASE", "refs/replace/")]);
}

#[test]
fn the_variables_of_a_hook_lead_neither_reader_astray() {
    let (_folder, other) = repo::repo();
    let [top, git_dir, index] =
        ["", "/.git", "/.git/index"].map(|end| format!("{}{end}", other.path.display()));
    read_again_with(&[("GIT_WORK_TREE", &top), ("GIT_DIR", &git_dir), ("GIT_INDEX_FILE", &index)]);
}
