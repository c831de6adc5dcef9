//! What libgit2 cannot read, or would read otherwise than git.

use std::path::Path;

use crate::repo::repo;

#[test]
fn a_partial_clone_fetches_the_file_that_it_lacks() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let (_folder, repo) = repo();
        let old = repo.commit("baselines/chip.json", "old");
        repo.commit("baselines/chip.json", "new");
        repo.git(&["config", "uploadpack.allowFilter", "true"]);
        let clone = repo.clone_with(&[filter]).open();
        assert!(clone.is_same_code(&old, "HEAD").unwrap());
        assert_eq!(clone.read(&old, Path::new("baselines/chip.json")).unwrap().unwrap(), b"old");
    }
}

#[test]
fn replace_refs_and_grafts_join_two_histories() {
    for is_graft in [false, true] {
        let (_folder, repo) = repo();
        let main = repo.git(&["rev-parse", "HEAD"]);
        repo.git(&["switch", "-q", "--orphan", "work"]);
        let root = repo.commit("code", "imported");
        match is_graft {
            true => repo.write(".git/info/grafts", &format!("{root} {main}\n")),
            false => _ = repo.git(&["replace", "--graft", &root, &main]),
        }
        assert_eq!(repo.open().merge_base(None).unwrap().commit, main);
    }
}

#[test]
fn a_filtered_file_is_compared_after_its_filter() {
    let (_folder, repo) = repo();
    repo.git(&["config", "filter.upper.clean", "tr a-z A-Z"]);
    repo.commit(".gitattributes", "weights filter=upper");
    repo.commit("weights", "abc");
    repo.write("weights", "aBc");
    assert!(repo.open().changed_files().unwrap().is_empty());
    repo.write("weights", "abd");
    assert_eq!(repo.open().changed_files().unwrap(), [Path::new("weights")]);
}

#[test]
fn a_sparse_index_and_a_split_one() {
    for setup in [
        &["sparse-checkout", "set", "--sparse-index", "kept"][..],
        &["update-index", "--split-index"],
    ] {
        let (_folder, repo) = repo();
        repo.commit("dropped/file", "");
        repo.commit("kept/file", "");
        repo.git(setup);
        let before = repo.open().fingerprint().unwrap();
        assert!(repo.open().changed_files().unwrap().is_empty());
        repo.write("kept/file", "edited");
        assert_eq!(repo.open().changed_files().unwrap(), [Path::new("kept/file")]);
        assert_eq!(
            repo.open().fingerprint().unwrap().touched_since(&before),
            [Path::new("kept/file")]
        );
    }
}

#[test]
fn another_users_repository_is_refused() {
    let (_folder, repo) = repo();
    // Only root can give a folder away.
    let Ok(()) = std::os::unix::fs::chown(&repo.path, Some(12345), None) else { return };
    let refusal = iron_baseline::Repository::discover(&repo.path).unwrap_err();
    assert!(refusal.to_string().contains("safe.directory"), "{refusal}");
}
