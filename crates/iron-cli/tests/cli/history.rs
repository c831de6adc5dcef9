//! `iron history`, from each of its sources.

use serde_json::{Value, json};

use crate::fixture::{CONFIG, project};
use crate::sandbox::{BASELINE, Run, Sandbox};

const STEP: [f64; 8] = [100.0, 101.0, 99.0, 100.0, 130.0, 131.0, 129.0, 130.0];

fn hash(at: usize) -> String {
    format!("{:x}", at + 1).repeat(40)
}

/// A suite of github-action-benchmark, with one run for each value of `STEP`.
fn suite(tool: &str, benches: impl Fn(f64) -> Value) -> Value {
    let run = |(at, value)| {
        let commit = json!({ "id": hash(at), "message": format!("Change <i>{at}\n\nWhy") });
        json!({ "commit": commit, "tool": tool, "benches": benches(value) })
    };
    STEP.into_iter().enumerate().map(run).collect()
}

fn with_data_js(entries: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("data.js", format!("window.BENCHMARK_DATA = {}", json!({ "entries": entries })));
    sandbox
}

fn one_bench(name: &str) -> Sandbox {
    let benches = |value| json!([{ "name": name, "value": value, "unit": "ns/iter" }]);
    with_data_js(json!({ "suite": suite("cargo", benches) }))
}

fn report(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.iron(&[&["history", "--report", "json"], args].concat()).exits(0).json()
}

#[test]
fn a_data_js_gives_each_change_with_its_commit_and_command() {
    let sandbox = one_bench("parse");
    let series = &report(&sandbox, &["data.js"])["series"][0];
    assert_eq!((&series["benchmark"], &series["unit"]), (&json!("parse"), &json!("ns/iter")));
    assert_eq!(series["points"][1], json!({ "commit": hash(1), "value": 101.0 }));
    let change = &series["changes"][0];
    assert_eq!((&change["commit"], &change["verdict"]), (&json!(hash(4)), &json!("regression")));
    assert!((change["delta_rel"].as_f64().unwrap() - 0.3).abs() < 1e-6);
    for form in ["table", "markdown", "html"] {
        let run = sandbox.iron(&["history", "data.js", "--report", form]).exits(0);
        run.reports("1 regression in 1 series").reports("iron bisect 444444444 555555555 -f parse");
    }
    sandbox.iron(&["history", "data.js"]).reports("▁▁▁▁████");
    let flipped = report(&sandbox, &["data.js", "--higher-is-better", "parse"]);
    assert_eq!(flipped["series"][0]["changes"][0]["verdict"], "improvement");
}

#[test]
fn the_tool_or_a_known_unit_gives_the_direction() {
    for (tool, unit, direction) in [
        ("pytest", "iter/sec", "higher"),
        ("jmh", "ops/s", "higher"),
        ("jmh", "us/op", "lower"),
        ("customBiggerIsBetter", "ms", "higher"),
        ("customSmallerIsBetter", "widgets", "lower"),
        ("a later tool", "widgets", "unknown"),
    ] {
        let benches =
            |value: f64| json!([{ "name": "a", "value": value.to_string(), "unit": unit }]);
        let sandbox = with_data_js(json!({ "suite": suite(tool, benches) }));
        assert_eq!(report(&sandbox, &["data.js"])["series"][0]["direction"], direction, "{tool}");
    }
}

