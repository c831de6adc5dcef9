use serde_json::json;

use crate::sandbox::Sandbox;

/// Prints one row of this many nanoseconds, give or take a little that follows from the run's number.
const STEADY: &str = r#"
echo "$1" >> "$HOME/log"
echo "BenchmarkSort 1 $(($1 + $(wc -l < "$HOME/log") * 7 % 5)) ns/op"
"#;

fn steady() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("run.sh", STEADY);
    sandbox
}

#[test]
fn a_large_loss_is_settled_within_ten_pairs_and_saved_files_agree() {
    let sandbox = steady();
    let args = [
        "ab",
        "sh run.sh 10000",
        "sh run.sh 15000",
        "--format=go",
        "--strict",
        "--report=json",
        "--save=pair",
    ];
    let run = sandbox
        .iron(&args)
        .exits(1)
        .says("which can show a change of about")
        .says("pairs: 0 of 1 rows still open");
    let row = run.row("BenchmarkSort", "ns/op");
    assert_eq!((&row["verdict"], &row["basis"]), (&json!("regression"), &json!("paired")));
    assert!(row["run_counts"][0].as_u64().unwrap() <= 10, "{row}");
    assert!(row["probabilities"]["worse"].as_f64().unwrap() > 0.99);
    assert_eq!(run.json()["metrics"].as_array().unwrap().len(), 1);
    let again = sandbox.iron(&["diff", "pair/a.json", "pair/b.json", "--report=json"]);
    assert_eq!(again.json()["metrics"], run.json()["metrics"]);
}

#[test]
fn each_pair_has_both_sides_and_runs_fixes_the_count() {
    let sandbox = steady();
    sandbox
        .iron(&[
            "ab",
            "sh run.sh 10000",
            "sh run.sh 15000",
            "--format=go",
            "--runs=40",
            "--warmup=0",
        ])
        .exits(0)
        .reports("40 pairs");
    let log = sandbox.take_log();
    assert_eq!(log.len(), 80);
    assert!(log.chunks(2).all(|pair| pair[0] != pair[1]));
    assert!(log.chunks(2).any(|pair| pair[0] != log[0]));
}

#[test]
fn few_pairs_stay_paired_and_a_budget_that_is_too_short_leaves_one() {
    let sandbox = steady();
    let commands = ["ab", "sh run.sh 10000", "sh run.sh 15000", "--format=go", "--report=json"];
    for (limit, pairs, verdict) in
        [("--runs=3", 3, "regression"), ("--budget=1ns", 1, "inconclusive")]
    {
        let row = sandbox.iron(&[&commands[..], &[limit]].concat()).row("BenchmarkSort", "ns/op");
        assert_eq!(
            (&row["basis"], &row["run_counts"], &row["verdict"]),
            (&json!("paired"), &json!([pairs, pairs]), &json!(verdict))
        );
    }
}

#[test]
fn timed_commands_have_three_rows_and_the_same_command_is_a_noise_test() {
    let run = Sandbox::new()
        .iron(&["ab", "true", "true", "--runs=6", "--report=json"])
        .exits(0)
        .reports("noise test");
    let mut names: Vec<String> = run.json()["metrics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["name"].to_string())
        .collect();
    names.sort();
    assert_eq!(names.concat(), r#""cpu_time""max_rss""wall_time""#);
}

#[test]
fn a_side_that_fails_is_never_a_pass() {
    let sandbox = Sandbox::new();
    sandbox
        .iron(&["ab", "true", "echo broken; false"])
        .exits(1)
        .reports("✗ failed")
        .reports("broken");
    sandbox.iron(&["ab", "true", "no-such-program"]).exits(1).reports("not on the PATH");
    sandbox
        .iron(&["ab", "false", "true"])
        .exits(1)
        .reports("Undecided")
        .says("exited with status 1");
    sandbox.iron(&["ab", "false", "true", "--strict"]).exits(2);
    sandbox
        .iron(&["ab", "echo BenchmarkA 1 1 ns/op", "echo hello", "--format=go"])
        .exits(1)
        .reports("gave no results");
    sandbox.iron(&["ab", "true", "true", "--format=gobble"]).exits(2).says("gobble");
}

#[test]
fn a_figure_that_is_no_number_fails_its_own_row_alone() {
    let commands = ["ab", "echo a 1 b 2", "echo a 1 b nan", "--runs=3", "--report=json"];
    let rules = [r"--count=a=a (\S+)", r"--metric=b=b (\S+)", "--lower-is-better=a"];
    let run = Sandbox::new().iron(&[&commands[..], &rules].concat());
    let report = run.json();
    let failed = report["metrics"].as_array().unwrap().iter().filter(|r| r["verdict"] == "failed");
    assert_eq!(Vec::from_iter(failed.map(|row| &row["name"])), ["b"]);
    assert_eq!(run.row("command", "a")["verdict"], "no_change");
}
