use serde_json::{Value, json};

use crate::fixture::{CONFIG, HARNESS, project};
use crate::sandbox::{Run, Sandbox};

/// Adds `count` commits, each with the files that `files` gives for its number, counted from 1.
/// Gives all the hashes, starting with that of the commit before them.
fn history(
    sandbox: &Sandbox,
    count: usize,
    files: impl Fn(usize) -> Vec<(&'static str, &'static str)>,
) -> Vec<String> {
    let mut hashes = vec![sandbox.git(&["rev-parse", "HEAD"])];
    for number in 1..=count {
        sandbox.write("version", format!("{number}\n"));
        hashes.push(sandbox.commit(&files(number)));
    }
    hashes
}

fn slower_at(commit: usize) -> impl Fn(usize) -> Vec<(&'static str, &'static str)> {
    move |number| Vec::from_iter((number == commit).then_some(("times", SLOW_ENCODE)))
}

const SLOW_ENCODE: &str = "Encode 1200\nDecode 1000\n";

fn bisect(sandbox: &Sandbox, good: &str, more: &[&str]) -> Run {
    sandbox.iron(&[&["bisect", good, "--report=json"], more].concat())
}

/// One field of each item of a list.
fn each(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
fn names_the_commit_and_leaves_a_dirty_tree_alone() {
    let sandbox = Sandbox::repository(&[
        ("bench.sh", HARNESS),
        ("version", "0\n"),
        ("times", "Encode 1000\nDecode 1000\n"),
    ]);
    let hashes = history(&sandbox, 8, slower_at(3));
    sandbox.write("iron.toml", CONFIG);
    sandbox.write("times", "unfinished work");
    let status = sandbox.git(&["status", "--porcelain", "--ignored"]);

    let report = bisect(&sandbox, &hashes[0], &[]).exits(0).says("confirming").json();
    let culprit = &report["culprits"][0];
    assert_eq!(each(&report["culprits"], "commit"), [hashes[3].as_str()]);
    assert_eq!([&culprit["subject"], &culprit["benchmark"]], ["change", "BenchmarkEncode"]);
    for figure in [&culprit["delta_rel"], &culprit["interval"][0], &culprit["interval"][1]] {
        assert!((figure.as_f64().unwrap() - 0.2).abs() < 0.01, "{culprit}");
    }
    assert_eq!(report["skipped"], json!([]));
    assert_eq!(sandbox.git(&["status", "--porcelain", "--ignored"]), status);
    assert_eq!(sandbox.read("times"), "unfinished work");
}

#[test]
fn only_what_regressed_is_searched_with() {
    let sandbox = crate::against::listing_project("Encode 1000\nDecode 1000\n");
    let hashes = history(&sandbox, 4, slower_at(2));
    bisect(&sandbox, &hashes[0], &["-f", "BenchmarkDecode"]).exits(1);
    let to_settle = sandbox.take_log().len();
    bisect(&sandbox, &hashes[0], &[]).exits(0);
    let decodes = sandbox.take_log().iter().filter(|line| *line == "BenchmarkDecode").count();
    assert!(decodes < 2 * to_settle, "{decodes} runs, where {to_settle} settle it");
}

#[test]
fn with_no_loss_no_commit_is_named() {
    let sandbox = project();
    let hashes = history(&sandbox, 2, slower_at(0));
    sandbox.iron(&["bisect", &hashes[0]]).exits(1).reports("No loss");
}

#[test]
fn broken_commits_are_skipped_and_their_output_stays_out_of_the_report() {
    let sandbox = project();
    let config = format!("build = 'sh build.sh'\n{CONFIG}");
    sandbox.commit(&[("iron.toml", &config), ("build.sh", "")]);
    let hashes = history(&sandbox, 6, |number| match number {
        3 => vec![("build.sh", "echo private-output; exit 1"), ("times", SLOW_ENCODE)],
        4 => vec![("build.sh", ""), ("bench.sh", "exit 1")],
        5 => vec![("bench.sh", HARNESS)],
        _ => vec![],
    });
    let run = bisect(&sandbox, &hashes[0], &[]).exits(1).says("private-output");
    let report = run.json();
    assert!(!run.stdout.contains("private-output"));
    assert_eq!(each(&report["skipped"], "commit"), hashes[3..=4]);
    assert_eq!(each(&report["skipped"], "reason"), ["build", "run"]);
    assert_eq!(report["ranges"][0]["kind"], "hidden");
    assert_eq!(each(&report["ranges"][0]["commits"], "commit"), hashes[3..=5]);

    bisect(&sandbox, &hashes[3], &[]).exits(2).says(&hashes[3][..9]).says("name another commit");
    bisect(&sandbox, &hashes[0], &[&hashes[4]]).exits(2).says(&format!("{}, an", &hashes[4][..9]));
}

#[test]
fn a_loss_inside_a_merged_branch_is_named_with_its_subject_as_text() {
    let sandbox = project();
    let start = sandbox.git(&["rev-parse", "HEAD"]);
    sandbox.git(&["switch", "-qc", "side"]);
    sandbox.write("times", SLOW_ENCODE);
    sandbox.git(&["commit", "-qam", "<script>x</script> \u{1b}[31m"]);
    let culprit = sandbox.git(&["rev-parse", "--short=9", "HEAD"]);
    sandbox.commit(&[("side", "")]);
    sandbox.git(&["switch", "-q", "main"]);
    let hashes = history(&sandbox, 2, slower_at(0));
    sandbox.git(&["merge", "-q", "--no-edit", "side"]);
    for (good, form) in [(&start, "table"), (&hashes[1], "markdown"), (&hashes[2], "html")] {
        let run = sandbox.iron(&["bisect", good, "--report", form]).exits(0);
        let run = run.reports(&format!("The culprit is {culprit}"));
        assert!(!run.stdout.contains('\u{1b}'));
        assert!(form != "html" || !run.stdout.contains("<script>x"));
    }
}

/// Two benchmarks, one with a count and one with a check too. Each run logs its commit's number.
fn counting_project() -> Sandbox {
    let config = r#"
[[bench]]
name = "count"
command = 'cat count; cat version >> "$HOME/log"'
metrics.allocations = { regex = '(\d+)', kind = "count", better = "lower" }
[[bench]]
name = "answer"
command = "cat answer"
metrics.digits = { regex = '(\d)', kind = "count", better = "lower" }
checks.sum = { regex = '(\d+)' }
"#;
    let files = [("iron.toml", config), ("version", "0\n"), ("count", "0"), ("answer", "42")];
    Sandbox::repository(&files)
}

/// Leaves out the rows that depend on the machine.
const ONLY_COUNTS: [&str; 3] = ["--accept=*time", "--accept=*rss*", "--max-runs=3"];

#[test]
fn counts_and_checks_are_searched_too() {
    let sandbox = counting_project();
    let hashes = history(&sandbox, 6, |number| match number {
        2 => vec![("count", "3")],
        5 => vec![("answer", "41")],
        _ => vec![],
    });
    let culprits = &bisect(&sandbox, &hashes[0], &ONLY_COUNTS).exits(0).json()["culprits"];
    assert_eq!(each(culprits, "commit"), [&*hashes[2], &*hashes[5]]);
    assert_eq!(each(culprits, "fails_check"), [false, true]);
}

#[test]
fn a_search_that_ran_out_of_time_goes_on_but_only_for_the_same_question() {
    const GOES_ON: &str = "going on with an earlier search";
    let sandbox = counting_project();
    let hashes =
        history(&sandbox, 8, |number| Vec::from_iter((number == 2).then_some(("count", "3"))));
    let search = |more: &[&str]| bisect(&sandbox, &hashes[0], &[&ONLY_COUNTS, more].concat());
    assert_eq!(search(&["--budget=0.000001s"]).exits(1).json()["finished"], false);
    assert!(!search(&["--tolerance=3%"]).exits(0).stderr.contains(GOES_ON));

    sandbox.take_log();
    let resumed = search(&[]).exits(0).says(GOES_ON);
    assert_eq!(each(&resumed.json()["culprits"], "commit"), [hashes[2].as_str()]);
    assert!(!sandbox.take_log().contains(&"8".to_owned()), "the bad commit was measured again");
    assert!(!search(&[]).exits(0).stderr.contains(GOES_ON));
}

#[test]
fn ends_that_make_no_range_are_errors() {
    let sandbox = project();
    let hashes = history(&sandbox, 1, slower_at(0));
    bisect(&sandbox, "HEAD", &[]).exits(2).says("are the same");
    bisect(&sandbox, "HEAD", &[&hashes[0]]).exits(2).says("give the older one first");
    bisect(&sandbox, "nowhere", &[]).exits(2).says("nowhere is not a branch");
}

/// Six commits, of which the fourth is slower. `first` is run before each run of the benchmark.
fn with_first(first: &str, config: &str) -> (Sandbox, Vec<String>) {
    let sandbox = project();
    sandbox.commit(&[("bench.sh", &format!("{first}\n{HARNESS}")), ("iron.toml", config)]);
    let hashes = history(&sandbox, 6, slower_at(4));
    (sandbox, hashes)
}

#[test]
fn one_flaky_run_in_each_commit_hides_neither_the_loss_nor_the_culprit() {
    let flaky = r#"mkdir "$HOME/$(cat version)" 2> /dev/null && exit 1"#;
    let steady =
        CONFIG.replace("codec", "steady").replace("sh bench.sh", "echo BenchmarkS 1 9 B/op");
    let (sandbox, hashes) = with_first(flaky, &format!("{CONFIG}{steady}"));
    let report = bisect(&sandbox, &hashes[0], &[]).exits(0).json();
    assert_eq!(each(&report["culprits"], "commit"), [hashes[4].as_str()]);
    assert_eq!(report["skipped"], json!([]));
    assert!(!report["warnings"].to_string().contains("valid figures"), "{report}");
}

#[test]
fn a_cache_that_is_deleted_during_a_search_is_named_as_the_cause() {
    let delete = r#"[ "$(cat version)" != 4 ] || rm -rf "$HOME/.cache/iron""#;
    let (sandbox, hashes) = with_first(delete, CONFIG);
    bisect(&sandbox, &hashes[0], &[]).exits(2).says("cache was deleted");
}

#[test]
fn saved_steps_are_dropped_once_a_shared_file_has_changed() {
    let sandbox = counting_project();
    sandbox.commit(&[("iron.toml", &format!("share = ['weights']{}", sandbox.read("iron.toml")))]);
    let hashes =
        history(&sandbox, 4, |number| Vec::from_iter((number == 2).then_some(("count", "3"))));
    let flags = [&ONLY_COUNTS[..], &["--budget=0.000001s"]].concat();
    for (weights, goes_on) in [(Some("old"), false), (None, true), (Some("newer"), false)] {
        weights.inspect(|weights| sandbox.write("weights", weights));
        let run = bisect(&sandbox, &hashes[0], &flags);
        assert_eq!(run.stderr.contains("going on with"), goes_on, "{}", run.stderr);
    }
}

#[test]
fn a_loss_that_comes_with_another_value_of_an_ignored_param_is_found() {
    let config = "[[bench]]\nname = 'sums'\nformat = 'csv'\ncommand = 'cat result.csv'\n";
    let first = "name,batch,value,unit\nparse,8,100,ms\n";
    let sandbox = Sandbox::repository(&[("iron.toml", config), ("result.csv", first)]);
    let hashes = history(&sandbox, 6, |number| match number {
        2 => vec![("result.csv", "name,batch,value,unit\nparse,16,100,ms\n")],
        4 => vec![("result.csv", "name,batch,value,unit\nparse,32,200,ms\n")],
        _ => Vec::new(),
    });
    let report = bisect(&sandbox, &hashes[0], &["--ignore-param=batch"]).exits(0).json();
    assert_eq!(each(&report["culprits"], "commit"), [json!(hashes[4])]);
}
