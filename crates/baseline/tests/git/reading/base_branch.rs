use iron_baseline::Error;

use crate::repo::{Repo, repo};

fn base_of(repo: &Repo) -> String {
    repo.open().merge_base(None).unwrap().reference
}

#[test]
fn base_branches_are_tried_in_order() {
    let (_folder, repo) = repo();
    repo.git(&["branch", "-m", "work"]);
    assert!(matches!(repo.open().merge_base(None), Err(Error::NoBaseBranch)));
    for (full, short) in [
        ("refs/heads/master", "master"),
        ("refs/heads/main", "main"),
        ("refs/remotes/origin/trunk", "origin/trunk"),
        ("refs/heads/dev", "dev"),
        ("refs/remotes/upstream/dev", "upstream/dev"),
        ("refs/remotes/origin/dev", "origin/dev"),
    ] {
        let commit = repo.commit("code", full);
        repo.git(&["update-ref", full, "HEAD"]);
        if short == "origin/trunk" {
            repo.git(&["symbolic-ref", "refs/remotes/origin/HEAD", full]);
        }
        let base = repo.open().merge_base(None).unwrap();
        assert_eq!((base.reference.as_str(), base.commit), (short, commit));
    }
}

#[test]
fn a_ref_that_is_absent_or_unrelated_is_an_error() {
    let (_folder, repo) = repo();
    assert!(matches!(repo.open().merge_base(Some("nope")), Err(Error::UnknownRef(_))));
    repo.git(&["switch", "-q", "--orphan", "other"]);
    assert!(matches!(repo.open().merge_base(None), Err(Error::NoCommit)));
    repo.commit("code", "unrelated");
    assert!(matches!(repo.open().merge_base(None), Err(Error::Unrelated(_))));
}

#[test]
fn a_branch_with_later_commits_in_common_is_named() {
    let (_folder, repo) = repo();
    let closer = |asked| repo.open().merge_base(asked).unwrap().closer;
    repo.git(&["branch", "dev"]);
    repo.commit("code", "two");
    repo.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    assert_eq!(closer(None), None, "on main itself");
    repo.git(&["switch", "-q", "--detach"]);
    assert_eq!(closer(None), None, "on main, as CI checks it out");
    repo.git(&["switch", "-qc", "work"]);
    assert_eq!(closer(None).unwrap(), "main");
    repo.commit("code", "three");
    assert_eq!(closer(None).unwrap(), "main");
    assert_eq!(repo.open().merge_base(None).unwrap().reference, "dev");
    assert_eq!(closer(Some("dev")), None);
}

#[test]
fn a_dev_branch_that_is_merged_into_main_is_not_forgotten() {
    let (_folder, repo) = repo();
    repo.git(&["switch", "-qc", "dev"]);
    repo.commit("code", "released");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "-m", "release", "dev"]);
    repo.git(&["switch", "-q", "dev"]);
    repo.commit("code", "next");
    for (branch, start) in [("feature", "dev"), ("hotfix", "main")] {
        repo.git(&["switch", "-qc", branch, start]);
        repo.commit("code", branch);
        assert_eq!(repo.open().merge_base(None).unwrap().closer, None, "{branch}");
    }
}

#[test]
fn a_branch_is_not_its_own_base_by_its_name() {
    for (real, name) in [("main", "dev"), ("master", "main"), ("main", "master")] {
        let (_folder, repo) = repo();
        repo.git(&["branch", "-m", real]);
        repo.git(&["switch", "-qc", name]);
        repo.commit("code", "slow");
        assert_eq!(base_of(&repo), real);
        repo.git(&["update-ref", &format!("refs/remotes/origin/{name}"), "HEAD"]);
        assert_eq!(base_of(&repo), real, "once pushed");
        repo.commit("code", "slower");
        assert_eq!(base_of(&repo), real, "ahead of its remote");
        repo.git(&["switch", "-q", "--detach"]);
        assert_eq!(base_of(&repo), real, "as CI checks a branch out");
        repo.git(&["switch", "-q", "--detach", real]);
        repo.git(&["merge", "-q", "--no-ff", "-m", "merge", name]);
        assert_eq!(base_of(&repo), real, "as CI checks a pull request out");
    }
}

#[test]
fn a_fork_is_compared_with_upstream_whatever_its_default_branch() {
    let (_folder, repo) = repo();
    repo.git(&["update-ref", "refs/remotes/upstream/main", "HEAD"]);
    repo.commit("code", "slow");
    repo.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    repo.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main"]);
    assert_eq!(base_of(&repo), "upstream/main");
}

#[test]
fn a_real_base_branch_stays_the_base_at_its_own_tip() {
    let (_folder, repo) = repo();
    repo.git(&["branch", "master"]);
    repo.commit_on_day(0);
    repo.commit_on_day(400);
    assert_eq!(base_of(&repo), "main", "it left master behind long ago");
    repo.git(&["switch", "-qc", "dev"]);
    repo.commit("code", "two");
    assert_eq!(
        repo.open().merge_base(Some("dev")).unwrap().commit,
        repo.git(&["rev-parse", "HEAD"])
    );
    repo.git(&["update-ref", "refs/remotes/origin/dev", "HEAD"]);
    repo.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/dev"]);
    assert_eq!(base_of(&repo), "origin/dev", "it is the remote's default");
}

#[test]
fn a_branch_from_dev_is_compared_with_dev() {
    let (_folder, repo) = repo();
    repo.git(&["switch", "-qc", "dev"]);
    repo.commit("code", "two");
    repo.git(&["switch", "-qc", "work"]);
    assert_eq!(base_of(&repo), "dev", "before its first commit");
    repo.commit("work", "");
    repo.git(&["switch", "-q", "dev"]);
    repo.commit("code", "three");
    repo.git(&["switch", "-q", "--detach", "work"]);
    repo.git(&["merge", "-q", "-m", "catch up", "dev"]);
    assert_eq!(base_of(&repo), "dev", "once it has merged dev");
}
