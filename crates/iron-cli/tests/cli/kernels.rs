//! `iron ab` with figures and checks that the commands print.

use serde_json::json;

use crate::sandbox::{Run, Sandbox};

const SPEED: &str = r"--metric=speed=speed=(\S+)";

fn ab(old: &str, new: &str, flags: &[&str]) -> Run {
    let [old, new] = [old, new].map(|text| format!("echo {text}"));
    Sandbox::new().iron(&[&["ab", &old, &new], flags].concat())
}

#[test]
fn a_printed_figure_is_judged_in_the_direction_that_is_given() {
    for (flag, verdict) in
        [("--higher-is-better", "regression"), ("--lower-is-better", "improvement")]
    {
        let run = ab("speed=90", "speed=30", &[SPEED, flag, "speed", "--runs=3", "--report=json"]);
        let row = run.row("command", "speed");
        assert_eq!((&row["verdict"], &row["candidate"]), (&json!(verdict), &json!(30.0)));
    }
    ab("speed=90", "speed=30", &[SPEED, "--runs=1"]).says("pass --lower-is-better speed or");
}

#[test]
fn one_pair_settles_a_check_or_a_count_and_two_settle_no_timing() {
    let wrong =
        ab("ids 1 2 3", "ids 1 2 4", &["--check=ids=ids (.*)", "--runs=1", "--report=json"])
            .exits(1);
    assert_eq!(wrong.row("command", "ids")["verdict"], "failed");
    assert_eq!(wrong.reports("check ids differs: 1 2 3 → 1 2 4").json()["gate"], "fail");

    let count = [r"--count=reads=(\d+)", "--lower-is-better=reads", "--runs=1", "--strict"];
    ab("100", "110", &count).exits(1);
    ab("1000", "1001", &count).exits(0).reports("has changed");

    for runs in ["--runs=1", "--runs=2"] {
        ab("speed=90", "speed=9", &[SPEED, "--higher-is-better=speed", runs, "--strict"])
            .exits(0)
            .reports("Undecided")
            .reports("the next pair would take about");
    }
}

#[test]
fn a_count_that_changed_a_little_is_never_folded_with_the_unchanged_rows() {
    let sandbox = Sandbox::new();
    for (file, first) in [("old.json", 1000), ("new.json", 1001)] {
        let result = |at: usize| {
            let runs = [[if at == 7 { first } else { 1000 }]];
            let reads = json!({ "kind": "count", "better": "lower", "runs": runs });
            json!({ "name": format!("kernel{at}"), "metrics": { "reads": reads } })
        };
        let results = Vec::from_iter((0..40).map(result));
        let envelope =
            json!({ "schema_version": 1, "device": null, "timestamp": null, "results": results });
        sandbox.write(file, envelope.to_string());
    }
    let diff = |form| sandbox.iron(&["diff", "old.json", "new.json", "--strict", "--report", form]);
    let table = diff("table").exits(0).reports("kernel7").reports("↑ within tolerance");
    table.reports("1 within tolerance, 39 unchanged");
    let markdown = diff("markdown").stdout;
    assert!(markdown.split("<details").next().unwrap().contains("kernel7"), "{markdown}");
    diff("html").reports("↑ within tolerance");
}

#[test]
fn a_pattern_that_finds_nothing_ends_the_comparison_at_once() {
    let run = ab("speed=90", "rate=90", &[SPEED, "--report=json"]).exits(1).says("matched nothing");
    assert_eq!(run.row("command", "wall_time")["run_counts"], json!([1, 1]));
}

#[test]
fn a_flag_that_cannot_work_is_refused_before_any_run() {
    for (flags, cause) in [
        (&[r"--metric=(\d+) t/s"][..], "write a name"),
        (&[r"--metric=(\d+)=x"], "write a name"),
        (&["--check=ids="], "write a name"),
        (&["--metric=a=("], "unclosed group"),
        (&["--metric=a=1", "--count=a=2"], "two metrics are called a"),
        (&["--check=a=1", "--check=a=2"], "two checks are called a"),
        (&["--metric=a=1", "--percentiles=b=99"], "no --metric does"),
        (&["--metric=a=1", "--percentiles=a=tail"], "as in latency=95,99"),
    ] {
        ab("1", "2", flags).exits(2).says(cause);
    }
}