#[test]
fn go_metrics_are_read_once_and_more_processors_are_a_new_machine() {
    let benches = |value: f64| {
        let extra = format!("10 times\n{} procs", if value < 110.0 { 4 } else { 2 });
        json!([
            { "name": "BenchmarkA", "value": value, "unit": "ns/op\t  8 B/op", "extra": extra },
            { "name": "BenchmarkA - ns/op", "value": value, "unit": "ns/op", "extra": extra },
            { "name": "BenchmarkA - B/op", "value": 8, "unit": "B/op", "extra": extra },
        ])
    };
    let sandbox = with_data_js(json!({ "Go": suite("go", benches), "Other": [] }));
    let found = report(&sandbox, &["data.js"]);
    let [time, bytes] = &found["series"].as_array().unwrap()[..] else { panic!("{found}") };
    assert_eq!((&time["benchmark"], &bytes["name"]), (&json!("BenchmarkA (Go)"), &json!("B/op")));
    assert_eq!(
        (&time["changes"], &time["context_changes"][0]["commit"]),
        (&json!([]), &json!(hash(4)))
    );
    sandbox.iron(&["history", "data.js"]).reports("at 555555555: procs 4 → 2");
}

#[test]
fn names_stay_text_in_the_page_the_terminal_and_the_command() {
    for name in ["<b>it's $(echo no) `x` | \"y\"", "-{a,b}", "two\x1b[2J\nlines"] {
        let sandbox = one_bench(name);
        let page = sandbox.iron(&["history", "data.js", "--report", "html"]).exits(0).stdout;
        assert!(!page.contains("<b>") && !page.contains("<i>") && !page.contains("NaN"));
        assert!(!sandbox.iron(&["history", "data.js"]).stdout.contains('\x1b'));
        let found = report(&sandbox, &["data.js"]);
        let command = found["series"][0]["changes"][0]["bisect"].as_str().unwrap();
        let script = format!("iron() {{ shift 3; printf %s \"$*\"; }}; {command}");
        let words = Run::of(sandbox.command("bash").args(["-c", &script])).exits(0).stdout;
        let glob = name.replace(['\x1b', '\n'], "*");
        assert!([format!("-f {glob}"), format!("--filter={glob}")].contains(&words), "{words}");
    }
}

#[test]
fn result_files_of_any_format_are_read_in_the_order_given() {
    let sandbox = Sandbox::new();
    let names = ["h", "g", "f", "e", "d", "c", "b", "a"];
    for (name, time) in names.iter().zip(STEP) {
        sandbox.write(name, format!("BenchmarkA 10 {time} ns/op\nBenchmarkB 10 5 ns/op\n"));
    }
    let found = report(&sandbox, &[&names[..], &["-f", "BenchmarkA"]].concat());
    let [series] = &found["series"].as_array().unwrap()[..] else { panic!("{found}") };
    assert_eq!(series["points"][4], json!({ "commit": null, "file": "d", "value": 130.0 }));
    assert_eq!(
        (&series["changes"][0]["point"], &series["changes"][0]["bisect"]),
        (&json!(4), &json!(null))
    );
    sandbox.iron(&["history", "h", "a"]).exits(0).reports("Too few points");
}

#[test]
fn the_baseline_is_followed_through_git_to_the_commits_that_it_measured() {
    let sandbox = Sandbox::repository(&[("code", "")]);
    sandbox.iron(&["history"]).exits(2).says("no commit up to HEAD has the baseline");
    let broken = sandbox.commit(&[(BASELINE, "<<<<<<< ours")]);
    let mut expected = Vec::new();
    for (at, time) in STEP.into_iter().enumerate() {
        let code = sandbox.commit(&[("code", &at.to_string())]);
        sandbox.write_runs(BASELINE, &[("parse", &[time])]);
        let mut baseline = sandbox.read_json(BASELINE);
        let was_squashed = at == 2;
        baseline["git_sha"] = json!(if was_squashed { hash(0) } else { code.clone() });
        let saved = sandbox.commit(&[(BASELINE, &baseline.to_string())]);
        let commit = if was_squashed { saved } else { code };
        let mut log = sandbox.command("git");
        log.args(["log", "-1", "--format=%cd", "--date=format-local:%FT%TZ", &commit]);
        let date = Run::of(log.env("TZ", "UTC")).stdout;
        expected.push(json!({ "commit": commit, "date": date.trim(), "value": time }));
    }
    let found = report(&sandbox, &[]);
    assert_eq!(found["series"][0]["points"], json!(expected));
    assert_eq!(found["series"][0]["changes"][0]["commit"], expected[4]["commit"]);
    assert_eq!(found["skipped"][0]["commit"], broken);
}

