//! A reused checkout keeps what was built in it, and loses what benchmarks wrote.

use std::fs;

use iron_baseline::{Checkout, Error, Reuse};

use crate::repo::{Repo, repo};

fn write(checkout: &Checkout, names: &[&str], text: &str) {
    names.iter().for_each(|name| Repo { path: checkout.root().into() }.write(name, text));
}

fn present<'a>(checkout: &Checkout, names: &[&'a str]) -> Vec<&'a str> {
    names.iter().copied().filter(|name| checkout.root().join(name).exists()).collect()
}

#[test]
fn what_came_after_the_build_is_removed_and_the_build_stays() {
    let (_folder, repo) = repo();
    repo.add_submodule();
    let first = repo.commit(".gitignore", "out\ntarget\n*.db\n*.o");
    let second = repo.commit("code", "two");
    let built = ["out/program", "out/deep/table.db"];
    let compiled_by_run = ["main.o", "target/release/.cargo-lock", "target/release/program"];
    let left =
        ["log", "warm.db", "out/log", "new/.git/HEAD", "new", "target/log", "vendor/library/log"];
    let mut checkout = repo.check_out(&first, "make");
    write(&checkout, &built, "built");
    for (commit, is_still_built) in [(&first, true), (&second, false)] {
        checkout.finish_build(Some("stamp")).unwrap();
        write(&checkout, &compiled_by_run, "");
        write(&checkout, &Vec::from_iter(left.into_iter().filter(|name| *name != "new")), "");
        drop(checkout);
        checkout = repo.check_out(commit, "make");
        assert_eq!(present(&checkout, &left), [""; 0]);
        assert_eq!(present(&checkout, &built), built);
        assert_eq!(present(&checkout, &compiled_by_run), compiled_by_run);
        assert_eq!(checkout.is_built("stamp"), is_still_built);
    }
}

#[test]
fn a_build_that_a_run_has_changed_is_done_again() {
    let (_folder, repo) = repo();
    let built = ["table.db", "done.stamp"];
    for spoil in [|path| fs::write(path, "grown"), fs::remove_file] {
        let checkout = repo.check_out("HEAD", "make");
        write(&checkout, &built, "");
        checkout.finish_build(Some("stamp")).unwrap();
        spoil(checkout.root().join("table.db")).unwrap();
        drop(checkout);
        let again = repo.check_out("HEAD", "make");
        assert!(!again.is_built("stamp") && present(&again, &built).is_empty());
    }
}

#[test]
fn a_deleted_checkout_is_noticed_and_made_anew() {
    let (_folder, repo) = repo();
    for is_whole_cache in [true, false] {
        let checkout = repo.check_out("HEAD", "make");
        checkout.finish_build(Some("stamp")).unwrap();
        fs::remove_dir_all(if is_whole_cache { repo.cache() } else { checkout.root().into() })
            .unwrap();
        let meanwhile = repo.check_out("HEAD", "make");
        assert!(matches!(checkout.verify(), Err(Error::CacheRemoved)));
        drop((checkout, meanwhile));
        for again in [(); 2].map(|()| repo.check_out("HEAD", "make")) {
            assert!(again.verify().is_ok() && !again.is_built("stamp"));
            assert_eq!(present(&again, &["code"]), ["code"]);
        }
    }
}

#[test]
fn a_build_is_done_again_once_a_shared_file_has_changed() {
    let (_folder, repo) = repo();
    repo.write("sdk/include/limits.h", "1");
    let reuse = Reuse { recipe: "make", may_rewind: false };
    let checkout = repo.open().check_out("HEAD", &repo.cache(), &["sdk".into()], reuse).unwrap();
    checkout.finish_build(Some("stamp")).unwrap();
    repo.write("sdk/__pycache__/tool.pyc", "");
    assert!(checkout.is_built("stamp"));
    repo.write("sdk/include/limits.h", "10");
    assert!(!checkout.is_built("stamp"));
}
