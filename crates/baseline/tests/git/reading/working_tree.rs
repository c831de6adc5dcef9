use std::fs;
use std::path::{Path, PathBuf};

use crate::repo::{Repo, repo};

/// Checks iron's list against git's own, and against what the test expects.
fn assert_changed(repo: &Repo, expected: &[&str]) {
    let files = repo.open().changed_files().unwrap();
    assert_eq!(files.iter().map(|file| file.to_str().unwrap()).collect::<Vec<_>>(), expected);
    assert_eq!(repo.git(&["diff", "HEAD", "--name-only"]), expected.join("\n"));
}

#[test]
fn edits_and_staged_files_count_and_untracked_ones_do_not() {
    let (_folder, repo) = repo();
    repo.write("notes", "untracked");
    assert_changed(&repo, &[]);
    repo.write("code", "two");
    assert_changed(&repo, &["code"]);
    repo.git(&["add", "-A"]);
    assert_changed(&repo, &["code", "notes"]);
}

#[test]
fn a_staged_change_that_was_undone_is_no_change() {
    let (_folder, repo) = repo();
    repo.write("code", "changed");
    repo.write("added", "");
    repo.git(&["add", "-A"]);
    repo.write("code", "one");
    fs::remove_file(repo.path.join("added")).unwrap();
    assert_changed(&repo, &[]);
}

#[test]
fn a_sparse_checkout_is_clean() {
    let (_folder, repo) = repo();
    repo.commit("kept/file", "");
    repo.commit("dropped/file", "");
    repo.git(&["sparse-checkout", "set", "--no-sparse-index", "kept"]);
    assert_changed(&repo, &[]);
    repo.write("kept/file", "edited");
    assert_changed(&repo, &["kept/file"]);
}

#[test]
fn only_tracked_changes_make_a_submodule_dirty() {
    let (_folder, repo) = repo();
    let inner = repo.add_submodule();
    inner.write("build-output", "");
    assert_changed(&repo, &[]);
    inner.write("kernel", "new");
    assert_changed(&repo, &["vendor/library"]);
}

#[test]
fn an_edit_counts_although_git_is_told_to_overlook_it() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let (_folder, repo) = repo();
        repo.git(&["update-index", flag, "code"]);
        assert_changed(&repo, &[]);
        repo.write("code", "edited");
        assert_eq!(repo.open().changed_files().unwrap(), [Path::new("code")], "{flag}");
    }
}

#[test]
fn a_submodule_at_another_commit_counts_although_git_is_told_to_overlook_it() {
    let (_folder, repo) = repo();
    let inner = repo.add_submodule();
    repo.git(&["config", "submodule.vendor/library.ignore", "all"]);
    inner.commit("kernel", "new");
    assert_eq!(repo.open().changed_files().unwrap(), [Path::new("vendor/library")]);
}

#[test]
fn the_index_is_left_as_it_was() {
    let (_folder, repo) = repo();
    fs::File::open(repo.path.join("code")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let index = || fs::read(repo.path.join(".git/index")).unwrap();
    let before = index();
    assert!(repo.open().changed_files().unwrap().is_empty());
    assert_eq!(repo.open().unversioned().unwrap(), Default::default());
    assert!(index() == before);
}

#[test]
fn untracked_files_are_listed_singly_and_an_ignored_folder_once() {
    let (_folder, repo) = repo();
    let inner = repo.add_submodule();
    repo.commit(".gitignore", "target/\n*.log");
    for name in ["new/a", "new/b", "new/run.log", "logs/run.log", "target/a/b", "target/c"] {
        repo.write(name, "");
    }
    inner.write("stray", "");
    Repo::init(&repo.path.join("nested"), &[]).commit("file", "");
    fs::create_dir(repo.path.join("empty")).unwrap();
    let found = repo.open().unversioned().unwrap();
    assert_eq!(
        found.untracked,
        ["nested", "new/a", "new/b", "vendor/library/stray"].map(PathBuf::from)
    );
    assert_eq!(found.ignored, ["logs/run.log", "new/run.log", "target"].map(PathBuf::from));
}

#[test]
fn a_fingerprint_shows_a_switch_and_an_edit_that_were_undone() {
    let (_folder, repo) = repo();
    let inner = repo.add_submodule();
    repo.git(&["switch", "-qc", "work"]);
    repo.commit("code", "two");
    let files = [repo.path.join("code"), inner.path.join("kernel")];
    files.iter().for_each(|file| {
        fs::File::open(file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap()
    });
    let before = repo.open().fingerprint().unwrap();
    repo.write("untracked", "");
    repo.git(&["status"]);
    assert_eq!(repo.open().fingerprint().unwrap(), before);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["switch", "-q", "work"]);
    inner.write("kernel", "old");
    let touched = repo.open().fingerprint().unwrap().touched_since(&before);
    assert_eq!(touched, ["code", "vendor/library/kernel"].map(PathBuf::from));
}
