//! Both sides at once on one core, and the cases that must not be timed so.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SPIN: &str = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done";

/// The row of the time, from a few pairs of two commands that may run together.
fn time(sandbox: &Sandbox, old: &str, new: &str) -> Value {
    let args = ["ab", old, new, "--together", "--runs=4", "--report=json"];
    sandbox.iron(&args).exits(0).row("command", "wall_time")
}

#[track_caller]
fn assert_took_turns(row: &Value, reason: &str) {
    assert_eq!(
        (&row["method"]["clock"], &row["method"]["mode"]),
        (&json!("wall"), &json!("turns"))
    );
    assert!(row["caveats"].to_string().contains(reason), "{row}");
    assert_eq!(row["run_counts"], json!([4, 4]));
}

#[test]
fn plain_work_shares_one_core_and_is_timed_by_the_cpu_clock() {
    let sandbox = Sandbox::new();
    let command = format!(
        "{SPIN}; while read -r line; do case $line in Cpus_allowed_list*) echo $line >> cores;; esac; done < /proc/self/status"
    );
    let row = time(&sandbox, &command, &command);
    assert_eq!(
        (&row["method"]["clock"], &row["method"]["mode"]),
        (&json!("cpu"), &json!("together"))
    );
    let cores = sandbox.read("cores");
    let last: Vec<&str> = cores.lines().rev().take(2).collect();
    assert!(last[0] == last[1] && !last[0].contains(['-', ',']), "{cores}");
}

#[test]
fn commands_take_turns_unless_they_opt_in() {
    let run = Sandbox::new().iron(&["ab", SPIN, SPIN, "--runs=2", "--report=json"]);
    assert_eq!(run.row("command", "wall_time")["method"]["mode"], "turns");
}

#[test]
fn a_sleep_on_either_side_brings_back_the_wall_clock() {
    let sleeps = format!("{SPIN}; sleep 0.2");
    assert_took_turns(&time(&Sandbox::new(), SPIN, &sleeps), "it waits");
    assert_took_turns(&time(&Sandbox::new(), &sleeps, SPIN), "it waits");
}

#[test]
fn parallel_work_that_was_lost_is_not_timed_on_one_core() {
    let parallel = format!("({SPIN}) & ({SPIN}); wait");
    let row = time(&Sandbox::new(), &parallel, &format!("{SPIN}; {SPIN}"));
    // The pairs may go on to show that one side has fewer threads at work, and then the sides take turns.
    assert!(row["method"]["clock"] == "wall" && row["method"]["mode"] != "together", "{row}");
    assert!(row["caveats"].to_string().contains("several cores"), "{row}");
}

#[test]
fn slices_do_not_hide_a_sleep_in_parallel_work() {
    let parallel = format!("({SPIN}) & ({SPIN}); wait");
    let sleeps = format!("{parallel}; sleep 0.5");
    assert_took_turns(&time(&Sandbox::new(), &parallel, &sleeps), "it waits");
}

#[test]
fn two_copies_that_fight_over_a_file_go_back_to_turns() {
    let command = format!("mkdir lock || exit 1; {SPIN}; {SPIN}; rmdir lock");
    assert_took_turns(&time(&Sandbox::new(), &command, &command), "while both were running");
}

#[test]
fn a_command_that_reads_its_own_clock_takes_turns() {
    let command = "echo BenchmarkSort 1 5 ns/op";
    let args = ["ab", command, command, "--format=go", "--together", "--runs=4", "--report=json"];
    assert_took_turns(
        &Sandbox::new().iron(&args).row("BenchmarkSort", "ns/op"),
        "clock of its own",
    );
}

#[test]
fn pairs_by_the_cpu_clock_cannot_become_a_baseline() {
    let sandbox = Sandbox::new();
    sandbox.iron(&["ab", SPIN, SPIN, "--together", "--runs=2", "--save=runs"]).exits(0);
    sandbox
        .iron(&["snap", "--baseline", "--from", "runs/b.json"])
        .exits(2)
        .says("changed the clock");
}