#[test]
fn bad_input_is_an_error_with_a_next_step() {
    let sandbox = one_bench("parse");
    sandbox.iron(&["history"]).exits(2).says("not a git repository").says("name result files");
    sandbox.iron(&["history", "data.js", "-f", "other"]).exits(2).says("the filter matches no");
    sandbox.iron(&["history", "absent"]).exits(2).says("cannot read absent");
    sandbox.write("cut.js", &sandbox.read("data.js")[..200]);
    sandbox.iron(&["history", "cut.js"]).exits(2).says("not a valid data.js").says("git show");
    sandbox.write("empty.js", "window.BENCHMARK_DATA = {\"entries\": {}};\n");
    sandbox.iron(&["history", "empty.js"]).exits(2).says("there is no figure in empty.js");
}

/// The fixture's project with one more commit for each time of Encode. Zero does not build, and one
/// does not run. The first of the commits that it returns is the fixture's own.
fn project_with_times(times: impl IntoIterator<Item = u32>) -> (Sandbox, Vec<String>) {
    let sandbox = project();
    let config = format!("build = \"sh build.sh\"\n{CONFIG}");
    let mut commits = vec![sandbox.commit(&[("iron.toml", &config), ("build.sh", "")])];
    for (at, time) in times.into_iter().enumerate() {
        commits.push(sandbox.commit(&[
            ("version", &format!("{at}\n")),
            ("times", &format!("Encode {time}\nDecode 1000\n")),
            ("build.sh", if time == 0 { "echo a secret; exit 1" } else { "" }),
            ("bench.sh", if time == 1 { "exit 1" } else { crate::fixture::HARNESS }),
        ]));
    }
    (sandbox, commits)
}

fn commits_in(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["commit"].as_str().unwrap()).collect()
}

#[test]
fn fifteen_measured_commits_of_one_per_cent_are_a_drift() {
    let (sandbox, commits) = project_with_times((1..=15).map(|at| 1000 + 10 * at));
    sandbox.write("version", "uncommitted work");
    let found = report(&sandbox, &["--measure", "HEAD~15..HEAD", "--points", "6", "--runs", "6"]);
    let series = &found["series"][0];
    assert_eq!(commits_in(&series["points"]), Vec::from_iter(commits.iter().step_by(3)));
    let [drift] = &series["changes"].as_array().unwrap()[..] else { panic!("{series}") };
    assert_eq!((&drift["kind"], &drift["verdict"]), (&json!("drift"), &json!("regression")));
    assert_eq!((&drift["since"], &drift["commit"]), (&json!(commits[0]), &json!(commits[15])));
    assert!((drift["delta_rel"].as_f64().unwrap() - 0.15).abs() < 0.01);
    assert_eq!(found["series"][1]["changes"], json!([]));
    assert_eq!(sandbox.read("version"), "uncommitted work");
}

#[test]
fn commits_that_do_not_build_or_run_are_skipped_and_listed() {
    let (sandbox, commits) = project_with_times([1, 1000, 0, 1200, 1200, 1, 0]);
    let found = report(&sandbox, &["--measure", "HEAD~7", "--runs", "6"]);
    assert_eq!(commits_in(&found["skipped"]), [7, 6, 1, 3].map(|at| &commits[at]));
    let series = &found["series"][0];
    assert_eq!(commits_in(&series["points"]), [0, 2, 4, 5].map(|at| &commits[at]));
    assert_eq!(commits_in(&series["changes"]), [&commits[4]]);
    assert_eq!(series["changes"][0]["since"], commits[2]);
    assert!(!found.to_string().contains("secret"));
    sandbox.iron(&["history", "--measure", "HEAD~1"]).exits(2).says("every commit was skipped");
}

