//! The many ways in which a repository can lie on disk.

use std::fs;
use std::path::Path;

use iron_baseline::{Error, Repository};

use crate::repo::{Repo, repo};

/// Starts a branch that renews its baseline, and checks that the old one is read.
fn assert_readable(repo: &Repo) {
    let fork = repo.commit("chip.json", "old");
    repo.git(&["switch", "-qc", "work"]);
    repo.commit("chip.json", "renewed");
    let repository = repo.open();
    assert_eq!(repository.merge_base(Some("work~")).unwrap().commit, fork);
    assert_eq!(repository.read(&fork, Path::new("chip.json")).unwrap().unwrap(), b"old");
    assert_eq!(repository.ancestry().unwrap().ancestor(&fork, &fork).unwrap().hash, fork);
    assert!(repository.merge_base(None).is_ok());
    repo.write("chip.json", "edited");
    assert_eq!(repository.changed_files().unwrap(), [Path::new("chip.json")]);
}

#[test]
fn other_formats_of_hashes_and_refs() {
    let (_folder, repo) = repo();
    let mut flags = vec!["--object-format=sha256", "--separate-git-dir=../elsewhere"];
    // git has had this one since 2.45.
    flags.extend(
        repo.try_git(&["init", "--ref-format=reftable", "../trial"])
            .map(|_| "--ref-format=reftable"),
    );
    for (at, flag) in flags.into_iter().enumerate() {
        assert_readable(&Repo::init(&repo.path.with_file_name(at.to_string()), &[flag]));
    }
}

#[test]
fn a_clone_that_borrows_its_objects() {
    let (_folder, repo) = repo();
    repo.git(&["clone", "-q", "--shared", ".", "../clone"]);
    assert_readable(&Repo { path: repo.path.with_file_name("clone") });
}

#[test]
fn a_submodule() {
    let (_folder, repo) = repo();
    assert_readable(&repo.add_submodule());
}

#[test]
fn a_linked_worktree_of_a_shallow_clone() {
    let (_folder, repo) = repo();
    repo.commit("code", "two");
    let clone = repo.clone_with(&["--depth=1"]);
    clone.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    let linked = Repo { path: repo.path.with_file_name("linked") };
    assert!(linked.open().is_shallow());
    assert_readable(&linked);
}

#[test]
fn a_shallow_clone_is_told_what_to_fetch() {
    let (_folder, repo) = repo();
    let fork = repo.git(&["rev-parse", "HEAD"]);
    repo.git(&["switch", "-qc", "work"]);
    repo.commit("code", "two");
    repo.git(&["switch", "-q", "main"]);
    let clone = repo.clone_with(&["--depth=1", "--branch=work", "--no-single-branch"]);

    let Err(Error::Shallow { fix }) = clone.open().merge_base(None) else { panic!("no error") };
    clone.git(&Vec::from_iter(fix.split(' ').skip(1).map(|word| word.trim_matches('\''))));
    assert_eq!(clone.open().merge_base(None).unwrap().commit, fork);
}

#[test]
fn a_file_that_a_partial_clone_cannot_fetch_is_an_error_and_not_absent() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let (_folder, repo) = repo();
        let old = repo.commit("baselines/chip.json", "old");
        repo.commit("baselines/chip.json", "new");
        repo.git(&["config", "uploadpack.allowFilter", "true"]);
        let clone = repo.clone_with(&[filter]);
        fs::remove_dir_all(&repo.path).unwrap();
        let read = |commit| clone.open().read(commit, Path::new("baselines/chip.json"));
        assert_eq!(read("HEAD").unwrap().unwrap(), b"new");
        assert!(read(&old).is_err(), "{filter}");
    }
}

#[test]
fn a_repository_that_cannot_be_read_is_not_taken_for_none() {
    let (folder, repo) = repo();
    assert!(Repository::discover(folder.path()).unwrap().is_none());
    repo.write("../moved/.git", "gitdir: /no/such/folder\n");
    assert!(Repository::discover(&repo.path.with_file_name("moved")).is_err());
}
