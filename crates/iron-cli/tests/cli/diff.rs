use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

/// `a.json` and `b.json`, each with one value for each metric.
fn with_values(metrics: &[(&str, f64, f64)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, side) in [("a.json", 0), ("b.json", 1)] {
        let values = metrics.iter().map(|&(name, a, b)| (name.to_owned(), json!([a, b][side])));
        sandbox.write(name, Value::Object(values.collect()).to_string());
    }
    sandbox
}

fn serving() -> Sandbox {
    with_values(&[
        ("ok_rate", 1.0, 1.0),
        ("joules_per_token", 0.70, 0.68),
        ("throughput_tok_per_s", 1384.2, 1402.7),
        ("ttft_p99_ms", 64.71, 78.50),
    ])
}

#[test]
fn says_what_moved_worst_first_and_gates_only_when_strict() {
    let sandbox = serving();
    let run = sandbox
        .iron(&["diff", "a.json", "b.json"])
        .exits(0)
        .reports("verdict ttft_p99_ms 64.71 78.50 +13.79 +21.31% ↑ regression")
        .reports("throughput_tok_per_s 1,384.2 1,402.7 +18.50 +1.34% ≈")
        .reports("joules_per_token 0.7000 0.6800 -0.0200 -2.86% ↓ improvement")
        .reports("ok_rate 1 1 0 +0.00% ≈");
    assert_eq!(run.stdout.lines().last(), Some("Fail: 1 regression, 2 unchanged, 1 improvement"));
    sandbox.iron(&["diff", "a.json", "b.json", "--strict"]).exits(1);
}

#[test]
fn what_is_shown_does_not_change_the_exit_code_but_what_is_judged_does() {
    let sandbox = serving();
    let strict =
        |flags: &[&str]| sandbox.iron(&[&["diff", "a.json", "b.json", "--strict"], flags].concat());
    let gains = strict(&["--only-improvements"]).exits(1).reports("joules_per_token");
    assert!(!gains.stdout.contains("78.50"));
    assert!(!strict(&["--only-regressions"]).exits(1).stdout.contains("joules"));
    strict(&["--sort", "name"]).exits(1).reports("verdict joules_per_token");
    strict(&["-f", "joules*"]).exits(0);
    strict(&["--accept", "ttft_*"]).exits(0).reports("1 regression (1 not gating)");
    strict(&["--tolerance", "25%"]).exits(0);
    strict(&["--tolerance", "25"]).exits(0).says("--tolerance 25 is 2500%");
    strict(&["--higher-is-better", "ttft_*"]).exits(0).reports("↑ improvement");
    strict(&["-f", "nothing"]).exits(2).says("no row in common");
}

#[test]
fn zeros_get_their_verdicts_and_no_report_holds_nan() {
    let sandbox = with_values(&[
        ("ttft_a", 0.0, 0.0),
        ("ttft_b", 0.0, 5.0),
        ("ttft_c", 5.0, 0.0),
        ("widgets", 1.0, 9.0),
    ]);
    let run = sandbox.iron(&["diff", "a.json", "b.json", "--report", "json"]);
    for (name, verdict) in [
        ("ttft_a", "no_change"),
        ("ttft_b", "regression"),
        ("ttft_c", "improvement"),
        ("widgets", "unknown"),
    ] {
        assert_eq!(run.row("metrics", name)["verdict"], verdict);
    }
    assert_eq!(run.row("metrics", "ttft_b")["delta_rel"], Value::Null);
    for form in ["table", "json", "markdown", "html"] {
        let run = sandbox.iron(&["diff", "a.json", "b.json", "--report", form]).exits(0);
        assert!(!run.stdout.contains("NaN") && !run.stdout.contains("inf%"), "{form}");
    }
}

#[test]
fn a_long_table_folds_and_fits_and_is_coloured_only_on_request() {
    let sandbox = Sandbox::new();
    let names: Vec<String> =
        (0..50).map(|i| format!("a/rather/long/path/to/the/benchmark/number/{i}")).collect();
    let rows = |first: &'static [f64]| -> Vec<(&str, &[f64])> {
        names
            .iter()
            .enumerate()
            .map(|(i, name)| (&**name, if i == 0 { first } else { &[1.0, 1.001, 1.002] }))
            .collect()
    };
    sandbox.write_runs("a.json", &rows(&[1.0, 1.001, 1.002]));
    sandbox.write_runs("b.json", &rows(&[2.0, 2.001, 2.002]));
    let diff = |flags: &[&str], variables: &[(&str, &str)]| {
        let args = [&["diff", "a.json", "b.json"], flags].concat();
        Run::of(sandbox.iron_command(&args).envs(variables.iter().copied())).exits(0)
    };
    assert!(!diff(&[], &[]).reports("Folded: 49 unchanged").stdout.contains('\x1b'));
    diff(&["--all"], &[]).reports("number/49");
    diff(&["--hot", "*/7"], &[]).reports("Hot rows: 1 unchanged").reports("number/7");
    let narrow =
        diff(&["--all"], &[("COLUMNS", "80")]).reports("threshold -4.8% … +5.0% · runs 3 v 3");
    assert!(narrow.stdout.lines().all(|line| line.chars().count() <= 80), "{}", narrow.stdout);
    assert!(diff(&[], &[("CLICOLOR_FORCE", "1")]).stdout.contains("\x1b[31m"));
    assert!(!diff(&[], &[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).stdout.contains('\x1b'));
}