#[test]
fn a_range_that_starts_on_a_merged_branch_holds_only_its_descendants() {
    let (sandbox, _) = project_with_times([]);
    sandbox.branch_with_encode(1200);
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.commit(&[("other", "")]);
    sandbox.git(&["merge", "-q", "--no-edit", "work"]);
    let found = report(&sandbox, &["--measure", "work..main", "--runs", "3"]);
    let ends = sandbox.git(&["rev-parse", "work", "main"]);
    assert_eq!(commits_in(&found["series"][0]["points"]), Vec::from_iter(ends.lines()));
}

#[test]
fn a_bad_range_is_refused_before_anything_is_built() {
    let (sandbox, _) = project_with_times([1000]);
    for (range, words) in [
        ("HEAD..HEAD~1", "not an ancestor"),
        ("HEAD", "the same commit"),
        ("HEAD~1...HEAD", "two dots"),
        ("absent..HEAD", "absent is not a branch, tag or commit"),
    ] {
        sandbox.iron(&["history", "--measure", range]).exits(2).says(words);
    }
    sandbox.iron(&["history", "--measure", "HEAD~1", "--points", "1"]).exits(2);
    sandbox.iron(&["history", "--points", "3"]).exits(2).says("--measure");
}

#[test]
fn a_step_that_noise_blurs_is_given_as_a_range_and_each_point_has_its_date() {
    let run = |at: usize| {
        let level = match at {
            ..18 => 100.0,
            18..22 => 105.0,
            _ => 110.0,
        };
        let (id, value) = (format!("{at:02x}").repeat(20), level + (at * 7 % 5) as f64 - 2.0);
        let benches = [json!({ "name": "parse", "value": value, "unit": "ns" })];
        json!({ "commit": { "id": id }, "date": 1_772_323_200_000 + at * 86_400_000, "benches": benches })
    };
    let sandbox = with_data_js(json!({ "suite": Vec::from_iter((0..40).map(run)) }));
    let series = &report(&sandbox, &["data.js"])["series"][0];
    let [change] = &series["changes"].as_array().unwrap()[..] else { panic!("{series}") };
    assert_eq!(series["points"][1]["date"], "2026-03-02T00:00:00Z");
    assert_eq!(
        change["date"],
        series["points"][change["point"].as_u64().unwrap() as usize]["date"]
    );

    let range = &change["range"];
    let points = range["up_to_point"].as_u64().unwrap() - range["after_point"].as_u64().unwrap();
    let [good, bad] = ["after", "up_to"].map(|end| &range[end].as_str().unwrap()[..9]);
    assert!(points > 1, "{change}");
    for form in ["table", "markdown", "html"] {
        (sandbox.iron(&["history", "data.js", "--report", form]).exits(0))
            .reports(&format!("in one of the {points} points after {good}, up to {bad}"))
            .reports(&format!("iron bisect {good} {bad}"));
    }
}

#[test]
fn an_ignored_param_joins_the_series_that_it_splits() {
    let sandbox = Sandbox::new();
    let files = STEP.map(|value| format!("{value}.csv"));
    for (file, value) in files.iter().zip(STEP) {
        let threads = if value < 120.0 { 8 } else { 4 };
        sandbox.write(file, format!("name,threads,value,unit\nparse,{threads},{value},ms\n"));
    }
    let files = files.each_ref().map(String::as_str);
    assert_eq!(report(&sandbox, &files)["series"].as_array().unwrap().len(), 2);
    let joined = report(&sandbox, &[&files[..], &["--ignore-param=threads"]].concat());
    let [series] = &joined["series"].as_array().unwrap()[..] else { panic!("{joined}") };
    assert_eq!(
        (&series["benchmark"], &series["changes"][0]["point"]),
        (&json!("parse"), &json!(4))
    );
    sandbox.iron(&["history", files[0], "--ignore-param=thread"]).reports("no row has the param");
}
