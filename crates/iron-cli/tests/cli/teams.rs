//! What a team asks of a project's gate: rules, one overall figure, monorepos and sound baselines.

use crate::fixture::{CONFIG, project};
use crate::sandbox::{BASELINE, Run, Sandbox};

const STRICT: [&str; 2] = ["bench", "--strict"];

/// Gates a branch on which Encode goes from 1000 ns to `time`, under a rule of the base's.
fn under_rule(rule: &str, time: u32) -> Run {
    let sandbox = project();
    sandbox.commit(&[("iron.toml", &format!("{CONFIG}[[rule]]\n{rule}"))]);
    sandbox.branch_with_encode(time);
    sandbox.iron(&STRICT)
}

#[test]
fn a_rule_gives_its_rows_their_own_tolerance_or_takes_them_out_of_the_gate() {
    under_rule("match = '*Encode'\ntolerance = '20%'", 1100).exits(0);
    under_rule("match = '*Decode'\ntolerance = '20%'", 1100).exits(1);
    under_rule(
        "match = '*'\ntolerance = '20%'\n[[rule]]\nmatch = '*Encode'\ntolerance = '5%'",
        1100,
    )
    .exits(1);
    under_rule("match = '*Encode'\ngates = false", 2000)
        .exits(0)
        .reports("takes it out of the gate");
    under_rule("match = 'Encoder'\ngates = false", 1000)
        .exits(0)
        .reports("rule for `Encoder` matches no row");
    under_rule("match = '*'", 1000).exits(2).says("iron.toml:6").says("a rule needs");
}

#[test]
fn a_limit_fails_a_row_that_is_past_it_in_any_unit_that_fits() {
    under_rule("match = '*Encode'\nmax = '1.005 µs'", 1010)
        .exits(1)
        .reports("above the limit of 1.005 µs");
    under_rule("match = '*Encode'\nmax = '1.01 µs'", 1010).exits(0);
    under_rule("match = 'ns/op'\nmin = '1 ms'", 1000).exits(1).reports("2 failed");
    under_rule("match = '*Encode'\nmax = '3 MiB'", 1000).exits(2).says("3 MiB").says("is in ns/op");
}

#[test]
fn a_limit_is_checked_even_where_the_change_cannot_reach() {
    let sandbox = project();
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("iron.toml", &format!("{CONFIG}[[rule]]\nmatch = '*'\nmax = '900 ns'"))]);
    sandbox.iron(&STRICT).exits(1).reports("above the limit");
}

#[test]
fn a_branch_cannot_take_its_own_rows_out_of_the_gate() {
    let sandbox = project();
    sandbox.branch_with_encode(2000);
    sandbox.commit(&[("iron.toml", &format!("{CONFIG}[[rule]]\nmatch = '*'\ngates = false"))]);
    sandbox.iron(&STRICT).exits(1).reports("Iron-Accept: rule");
    sandbox.iron(&["bench", "--strict", "--accept=rule"]).exits(0);
}

#[test]
fn every_report_has_the_geometric_mean() {
    let sandbox = project();
    sandbox.branch_with_encode(4000);
    let json = sandbox.iron(&["bench", "--strict", "--report=json"]);
    assert!((json.json()["geomean"][0]["delta_rel"].as_f64().unwrap() - 1.0).abs() < 1e-9);
    sandbox.write(sandbox.home("report.json"), json.stdout);
    for form in ["table", "markdown", "html", "junit"] {
        let run = sandbox.iron(&[
            "merge",
            sandbox.home("report.json").to_str().unwrap(),
            "--report",
            form,
        ]);
        run.reports("Geometric mean: ns/op +100.00%");
    }
}

#[test]
fn a_filter_and_a_shard_build_only_their_own_tables() {
    let table = |name| {
        format!(
            "[[bench]]\nname = '{name}'\nformat = 'go'\nbuild = 'echo {name} >> $HOME/log'\n\
             command = 'echo BenchmarkSum 1 5 ns/op'\n"
        )
    };
    let sandbox = Sandbox::repository(&[("iron.toml", &(table("codec") + &table("server")))]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[]);
    for (flag, name) in
        [("-fserver", "server"), ("--shard=1/2", "codec"), ("--shard=2/2", "server")]
    {
        let run = sandbox.iron(&["bench", "--strict", "--report=json", flag]).exits(0);
        assert_eq!(run.row(&format!("BenchmarkSum ({name})"), "ns/op")["verdict"], "no_change");
        let log = sandbox.take_log();
        assert!(!log.is_empty() && log.iter().all(|own| own == name), "{flag}: {log:?}");
    }
}

#[test]
fn a_listed_case_is_run_by_its_name_and_has_rows_of_its_own() {
    let sandbox = Sandbox::with_bench(
        "list = 'cat names'\ncommand = 'sh run.sh {case}'\ntimed = false\n\
         metrics.letters = { regex = '(\\d+)', kind = 'count', better = 'lower' }",
    );
    sandbox.write("names", "a b\n$(false)\n");
    sandbox.write("run.sh", "echo ${#1}");
    let (_, results) = sandbox.measure(0);
    for (at, (name, letters)) in [("a b", 3.0), ("$(false)", 8.0)].into_iter().enumerate() {
        assert_eq!(results[at]["name"], name);
        assert_eq!(results[at]["metrics"]["letters"]["runs"][0][0], letters);
    }
}

/// Its times are far apart in the first `noisy` runs.
fn noisy_for(noisy: usize) -> Sandbox {
    let script = format!(
        "echo >> $HOME/log; n=$(wc -l < $HOME/log); echo BenchmarkA 1 $((1000 + (n <= {noisy}) * (n % 2) * 400)) ns/op"
    );
    Sandbox::repository(&[("iron.toml", CONFIG), ("bench.sh", &script)])
}

#[test]
fn a_scattered_baseline_is_measured_again_or_refused() {
    let sandbox = noisy_for(6);
    sandbox.iron(&["snap", "--baseline"]).exits(0).says("measuring again");
    assert!(!sandbox.read(BASELINE).contains("1400"));

    let sandbox = noisy_for(1000);
    sandbox.iron(&["snap", "--baseline"]).exits(2).says("spread").says("BenchmarkA (34% in ns/op)");
    assert!(!sandbox.path(BASELINE).exists());
    sandbox.iron(&["snap", "--baseline", "--force"]).exits(0);
}

#[test]
fn a_baseline_under_a_name_without_its_generation_is_still_found_with_a_warning() {
    let sandbox = project();
    let on =
        |chip: &str, args: &[&str]| Run::of(sandbox.iron_command(args).env("IRON_DEVICE", chip));
    on("AMD EPYC", &["snap", "--baseline"]).exits(0);
    sandbox.commit(&[]);
    let run = on("AMD EPYC family 25 model 17", &["bench"]).exits(0);
    run.reports("baselines/amd-epyc.json").reports("device differs");
}

#[test]
fn a_comment_on_too_few_pairs_says_so_once_and_accuses_no_benchmark() {
    let script = |slower: u32| {
        format!(
            "for n in $(seq 40); do echo BenchmarkW$n 1 $((1000 + n * {slower} + $$ % 9)) ns/op; done"
        )
    };
    let sandbox = Sandbox::repository(&[("iron.toml", CONFIG), ("bench.sh", &script(0))]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("bench.sh", &script(3))]);
    let run = sandbox.iron(&["bench", "--strict", "--runs=3", "--report=markdown"]).exits(0);
    let comment = run.reports("40 rows had too few pairs").stdout;
    assert!(comment.len() < 1500 && !comment.contains("BenchmarkW"), "{comment}");
}
