use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use iron_baseline::Repository;
use sha2::{Digest, Sha256};

use crate::repo::{Repo, repo};

#[test]
fn a_file_is_read_as_it_was_where_the_branch_began() {
    let (_folder, repo) = repo();
    repo.commit("engine/baselines/chip.json", "at the fork");
    repo.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    repo.commit("engine/baselines/chip.json", "later on main");
    let linked = Repo { path: repo.path.with_file_name("linked") };
    linked.commit("engine/baselines/chip.json", "rewritten by the branch");

    let project = Repository::discover(&linked.path.join("engine")).unwrap().unwrap();
    let base = project.merge_base(None).unwrap();
    let read = |path| project.read(&base.commit, Path::new(path)).unwrap();
    assert_eq!(read("baselines/chip.json").unwrap(), b"at the fork");
    for absent in
        ["baselines/other.json", "elsewhere/chip.json", "baselines", "baselines/chip.json/x"]
    {
        assert_eq!(read(absent), None, "{absent}");
    }
}

#[test]
fn links_are_followed_within_the_commit() {
    let (_folder, repo) = repo();
    repo.write("data/chips/old.json", "stored");
    for (link, target) in [
        ("baselines", "data/chips"),
        ("data/chips/new.json", "../chips/old.json"),
        ("outside", "../project/code"),
        ("absolute", "/etc/passwd"),
        ("circle", "circle"),
    ] {
        symlink(target, repo.path.join(link)).unwrap();
    }
    repo.commit("code", "two");
    let read = |path| repo.open().read("HEAD", Path::new(path)).unwrap();
    assert_eq!(read("baselines/new.json").unwrap(), b"stored");
    assert_eq!(["outside", "absolute", "circle"].map(read), [None, None, None]);
}

#[test]
fn a_pointer_of_lfs_is_never_taken_for_the_file() {
    let (_folder, repo) = repo();
    let id = format!("{:x}", Sha256::digest("large"));
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize 5\n");
    repo.write(".gitattributes", "*.json filter=lfs");
    repo.commit("chip.json", &pointer);
    let stored = format!(".git/lfs/objects/{}/{}/{id}", &id[..2], &id[2..4]);
    repo.write(&stored, "large");
    let read = || repo.open().read("HEAD", Path::new("chip.json"));
    assert_eq!(read().unwrap().unwrap(), b"large");
    fs::remove_file(repo.path.join(stored)).unwrap();
    assert!(read().is_err());
}

#[test]
fn each_version_along_first_parents_is_visited_once() {
    let (_folder, repo) = repo();
    repo.commit("chip.json", "first");
    repo.git(&["switch", "-qc", "work"]);
    repo.commit("chip.json", "draft");
    repo.commit("chip.json", "second");
    repo.git(&["switch", "-q", "main"]);
    repo.commit("code", "two");
    repo.git(&["merge", "-q", "--no-ff", "-m", "merge\nof work\n\nbody", "work"]);
    repo.git(&["rm", "-q", "chip.json"]);
    repo.commit("code", "three");
    repo.commit("chip.json", "second");
    let mut seen = Vec::new();
    let visit = |commit: &iron_baseline::Commit, bytes: &[u8]| {
        seen.push(format!("{}: {}", commit.subject, str::from_utf8(bytes).unwrap()));
    };
    repo.open().visit_versions(Path::new("chip.json"), visit).unwrap();
    assert_eq!(seen, ["chip.json: first", "merge of work: second"]);
}

#[test]
fn modes_kinds_and_submodules_are_changed_paths_whatever_the_settings() {
    let (_folder, repo) = repo();
    let inner = repo.add_submodule();
    repo.write("kind", "file");
    let before = repo.commit("script", "true");
    inner.commit("kernel", "new");
    fs::remove_file(repo.path.join("kind")).unwrap();
    symlink("file", repo.path.join("kind")).unwrap();
    repo.git(&["mv", "code", "moved"]);
    repo.git(&["add", "-A"]);
    repo.git(&["update-index", "--chmod=+x", "script"]);
    repo.git(&["commit", "-qm", "changes"]);
    repo.git(&["config", "diff.ignoreSubmodules", "all"]);
    repo.git(&["config", "core.fileMode", "false"]);
    let expected = ["code", "kind", "moved", "script", "vendor/library"].map(PathBuf::from);
    assert_eq!(repo.open().changed_paths(&before, "HEAD").unwrap(), expected);
}

#[test]
fn committing_a_baseline_does_not_change_the_code() {
    let (_folder, repo) = repo();
    let measured = repo.git(&["rev-parse", "HEAD"]);
    let with_baseline = repo.commit("baselines/chip.json", "{}");
    let with_model = repo.commit("baselines/model.py", "");
    assert!(repo.open().is_same_code(&measured, &with_baseline).unwrap());
    assert!(!repo.open().is_same_code(&measured, &with_model).unwrap());
}