#[test]
fn noisy_runs_are_undecided_and_the_first_line_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write_runs("a.json", &[("decode", &[14.78, 14.67, 20.14]), ("gone", &[1.0])]);
    sandbox.write_runs("b.json", &[("decode", &[16.26, 16.14, 22.15])]);
    sandbox.iron(&["show", "a.json"]).exits(0).reports("14.78 s 16.53 s 3.13 s 33%");
    let run =
        sandbox.iron(&["diff", "a.json", "b.json", "--strict"]).exits(0).reports("would decide it");
    let first = run.stdout.lines().next().unwrap();
    assert!(first.starts_with("Undecided: decode may be 10% slower"), "{first}");
    assert!(first.ends_with("gone is no longer measured."), "{first}");
    run.reports("--accept gone");
    for verdict in ["inconclusive", "missing"] {
        sandbox
            .iron(&["diff", "a.json", "b.json", "--fail-on", verdict])
            .exits(1)
            .reports(&format!("The check fails because of --fail-on {verdict}."));
    }
}

#[test]
fn with_markdown_an_error_is_a_report_too() {
    let sandbox = serving();
    for (args, cause) in [
        (&["diff", "a.json", "absent.json", "--report", "markdown"][..], "absent.json"),
        (&["bench", "--report=markdown"], "iron.toml"),
        (&["diff", "a.json", "b.json", "--report", "Markdown", "--stirct"], "--stirct"),
    ] {
        let run = sandbox.iron(args).exits(2).reports(cause).says(cause);
        assert!(run.stdout.starts_with("### ❌ Error: "), "{}", run.stdout);
    }
    assert_eq!(sandbox.iron(&["diff", "a.json", "absent.json"]).exits(2).stdout, "");
    let judged =
        sandbox.iron(&["diff", "a.json", "b.json", "-f=x", "--strict", "--report=markdown"]);
    assert_eq!(judged.exits(2).stdout.matches("### ").count(), 1);
}

#[test]
fn unlike_contexts_are_compared_with_a_warning() {
    let sandbox = Sandbox::new();
    for (name, version) in [("a.json", "0.6.4"), ("b.json", "0.7.0")] {
        sandbox.write_runs(name, &[("decode", &[1.0])]);
        let mut envelope = sandbox.read_json(name);
        envelope["context"] = json!({ "engine_version": version, "governor": name });
        sandbox.write(name, envelope.to_string());
    }
    let warning = "warning: engine_version differs: 0.6.4 → 0.7.0";
    let run = sandbox.iron(&["diff", "a.json", "b.json", "--strict"]).exits(0);
    run.says(warning).reports(warning).reports("governor differs: a.json → b.json");
}

#[test]
fn a_side_can_be_stdin_several_files_or_a_folder() {
    let sandbox = Sandbox::new();
    for (run, (old, new)) in [(100, 150), (101, 151), (102, 152)].into_iter().enumerate() {
        sandbox.write(format!("old/{run}.txt"), format!("BenchmarkSort 10 {old} ns/op\n"));
        sandbox.write(format!("new/{run}.txt"), format!("BenchmarkSort 10 {new} ns/op\n"));
    }
    let counts = |run: Run| run.row("BenchmarkSort", "ns/op")["run_counts"].clone();
    assert_eq!(counts(sandbox.iron(&["diff", "old", "new", "--report=json"])), json!([3, 3]));
    let several = [
        "diff",
        "old/0.txt",
        "old/1.txt",
        "--vs",
        "new/0.txt",
        "new/1.txt",
        "new/2.txt",
        "--report=json",
    ];
    assert_eq!(counts(sandbox.iron(&several)), json!([2, 3]));
    let piped = sandbox
        .iron_with_stdin(&["diff", "old", "-", "--report=json"], "BenchmarkSort 10 99 ns/op\n");
    assert_eq!(counts(piped), json!([3, 1]));
    sandbox.iron(&["diff", "-", "-"]).exits(2).says("only one");
    sandbox.iron(&["diff", "old/0.txt", "old/1.txt", "new/0.txt"]).exits(2).says("--vs");
}

#[test]
fn the_commands_of_one_file_can_be_compared() {
    let sandbox = Sandbox::new();
    let command =
        |name, times: [f64; 4]| json!({ "command": name, "mean": times[0], "times": times });
    let results =
        [command("fast", [1.0, 1.01, 0.99, 1.0]), command("slow", [2.0, 2.01, 1.99, 2.0])];
    sandbox.write("h.json", json!({ "results": results }).to_string());
    sandbox
        .iron(&["diff", "--within", "h.json", "--strict"])
        .exits(1)
        .reports("+100.00% ↑ regression");
}

#[test]
fn bad_input_names_the_file_the_place_and_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write_runs("good.json", &[("decode", &[1.0])]);
    let good = sandbox.read("good.json");
    for (contents, cause) in [
        ("shopping list", "not a result file"),
        (&good[..good.len() - 9], "truncated"),
        (&good.replace("[[1.0]]", "\"fast\""), "results[0].metrics"),
        (r#"{"schema_version":1,"device":null,"timestamp":null,"results":[]}"#, "no results"),
        (&good.replace("\"schema_version\":1", "\"schema_version\":7"), "schema_version 7"),
    ] {
        sandbox.write("bad.json", contents);
        for args in [
            &["diff", "good.json", "bad.json"][..],
            &["show", "bad.json"],
            &["snap", "--from", "bad.json"],
        ] {
            assert_eq!(sandbox.iron(args).exits(2).says("bad.json").says(cause).stdout, "");
        }
    }
    sandbox.iron(&["diff", "absent.json", "good.json"]).exits(2).says("absent.json");
    sandbox
        .iron(&["diff", "good.json", "good.json", "--tolerance", "-1"])
        .exits(2)
        .says("fraction");
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let sandbox = serving();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run =
        Run::of(sandbox.iron_command(&["diff", "a.json", "b.json", "--strict"]).stdout(writer));
    assert_eq!(run.exits(1).stderr, "");
}
