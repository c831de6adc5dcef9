//! The JSON, the headline and the exit code all follow from one decision.

use iron_gate::{Request, Settings, Source, Status};
use iron_runner::Config;
use iron_verdict::Decision;

use crate::fixture::project;
use crate::sandbox::{Run, Sandbox};

#[test]
fn every_form_of_a_decision_agrees() {
    let sandbox = Sandbox::new();
    for (old, new, decision, gate, headline, code) in [
        (r#"{"ttft_ms": 10}"#, r#"{"ttft_ms": 10}"#, "pass", "pass", "Pass", 0),
        (r#"{"ttft_ms": 10}"#, r#"{"ttft_ms": 20}"#, "fail", "fail", "Fail", 1),
        (r#"{"ttft_ms": 10, "wer": 1}"#, r#"{"wer": 1}"#, "undecided", "undecided", "Undecided", 0),
        (r#"{"size": 10}"#, r#"{"size": 99}"#, "nothing_judged", "undecided", "Nothing judged", 2),
    ] {
        sandbox.write("old.json", old);
        sandbox.write("new.json", new);
        let diff = ["diff", "old.json", "new.json", "--strict", "--report=json"];
        sandbox.iron(&diff[..4]).exits(code).reports(&format!("{headline}:"));
        let run = sandbox.iron(&diff).exits(code);
        assert_eq!(
            (&run.json()["decision"], &run.json()["gate"]),
            (&decision.into(), &gate.into())
        );
        sandbox.iron_with_stdin(&["merge", "-", "--strict"], &run.stdout).exits(code);
    }
}

#[test]
fn one_call_of_the_library_gates_a_branch_or_any_two_commits() {
    let sandbox = project();
    let quiet = sandbox.read("bench.sh").replace(r#"cat version >> "$HOME/log""#, "");
    sandbox.commit(&[("bench.sh", &quiet)]);
    sandbox.branch_with_encode(1500);
    let config = Config::find(&sandbox.folder).unwrap().unwrap();
    let settings = Settings::new(sandbox.home("cache"));
    let mut request = Request::new(&config, &settings);
    let ask = |request: &Request<'_>| {
        let outcome = iron_gate::run(request, &mut |_| {}).unwrap();
        (outcome.comparison.decision, outcome.status)
    };
    assert_eq!(ask(&request), (Decision::Fail, Status::Failure));
    request.policy.strict = false;
    (request.baseline, request.candidate) = (Source::Commit("main"), Source::Commit("work"));
    assert_eq!(ask(&request), (Decision::Fail, Status::Success));
    (request.baseline, request.candidate) = (request.candidate, request.baseline);
    assert_eq!(ask(&request), (Decision::Pass, Status::Success));
}

#[test]
fn a_forgotten_dev_branch_stays_the_base_with_a_warning() {
    let sandbox = project();
    sandbox.git(&["branch", "dev"]);
    sandbox.commit(&[("times", "Encode 500\nDecode 1000\n")]);
    sandbox.branch_with_encode(900);
    sandbox.iron(&["bench", "--strict"]).exits(0).reports("pass --baseline-ref main");
    let run = sandbox.iron(&["bench", "--strict", "--baseline-ref=main"]).exits(1);
    assert!(!run.stdout.contains("--baseline-ref"));
}

#[test]
fn rows_named_unlike_their_listing_keep_to_their_own_case() {
    let config = "[[bench]]\nname = 'h'\nformat = 'csv'\ncommand = 'sh h.sh {filter}'\n\
                  list = 'sleep 0.1; cut -d, -f1 rows'";
    let script =
        r#"echo name,value,unit; awk -F, -v only="$1" '$1 ~ only { print $2 "," $3 ",ms" }' rows"#;
    let rows = "sort,sort/large,100\nlarge,large/x,100\n";
    let sandbox = Sandbox::repository(&[("iron.toml", config), ("h.sh", script), ("rows", rows)]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("rows", &rows.replacen("100", "200", 1))]);
    let run = sandbox.iron(&["bench", "--strict", "--report=json"]).exits(1);
    let verdicts = ["sort/large", "large/x"].map(|name| run.row(name, "value")["verdict"].clone());
    assert_eq!(verdicts, ["regression", "no_change"]);
    assert!(!run.stdout.contains("runs gave this row"));
}

#[test]
fn the_cache_limit_is_read_and_checked() {
    let sandbox = project();
    sandbox.branch_with_encode(1000);
    let with_limit =
        |limit| Run::of(sandbox.iron_command(&["bench", "--strict"]).env("IRON_CACHE_GIB", limit));
    with_limit("lots").exits(2).says("IRON_CACHE_GIB is `lots`");
    with_limit("0").exits(0);
}

#[test]
fn the_largest_matrix_loads_in_little_memory() {
    let values: Vec<u32> = (0..10_000).collect();
    let keys = format!(
        "command = 'echo {{n}}'\nparams.n = {values:?}\nmetrics.x = {{ regex = '(\\w+)' }}"
    );
    let sandbox = Sandbox::with_bench(&keys);
    let script = r#"ulimit -d 400000; exec "$0" bench --no-diff -f 'b n=17'"#;
    Run::of(sandbox.command("sh").args(["-c", script, env!("CARGO_BIN_EXE_iron")]))
        .exits(0)
        .reports("1 benchmark");
}
