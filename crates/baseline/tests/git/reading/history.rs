use std::fs;

use iron_baseline::{Commit, Error};

use crate::repo::repo;

fn subjects(commits: &[Commit]) -> Vec<&str> {
    commits.iter().map(|commit| commit.subject.as_str()).collect()
}

#[test]
fn a_name_resolves_to_the_full_hash_of_its_commit() {
    let (_folder, repo) = repo();
    let commit = repo.commit("found", "");
    repo.git(&["tag", "-am", "release", "v1"]);
    repo.git(&["switch", "-qc", "work", "--track", "main"]);
    repo.commit("code", "three");
    let described = format!("v0-1-g{}", &commit[..8]);
    for name in [
        "v1",
        "main",
        ":/found",
        &commit[..8],
        "@{u}",
        "work@{upstream}",
        "@~",
        "@{-1}",
        "HEAD@{1}",
        "HEAD^{/found}",
        &described,
    ] {
        assert_eq!(repo.open().resolve(name).unwrap(), commit, "{name}");
    }
    for name in ["absent", "--all", "^main", "main:code", "main~1..main", "", "main@{u}", "a\0b"] {
        assert!(matches!(repo.open().resolve(name), Err(Error::UnknownRef(_))), "{name}");
    }
}

#[test]
fn a_range_has_merged_branches_and_a_log_only_first_parents() {
    let (_folder, repo) = repo();
    repo.git(&["branch", "side"]);
    let start = repo.commit("start", "");
    repo.git(&["switch", "-q", "side"]);
    let side = repo.commit("aside", "");
    repo.git(&["switch", "-q", "main"]);
    repo.commit("straight", "");
    repo.git(&["merge", "-q", "-m", "merge", "side"]);
    let repository = repo.open();

    let range = repository.range(&start, "HEAD").unwrap();
    let (mut inside, mut outside) = (subjects(&range.commits), subjects(&range.boundary));
    assert_eq!(inside.pop(), Some("merge"));
    inside.sort_unstable();
    outside.sort_unstable();
    assert_eq!((inside, outside), (vec!["aside", "straight"], vec!["code", "start"]));
    let log = |first| repository.commits_between(first, "HEAD").unwrap().unwrap();
    assert_eq!(subjects(&log(&start)), ["start", "straight", "merge"]);
    assert_eq!(subjects(&log(&side)), ["aside", "merge"]);
    assert_eq!(repository.commits_between(&side, &start).unwrap(), None);
    let ancestry = repository.ancestry().unwrap();
    assert_eq!(ancestry.ancestor(&side[..7], &range.commits[2].hash).unwrap().subject, "aside");
    assert_eq!(ancestry.ancestor(&side, &start), None);
}

#[test]
fn a_message_in_another_encoding_is_decoded() {
    let (_folder, repo) = repo();
    fs::write(repo.path.join("../message"), b"caf\xe9\n").unwrap();
    repo.git(&[
        "-c",
        "i18n.commitEncoding=ISO-8859-1",
        "commit",
        "-q",
        "--allow-empty",
        "-F",
        "../message",
    ]);
    assert_eq!(subjects(&repo.open().range("HEAD~", "HEAD").unwrap().commits), ["café"]);
}

#[test]
fn trailers_are_those_that_git_itself_finds() {
    let (_folder, repo) = repo();
    for (body, expected) in [
        ("Key: a\nOther: b\nkey : c d", &["a", "c d"][..]),
        ("Key: a\n\nMore words.", &[]),
        ("Some words.\nKey: a", &[]),
        ("Some words.\nKey: a\nSigned-off-by: me", &["a"]),
        ("---\nupdated: it\n...\n\nKey: a\n", &["a"]),
        ("Key: a\n  b\n\tc\nKey: d\r\n", &["a b c", "d"]),
        ("Other:\nKey: a\nKey:\nKey: b\n", &["a", "", "b"]),
        ("Key: a\n\nConflicts:\n\tcode\n", &["a"]),
        ("Key: a\n# A comment.\n", &["a"]),
    ] {
        let message = format!("Key: the subject\n\n{body}");
        fs::write(repo.path.join("../message"), message).unwrap();
        repo.git(&["commit", "-q", "--allow-empty", "--cleanup=verbatim", "-F", "../message"]);
        let trailers = repo.open().trailers("Key", "HEAD~", "HEAD").unwrap();
        assert_eq!(Vec::from_iter(trailers.found.iter().map(|t| &t.value)), expected, "{body:?}");
        assert_eq!(trailers.misplaced[0].value, "the subject");
        let own = repo.git(&["log", "-1", "--format=%(trailers:key=Key,valueonly,unfold)"]);
        assert_eq!(own, expected.join("\n"), "{body:?}");
    }
}
