use std::fs;
use std::path::PathBuf;

use iron_baseline::{Checkout, Error, Reuse};

use crate::repo::{Repo, repo};

fn try_check_out(repo: &Repo, commit: &str, share: &[&str]) -> Result<Checkout, Error> {
    let share: Vec<PathBuf> = share.iter().map(PathBuf::from).collect();
    repo.open().check_out(
        commit,
        &repo.cache(),
        &share,
        Reuse { recipe: "make", may_rewind: false },
    )
}

fn check_out(repo: &Repo, commit: &str, share: &[&str]) -> Checkout {
    try_check_out(repo, commit, share).unwrap()
}

fn read(checkout: &Checkout, name: &str) -> Option<String> {
    fs::read_to_string(checkout.root().join(name)).ok()
}

#[test]
fn has_the_commits_submodules_and_leaves_the_users_repository_alone() {
    let (_folder, repo) = repo();
    let inner = repo.add_submodule();
    repo.git(&["tag", "-am", "release", "v1"]);
    inner.commit("kernel", "new");
    repo.commit("code", "two");
    repo.write("code", "staged");
    repo.git(&["add", "code"]);
    let state = || {
        let queries = [&["status", "--porcelain"][..], &["show-ref"], &["worktree", "list"]];
        (queries.map(|query| repo.git(query)), inner.git(&["rev-parse", "HEAD"]))
    };
    let before = state();
    let index = fs::read(repo.path.join(".git/index")).unwrap();

    let checkout = check_out(&repo, "v1", &[]);
    assert_eq!(read(&checkout, "code").unwrap(), "one");
    assert_eq!(read(&checkout, "vendor/library/kernel").unwrap(), "old");
    assert_eq!(Repo { path: checkout.root().into() }.git(&["describe", "--dirty"]), "v1");
    assert_eq!(fs::read(repo.path.join(".git/index")).unwrap(), index);
    assert_eq!(state(), before);
}

#[test]
fn build_output_survives_a_move_forward_but_not_one_back() {
    let (_folder, repo) = repo();
    let first = repo.commit(".gitignore", "program");
    let second = repo.commit("code", "two");
    let checkout = check_out(&repo, &first, &[]);
    fs::write(checkout.root().join("program"), "built").unwrap();
    checkout.finish_build(Some("make")).unwrap();
    drop(checkout);

    let again = check_out(&repo, &first, &[]);
    assert!(again.is_built("make") && !again.is_built("make -O3"));
    drop(again);
    let forward = check_out(&repo, &second, &[]);
    assert_eq!(read(&forward, "code").unwrap(), "two");
    assert!(read(&forward, "program").is_some() && !forward.is_built("make"));
    drop(forward);
    assert_eq!(read(&check_out(&repo, &first, &[]), "program"), None);
}

#[test]
fn build_output_survives_a_move_back_where_the_caller_allows_it() {
    let (_folder, repo) = repo();
    let first = repo.commit(".gitignore", "program");
    let second = repo.commit("code", "two");
    let cache = repo.path.with_file_name("cache");
    let rewind = |commit: &str, recipe| {
        repo.open().check_out(commit, &cache, &[], Reuse { recipe, may_rewind: true }).unwrap()
    };
    fs::write(rewind(&second, "cargo").root().join("program"), "built").unwrap();

    assert_eq!(read(&rewind(&first, "make"), "program"), None);
    let back = rewind(&first, "cargo");
    assert_eq!(read(&back, "code").unwrap(), "one");
    assert!(read(&back, "program").is_some());
}

#[test]
fn a_submodule_that_became_a_folder_is_no_longer_a_repository() {
    let (_folder, repo) = repo();
    repo.add_submodule();
    drop(check_out(&repo, "HEAD", &[]));
    repo.git(&["rm", "-q", "vendor/library"]);
    repo.commit("vendor/library/kernel", "copied");
    let checkout = check_out(&repo, "HEAD", &[]);
    assert_eq!(read(&checkout, "vendor/library/kernel").unwrap(), "copied");
    assert!(!checkout.root().join("vendor/library/.git").exists());
}

#[test]
fn a_file_that_a_run_changed_is_restored() {
    let (_folder, repo) = repo();
    fs::write(check_out(&repo, "HEAD", &[]).root().join("code"), "overwritten").unwrap();
    assert_eq!(read(&check_out(&repo, "HEAD", &[]), "code").unwrap(), "one");
}

#[test]
fn no_secret_of_the_users_settings_reaches_the_cache() {
    let (_folder, repo) = repo();
    let inner = repo.add_submodule();
    for repo in [&repo, &inner] {
        repo.git(&["config", "remote.origin.url", "https://ci:swordfish@example.invalid/r.git"]);
        repo.git(&["config", "http.extraHeader", "Authorization: Bearer swordfish"]);
    }
    let checkout = check_out(&repo, "HEAD", &[]);
    let origin = Repo { path: checkout.root().into() }.git(&["config", "remote.origin.url"]);
    assert_eq!(origin, "https://example.invalid/r.git");
    for file in walkdir::WalkDir::new(repo.cache()).into_iter().flatten() {
        let bytes = fs::read(file.path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains("swordfish"), "{file:?}");
    }
}

#[test]
fn both_sides_are_reached_by_paths_of_one_length() {
    let (folder, _) = repo();
    for name in ["p", "a-project-whose-name-is-longer-than-that-of-the-cache"] {
        let repo = Repo::init(&folder.path().canonicalize().unwrap().join(name), &[]);
        repo.commit("code", "old");
        repo.write("code", "new");
        let checkout = check_out(&repo, "HEAD", &[]);
        let [base, candidate] = checkout.aliases();
        assert_eq!(base.as_os_str().len(), candidate.as_os_str().len());
        let texts = [base, candidate].map(|root| fs::read_to_string(root.join("code")).unwrap());
        assert_eq!(texts, ["old", "new"]);
    }
}

#[test]
fn shared_files_are_linked_and_never_removed() {
    let (_folder, repo) = repo();
    let first = repo.commit(".gitignore", "models/\ntarget/");
    let second = repo.commit("code", "two");
    repo.write("models/small/weights", "numbers");
    for commit in [&first, &second, &first] {
        let checkout = check_out(&repo, commit, &["./models/small/"]);
        assert_eq!(read(&checkout, "models/small/weights").unwrap(), "numbers");
    }
    assert_eq!(read(&check_out(&repo, &first, &[]), "models/small/weights"), None);
    assert!(repo.path.join("models/small/weights").exists());

    repo.write("target/.rustc_info.json", "");
    for refused in ["absent", "../outside", "/etc", "code", "target", ".", ".git"] {
        let error = try_check_out(&repo, &first, &[refused]).unwrap_err();
        assert!(matches!(error, Error::Share { .. }), "{refused}: {error}");
    }
}

#[test]
fn the_base_gets_a_lock_file_that_git_does_not_track_and_keeps_one_that_it_does() {
    let (_folder, repo) = repo();
    repo.commit(".gitignore", "Cargo.lock");
    let base = repo.commit("uv.lock", "old");
    repo.commit("uv.lock", "new");
    for versions in ["first", "second"] {
        repo.write("Cargo.lock", versions);
        let checkout = check_out(&repo, &base, &[]);
        assert_eq!(read(&checkout, "Cargo.lock").unwrap(), versions);
        assert_eq!(read(&checkout, "uv.lock").unwrap(), "old");
    }
}
