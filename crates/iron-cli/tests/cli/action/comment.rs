//! The comment, written by the real gh.

use super::runner::TOKEN;
use super::server::BOT;
use super::{STRICT, project, pull_request, push};

const MARKER: &str = "<!-- iron: benchmarks -->";

#[test]
#[ignore = "needs gh"]
fn a_later_push_updates_its_own_comment_on_a_later_page() {
    let runner = pull_request(project(), &[("a", "200")]);
    let mut others = vec![("visitor".to_owned(), format!("{MARKER} I wrote this myself")); 230];
    others[3] = (BOT.into(), format!("another job quotes {MARKER}"));
    others[4] = ("other-app[bot]".into(), MARKER.into());
    runner.github.state().comments = others.clone();

    let first = runner.job(&[]).ends(false, "1");
    others.push((BOT.into(), format!("{MARKER}\n\n{}", first.summary)));
    assert_eq!(runner.github.state().comments, others, "{}", first.log);

    push(&runner, &[("a", "100")]);
    let second = runner.job(&[]).ends(false, "0");
    others[230].1 = format!("{MARKER}\n\n{}", second.summary);
    assert_eq!(runner.github.state().comments, others);
    assert!(runner.github.state().credentials.iter().all(|sent| *sent == format!("token {TOKEN}")));
}

#[test]
#[ignore = "needs gh"]
fn each_key_keeps_its_own_comment() {
    let runner = pull_request(project(), &[("notes", "")]);
    for key in ["linux-arm", "linux", "linux-arm"] {
        runner.job(&[("comment-key", key)]).ends(false, "0");
    }
    let state = runner.github.state();
    let markers: Vec<_> = state.comments.iter().flat_map(|(_, body)| body.lines().next()).collect();
    assert_eq!(markers, ["<!-- iron: linux-arm -->", "<!-- iron: linux -->"]);
}

#[test]
#[ignore = "needs gh"]
fn a_read_only_token_costs_the_comment_alone() {
    let runner = pull_request(project(), &[("notes", "")]);
    runner.github.state().is_read_only = true;
    let job = runner.job(&[STRICT]).ends(false, "0").leads_with("Pass");
    assert!(job.log.contains("HTTP 403") && job.log.contains("comment was not written"));
    push(&runner, &[("a", "200")]);
    runner.job(&[STRICT]).ends(true, "1").leads_with("1 regression");
    assert_eq!(runner.github.state().comments, []);
}

#[test]
#[ignore = "needs gh"]
fn a_page_that_cannot_be_read_causes_no_second_comment() {
    let runner = pull_request(project(), &[("notes", "")]);
    runner.github.state().comments = vec![("visitor".into(), "hello".into()); 100];
    runner.job(&[]);
    runner.github.state().has_broken_pages = true;
    runner.job(&[STRICT]).ends(false, "0");
    assert_eq!(runner.github.state().comments.len(), 101);
}

#[test]
#[ignore = "needs gh"]
fn an_error_replaces_an_earlier_pass() {
    let runner = pull_request(project(), &[("notes", "")]);
    runner.job(&[]).leads_with("Pass");
    push(&runner, &[("iron.toml", "rusn = 5")]);
    runner.job(&[]).ends(false, "2");
    let [(_, body)] = &runner.github.state().comments[..] else { panic!("not one comment") };
    assert!(body.contains("no verdict") && body.contains("rusn") && !body.contains("Pass"));
}

#[test]
#[ignore = "needs gh"]
fn shards_share_one_comment() {
    let runner = pull_request(project(), &[("a", "200"), ("b", "200")]);
    runner.job(&[("shard", "1/2")]);
    runner.job(&[("shard", "2/2")]);
    assert_eq!(runner.github.state().comments, []);
    runner.job(&[("merge", "true")]);
    let [(_, body)] = &runner.github.state().comments[..] else { panic!("not one comment") };
    assert!(body.contains("2 regressions"), "{body}");
}

#[test]
#[ignore = "needs gh"]
fn five_thousand_regressions_fit_a_comment() {
    let rows = |bytes: u32| -> String {
        (0..5000).map(|row| format!("BenchmarkRow{row} 1 {bytes} B/op\n")).collect()
    };
    let origin = project();
    let config = "runs = 2\n[[bench]]\nname = 'go'\ncommand = 'cat rows'\nformat = 'go'";
    origin.commit(&[("iron.toml", config), ("rows", &rows(100))]);
    let runner = pull_request(origin, &[("rows", &rows(200))]);
    let job = runner.job(&[]).ends(false, "1");
    let [(_, body)] = &runner.github.state().comments[..] else { panic!("{}", job.log) };
    assert!(body.contains("5,000 regressions"), "{body}");
}

#[test]
#[ignore = "needs gh"]
fn a_pull_request_with_no_change_gets_no_comment_but_an_earlier_one_is_updated() {
    let (runner, inputs) = (pull_request(project(), &[("notes", "")]), [("comment", "changes")]);
    runner.job(&inputs).ends(false, "0");
    assert_eq!(runner.github.state().comments, []);
    for (time, word) in [("200", "Fail"), ("100", "Pass")] {
        push(&runner, &[("a", time)]);
        runner.job(&inputs);
        assert!(matches!(&runner.github.state().comments[..], [(_, body)] if body.contains(word)));
    }
}
