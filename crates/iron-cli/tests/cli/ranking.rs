//! Choosing between settings: `iron ab` with many commands, grids, and a branch that changes one.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// usage: run.sh TIME [ANSWER]. It logs its time, and gives it with a steady ripple of under 1%.
const SCRIPT: &str = r#"echo $1 >> "$HOME/log"; [ $1 -gt 0 ] || exit 3
echo "answer: ${2:-yes}"; echo "BenchmarkWork 1 $(($1 + $(wc -l < "$HOME/log") % 7)) ns/op""#;

/// usage: llama.sh UBATCH THREADS. The prompt's speed follows the batch, and generation the threads.
const LLAMA: &str = r#"echo '| model | backend | threads | n_ubatch | test | t/s |'; echo '|---|---|--:|--:|--:|--:|'
echo "| m Q4 | CPU | $2 | $1 | pp64 | $(($1 * 100)).00 ± 0.10 |"
echo "| m Q4 | CPU | $2 | $1 | tg8 | $(($2 * 10)).00 ± 0.01 |""#;

fn race(arguments: &[&str], flags: &[&str], code: i32) -> (Vec<Value>, Sandbox) {
    let sandbox = Sandbox::new();
    sandbox.write("run.sh", SCRIPT);
    let commands = Vec::from_iter(arguments.iter().map(|own| format!("sh run.sh {own}")));
    let mut args = vec!["ab", "--format=go", "--report=json"];
    args.extend(commands.iter().map(String::as_str).chain(flags.iter().copied()));
    let report = sandbox.iron(&args).exits(code).json();
    (report["rankings"][0]["commands"].as_array().unwrap().clone(), sandbox)
}

fn best(commands: &[Value]) -> Vec<bool> {
    commands.iter().map(|own| own["best"].as_bool().unwrap()).collect()
}

#[test]
fn the_best_of_many_commands_is_found_and_each_change_is_against_the_first() {
    let (commands, _) = race(&["2000", "1000", "4000", "1500"], &[], 0);
    assert_eq!(best(&commands), [false, true, false, false]);
    for (own, change) in commands.iter().zip([0.0, -0.5, 1.0, -0.25]) {
        assert!((own["delta_rel"].as_f64().unwrap() - change).abs() < 0.01, "{own}");
    }
    // It leaves the race as soon as any other is shown to beat it.
    let victors = commands[2]["beaten_by"].as_array().unwrap();
    assert!(!victors.is_empty() && !victors.contains(&json!(2)), "{victors:?}");
    assert_eq!(best(&race(&["2000", "1000"], &[], 0).0), [false, true]);
}

#[test]
fn a_tie_has_no_winner_and_a_beaten_command_stops_early() {
    let (commands, sandbox) = race(&["3000", "1000", "1001"], &[], 0);
    assert_eq!(best(&commands), [false, true, true]);
    let log = sandbox.take_log();
    let [beaten, tied] = ["3000", "1000"].map(|time| log.iter().filter(|own| *own == time).count());
    assert!(beaten < tied, "{log:?}");
    let table = ["ab", "sh run.sh 900", "sh run.sh 1000", "sh run.sh 1100", "--format=go"];
    sandbox.iron(&[&table[..], &["--runs=2"]].concat()).exits(0).reports("No winner in ns/op");
    sandbox.iron(&table).exits(0).reports("Best in ns/op of BenchmarkWork: #1, sh run.sh 900");
    sandbox.iron(&[&table[..], &["--strict"]].concat()).exits(1);
}

#[test]
fn a_command_that_crashes_or_answers_wrongly_is_never_the_best() {
    let (commands, _) = race(&["0", "2000", "500 no", "1000"], &["--check=answer=answer: (.*)"], 1);
    assert_eq!(best(&commands), [false, false, false, true]);
    assert!(commands[0]["failure"].is_string());
    assert_eq!(commands[2]["failure"], "check answer differs: yes → no");
}

#[test]
fn a_branch_that_lowers_a_setting_fails_and_the_report_names_it() {
    let config =
        "[[bench]]\nname = 'speed'\nformat = 'llama-bench'\ncommand = 'sh llama.sh $(cat flags)'";
    let sandbox =
        Sandbox::repository(&[("iron.toml", config), ("llama.sh", LLAMA), ("flags", "64 2")]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("flags", "16 2")]);
    sandbox
        .iron(&["bench", "--strict"])
        .exits(1)
        .reports("pp64 n_ubatch=64→16")
        .reports("75% worse");
}

#[test]
fn a_grid_is_ranked_and_compared_test_by_test() {
    let sandbox = Sandbox::with_bench(
        "format = 'llama-bench'\ncommand = 'sh llama.sh {ub} {t}'\nparams = { ub = [16, 32], t = [1, 2] }",
    );
    sandbox.write("llama.sh", LLAMA);
    sandbox.measure(0);
    let ranking = sandbox.iron(&["compare", "out.json", "--report=json"]).exits(0).json();
    for run in ranking["runs"].as_array().unwrap() {
        let wanted = if run["group"] == "pp64" { " ub=32" } else { " t=2" };
        assert_eq!(run["frontier"], run["benchmark"].as_str().unwrap().contains(wanted), "{run}");
    }
    let by_both = ["--by=ub", "--by=t", "--ignore-param=n_ubatch,threads"];
    for flags in [&[][..], &by_both] {
        let report =
            sandbox.iron(&[&["diff", "--within=out.json", "--report=json"], flags].concat()).json();
        let rows = report["metrics"].as_array().unwrap();
        assert!(
            rows.len() == 6
                && rows
                    .iter()
                    .all(|row| (-0.01..1.01).contains(&row["delta_rel"].as_f64().unwrap())),
            "{report}"
        );
    }
}

#[test]
fn a_wrong_answer_stands_beside_the_speed_and_numbers_may_differ_a_little() {
    let sandbox = Sandbox::new();
    sandbox.write("run.sh", SCRIPT);
    let ab = [
        "ab",
        "sh run.sh 1000 6.00",
        "sh run.sh 2000 6.01",
        "--format=go",
        "--check=ppl=answer: (.*)",
    ];
    let run = sandbox.iron(&[&ab[..], &["--report=json"]].concat()).exits(1);
    assert_eq!(run.row("command", "ppl")["verdict"], "failed");
    assert_eq!(run.row("BenchmarkWork", "ns/op")["verdict"], "regression");
    sandbox.iron(&ab).exits(1).reports("--accept ppl");
    sandbox.iron(&[&ab[..], &["--agree-within=0.1%"]].concat()).exits(1);
    sandbox.iron(&[&ab[..], &["--agree-within=1%", "--save=runs"]].concat()).exits(0);
    sandbox.iron(&["diff", "runs/a.json", "runs/b.json"]).exits(0).reports("Fail: 1 regression.");
}
