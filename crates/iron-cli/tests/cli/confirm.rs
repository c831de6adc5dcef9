use crate::fixture::{project, project_with_baseline};
use crate::sandbox::{BASELINE, Run, Sandbox};

const STRICT: [&str; 2] = ["bench", "--strict"];

/// iron on a day when the whole machine takes this many per cent of its usual time.
fn on_a_day(sandbox: &Sandbox, percent: &str, args: &[&str]) -> Run {
    Run::of(sandbox.iron_command(args).env("SLOWDOWN", percent))
}

#[test]
fn a_slow_day_is_cleared_live_and_a_real_loss_is_not() {
    let sandbox = project_with_baseline();
    sandbox.branch_with_encode(1000);
    on_a_day(&sandbox, "130", &STRICT).exits(0).reports("measured live");
    let unconfirmed = on_a_day(&sandbox, "130", &["bench", "--strict", "--no-confirm"]);
    unconfirmed.exits(1).reports("not confirmed live, because of --no-confirm");
    sandbox.commit(&[("times", "Encode 1200\nDecode 1000\n")]);
    on_a_day(&sandbox, "130", &STRICT)
        .exits(1)
        .reports("+20.00% ↑ regression")
        .reports("1 regression, 1 unchanged");
}

#[test]
fn a_fast_day_cannot_hide_a_loss_unless_the_live_run_is_turned_off() {
    let sandbox = project_with_baseline();
    sandbox.branch_with_encode(1300);
    on_a_day(&sandbox, "77", &STRICT).exits(1).reports("1 regression, 1 unchanged");
    on_a_day(&sandbox, "50", &STRICT).exits(1).reports("+30.00% ↑ regression");
    on_a_day(&sandbox, "77", &["bench", "--strict", "--no-confirm"]).exits(0);
}

#[test]
fn the_baseline_settles_counts_with_no_live_run() {
    let sandbox = project();
    let counts = sandbox.read("bench.sh").replace("ns/op", "allocs/op");
    sandbox.commit(&[("bench.sh", &counts)]);
    sandbox.iron(&["snap", "--baseline"]).exits(0);
    sandbox.commit(&[]);
    sandbox.branch_with_encode(1100);
    sandbox.take_log();
    sandbox.iron(&STRICT).exits(1).reports("1 regression, 1 unchanged");
    assert_eq!(sandbox.take_log(), ["work"; 6]);
}

#[test]
fn a_stale_baseline_cannot_hide_a_loss() {
    let sandbox = project_with_baseline();
    sandbox.commit(&[("times", "Encode 700\nDecode 1000\n")]);
    sandbox.branch_with_encode(840);
    sandbox.iron(&["bench"]).exits(0).reports("↓ improvement");
    sandbox.iron(&STRICT).exits(1).reports("+20.00% ↑ regression");
}

#[test]
fn nor_can_one_from_another_context() {
    let sandbox = project();
    let config = format!(
        "[context]\ndriver_version = {{ command = 'echo $SLOWDOWN' }}\n{}",
        sandbox.read("iron.toml")
    );
    sandbox.commit(&[("iron.toml", &config)]);
    on_a_day(&sandbox, "100", &["snap", "--baseline"]).exits(0);
    sandbox.commit(&[]);
    sandbox.branch_with_encode(2000);
    on_a_day(&sandbox, "50", &STRICT).exits(1).reports("+100.00% ↑ regression");
}

#[test]
fn with_no_baseline_every_row_goes_live() {
    let sandbox = project();
    sandbox.branch_with_encode(1500);
    sandbox.iron(&STRICT).exits(1).reports("measured live");
    sandbox.iron(&["bench", "--strict", "--no-confirm"]).exits(2).says("there is no baseline");
}

#[test]
fn on_the_base_branch_the_baselines_own_commit_is_the_other_side() {
    let sandbox = project_with_baseline();
    sandbox.commit(&[("times", "Encode 1500\nDecode 1000\n")]);
    sandbox.iron(&STRICT).exits(1).reports("the baseline's own commit, measured live");
}

#[test]
fn where_no_live_run_is_possible_the_stored_verdict_stands() {
    let sandbox = project();
    sandbox.write("../old.txt", "BenchmarkEncode 1 500 ns/op\n");
    sandbox.iron(&["snap", "--baseline", "--from", "../old.txt"]).exits(0);
    sandbox.commit(&[]);
    sandbox
        .iron(&STRICT)
        .exits(1)
        .reports("because HEAD is the merge-base, and the baseline names no commit");
    std::fs::remove_dir_all(sandbox.path(".git")).unwrap();
    sandbox.iron(&STRICT).exits(1).reports("because this is not a git repository");
}

#[test]
fn a_base_that_does_not_build_leaves_the_stored_verdicts_and_is_no_pass() {
    let sandbox = project_with_baseline();
    sandbox.commit(&[(
        "iron.toml",
        &format!("build = 'grep work version'\n{}", sandbox.read("iron.toml")),
    )]);
    sandbox.branch_with_encode(1500);
    sandbox
        .iron(&STRICT)
        .exits(1)
        .reports("↑ regression")
        .reports("the base cannot be built")
        .says("`grep work version`");
    sandbox.commit(&[("times", "Encode 1000\nDecode 1000\n")]);
    sandbox.iron(&STRICT).exits(2).reports("the base cannot be built");
}

#[test]
fn a_failure_stands_even_if_it_does_not_happen_again() {
    let sandbox = project_with_baseline();
    sandbox.commit(&[("later", "")]);
    sandbox.branch_with_encode(1000);
    let flaky = format!("mkdir $HOME/once 2>/dev/null && exit 1\n{}", sandbox.read("bench.sh"));
    sandbox.commit(&[("bench.sh", &flaky)]);
    sandbox.iron(&STRICT).exits(1).reports("✗ failed").reports("Fail: 1 failed");
}

#[test]
fn a_gain_over_a_disturbed_baseline_is_measured_live() {
    let sandbox = project();
    on_a_day(&sandbox, "300", &["snap", "--baseline"]).exits(0);
    let mut baseline = sandbox.read_json(BASELINE);
    baseline["results"][0]["caveats"] =
        serde_json::json!([{ "kind": "busy_machine", "message": "" }]);
    sandbox.commit(&[(BASELINE, &baseline.to_string())]);
    sandbox.branch_with_encode(2000);
    sandbox.iron(&STRICT).exits(1).reports("+100.00% ↑ regression");
}
