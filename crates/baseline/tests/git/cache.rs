//! Many checkouts of one working tree, and the limit on their size.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use iron_baseline::{Checkout, Error, Reuse, trim_cache};

use crate::repo::repo;

const MIB: u64 = 1 << 20;

/// Leaves one MiB of build output in the checkout, and gives its path.
fn build(checkout: &Checkout) -> PathBuf {
    fs::write(checkout.root().join(".git/info/exclude"), "program").unwrap();
    let program = checkout.root().join("program");
    File::create(&program).unwrap().set_len(MIB).unwrap();
    program
}

#[test]
fn many_are_alive_at_once_with_paths_of_one_length() {
    let (_folder, repo) = repo();
    let commits: Vec<String> = (0..6).map(|n| repo.commit("code", &n.to_string())).collect();
    let wanted = (0..6).flat_map(|n| [(n, "make"), (n, "make -O3")]).chain([(0, "make")]);
    let all: Vec<_> = wanted.map(|(n, recipe)| (n, repo.check_out(&commits[n], recipe))).collect();
    let length = |path: &Path| path.as_os_str().len();
    for (n, checkout) in &all {
        let [base, tree] = checkout.aliases();
        assert_eq!(fs::read_to_string(base.join("code")).unwrap(), n.to_string());
        assert_eq!(tree.canonicalize().unwrap(), repo.path);
        assert_eq!([length(base), length(tree)], [length(all[0].1.aliases()[0]); 2]);
        assert_eq!(length(checkout.root()), length(all[0].1.root()));
        assert_eq!(all.iter().filter(|(_, other)| other.root() == checkout.root()).count(), 1);
    }
}

#[test]
fn a_build_is_kept_for_its_commit_and_later_ones_with_the_same_recipe() {
    let (_folder, repo) = repo();
    let [first, second, third] = ["1", "2", "3"].map(|text| repo.commit("code", text));
    let program = build(&repo.check_out(&second, "make"));
    let has_program =
        |commit, recipe| repo.check_out(commit, recipe).root().join("program").exists();
    assert!(!has_program(&second, "make -O3"));
    assert!(!has_program(&third, "make -O3"));
    let older = repo.check_out(&first, "make");
    assert!(!older.root().join("program").exists());
    drop(older);
    assert!(has_program(&second, "make"), "the very commit comes before an ancestor");
    assert_eq!(repo.check_out(&third, "make").root().join("program"), program);
    assert!(program.exists());
}

#[test]
fn what_was_used_longest_ago_goes_first_and_what_is_in_use_stays() {
    let (_folder, repo) = repo();
    let held = repo.check_out("HEAD", "held");
    let in_use = build(&held);
    let [a, b, c] = ["a", "b", "c"].map(|recipe| build(&repo.check_out("HEAD", recipe)));
    repo.check_out("HEAD", "a");
    let left_within = |limit| {
        trim_cache(&repo.cache(), limit).unwrap();
        [&in_use, &a, &b, &c].map(|program| program.exists())
    };
    assert_eq!(left_within(5 * MIB), [true; 4]);
    assert_eq!(left_within(4 * MIB), [true, true, false, true]);
    assert_eq!(left_within(3 * MIB), [true, true, false, false]);
    assert_eq!(left_within(0), [true, false, false, false]);
}

#[test]
fn a_checkout_is_measured_again_only_after_a_use() {
    let (_folder, repo) = repo();
    let program = build(&repo.check_out("HEAD", "make"));
    trim_cache(&repo.cache(), 2 * MIB).unwrap();
    File::create(&program).unwrap().set_len(3 * MIB).unwrap();
    trim_cache(&repo.cache(), 2 * MIB).unwrap();
    assert!(program.exists());
    repo.check_out("HEAD", "make");
    trim_cache(&repo.cache(), 2 * MIB).unwrap();
    assert!(!program.exists());
}

#[test]
fn shared_files_and_the_users_own_are_neither_counted_nor_removed() {
    let (_folder, repo) = repo();
    repo.write("models/weights", &"w".repeat(2 << 20));
    let reuse = Reuse { recipe: "make", may_rewind: false };
    let shared = repo.open().check_out("HEAD", &repo.cache(), &["models".into()], reuse);
    let root = shared.unwrap().root().to_owned();
    let others = ["notes", "0123456789/file", "abcdefabcd.state/commit", "mine.state/lock"];
    others.iter().for_each(|name| repo.write(&format!("../cache/{name}"), ""));
    trim_cache(&repo.cache(), MIB).unwrap();
    assert!(root.exists());
    trim_cache(&repo.cache(), 0).unwrap();
    assert!(!root.exists() && repo.path.join("models/weights").exists());
    assert!(others.iter().all(|name| repo.cache().join(name).exists()));
}

#[test]
fn a_checkout_of_another_release_is_removed() {
    let (_folder, repo) = repo();
    repo.write("../cache/0123456789.state/lock", "");
    repo.write("../cache/0123456789.state/commit", "commit\n[]\nrecipe\n");
    repo.write("../cache/0123456789___/.git/config", "password");
    let checkout = repo.check_out("HEAD", "make");
    assert!(checkout.verify().is_ok());
    assert!(
        ["0123456789.state", "0123456789___"].iter().all(|name| !repo.cache().join(name).exists())
    );
}

#[test]
fn idle_checkouts_give_way_on_a_full_disk_and_then_the_disk_is_named() {
    let (_folder, repo) = repo();
    let idle = build(&repo.check_out("HEAD", "idle"));
    let busy = repo.check_out("HEAD", "busy");
    assert!(!busy.may_retry("main.c:1: error: API quota exceeded").unwrap() && idle.exists());
    let full = "cc: error writing to main.o: No space left on device";
    assert!(busy.may_retry(full).unwrap() && !idle.exists());
    assert!(matches!(busy.may_retry(full), Err(Error::DiskFull(_))));
    fs::remove_dir_all(repo.cache()).unwrap();
    assert!(matches!(busy.may_retry("sh: b.sh: not found"), Err(Error::CacheRemoved)));
}
