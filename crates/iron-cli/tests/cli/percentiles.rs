//! Percentiles of a metric's samples.

use serde_json::json;

use crate::sandbox::{Run, Sandbox};

/// Prints `$1` latencies, of which one in twenty takes `$2` and the others 10.
const CLIENT: &str = r#"awk -v n=$1 -v slow=$2 'BEGIN { for (i = 1; i <= n; i++) print "took", i % 20 ? 10 : slow }'"#;

fn ab(samples: usize, slow: usize) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("client.sh", CLIENT);
    let [old, new] = [20, slow].map(|slow| format!("sh client.sh {samples} {slow}"));
    let flags = [
        r"--metric=latency=took (\d+)",
        "--percentiles=latency=50,99",
        "--lower-is-better=latency",
    ];
    sandbox.iron(
        &[&["ab", &old, &new, "--runs=14", "--report=json", "-flatency*"][..], &flags].concat(),
    )
}

#[test]
fn a_loss_in_the_tail_fails_though_the_median_is_unchanged() {
    let run = ab(100, 80);
    let verdicts = ["latency", "latency_p50", "latency_p99"]
        .map(|name| run.row("command", name)["verdict"].take());
    assert_eq!(verdicts, ["regression", "no_change", "regression"]);
    assert!(!run.stdout.contains("too few samples"));
}

#[test]
fn too_few_samples_are_said_and_can_show_a_loss_but_never_rule_one_out() {
    let said = "too few samples for p99: it needs 100 of latency in each run, and a run had 99";
    let same = ab(99, 20).reports(said);
    assert_eq!(same.row("command", "latency_p99")["verdict"], "inconclusive");
    assert_eq!(same.json()["gate"], "undecided");
    assert_eq!(ab(99, 80).reports(said).json()["gate"], "fail");
}

#[test]
fn a_json_list_is_samples_and_a_percentile_has_its_metrics_direction() {
    let keys = r#"
command = "cat gaps.json"
metrics.gap = { pointer = "/gaps", unit = "frames", percentiles = [25, 87.5] }
"#;
    let sandbox = Sandbox::with_bench(keys);
    sandbox.write("gaps.json", r#"{"gaps": [50, 10, 40, 20, 30]}"#);
    let (run, results) = sandbox.measure(0);
    run.reports("too few samples for p87.5: it needs 8");
    let metrics = &results[0]["metrics"];
    assert_eq!(metrics["gap_p25"]["runs"], json!([[20.0], [20.0]]));
    assert_eq!(metrics["gap_p87.5"]["runs"], json!([[45.0], [45.0]]));
    let run =
        sandbox.iron(&["diff", "out.json", "out.json", "--higher-is-better=gap", "--report=json"]);
    assert_eq!(run.row("b", "gap_p25")["direction"], "higher");
}

#[test]
fn a_percentile_that_cannot_be_had_is_refused() {
    for (rule, cause) in [
        ("percentiles = [0.99]", "write 99 for 0.99"),
        ("percentiles = [100]", "below 100"),
        ("percentiles = [nan]", "below 100"),
        ("percentiles = [99, 99.0]", "two rows called m_p99"),
        ("percentiles = 99, take = 'last'", "need many samples"),
    ] {
        let keys = format!("command = 'true'\nmetrics.m = {{ regex = 'x', {rule} }}");
        Sandbox::with_bench(&keys).iron(&["bench"]).exits(2).says(cause);
    }
}
