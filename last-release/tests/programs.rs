//! Runs the programs in `src/bin`, which are those of the last release's manual, word for word.
//! They change only at a release, or with an upgrade step in the changelog.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use iron_envelope::signature::{PrivateKey, sign};
use iron_envelope::{Benchmark, Envelope, Metric};
use iron_report::{Format, View};
use tempfile::TempDir;

/// A count, so that the verdict does not depend on the machine's load.
const CONFIG: &str = r#"
[[bench]]
name = "decode"
command = "cat work"
timed = false
metrics.steps = { regex = '(\d+) steps', kind = "count", better = "lower" }
"#;

/// Runs a script in an empty repository, and gives its exit code and output. `$0` is `program`.
fn run(program: &str, script: &str) -> (Option<i32>, String) {
    let [folder, scratch] = [(); 2].map(|()| TempDir::new().unwrap());
    fs::write(folder.path().join("iron.toml"), CONFIG).unwrap();
    let start = "set -e; git init -q -b main
        commit() { git add -A; git -c user.name=Test -c user.email=test@example.com commit -qm x; }";
    let output = Command::new("sh")
        .args(["-c", &format!("{start}\n{script}"), program])
        .current_dir(&folder)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .envs([("HOME", scratch.path()), ("TMPDIR", scratch.path())])
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn snapshot(milliseconds: f64) -> Envelope {
    let time = Metric::from_value("time", milliseconds).with_unit("ms");
    Envelope::new(vec![Benchmark::new("sort").with_metric(time)])
}

#[test]
fn a_repository_is_gated() {
    for (steps, code, decision) in [(100, 0, "Pass"), (150, 1, "Fail")] {
        let script = format!(
            "echo 100 steps > work; commit; git switch -qc change
             echo {steps} steps now > work; commit; \"$0\""
        );
        let (found, output) = run(env!("CARGO_BIN_EXE_gate_branch"), &script);
        assert!(found == Some(code) && output.starts_with(decision), "{output}");
    }
}

#[test]
fn two_files_are_compared() {
    let script =
        "echo BenchmarkSort 9 100 ns/op > a; echo BenchmarkSort 9 200 ns/op > b; \"$0\" a b";
    let (code, output) = run(env!("CARGO_BIN_EXE_compare_files"), script);
    assert_eq!((code, &*output), (Some(0), "BenchmarkSort ns/op: Some(100.0) → Some(200.0)\n"));
}

#[test]
fn the_baseline_is_found_at_the_merge_base() {
    let script = format!(
        "mkdir baselines; echo '{}' > baselines/chip-9.json; commit; git switch -qc change
         rm -r baselines; commit; \"$0\" 'Chip 9'",
        snapshot(1.0).to_json()
    );
    let (code, output) = run(env!("CARGO_BIN_EXE_find_baseline"), &script);
    assert!(code == Some(0) && output.starts_with("1 results in "), "{output}");
}

#[test]
fn a_closure_is_measured_live() {
    let (code, output) = run(env!("CARGO_BIN_EXE_own_measure"), "\"$0\"");
    assert!(code == Some(0) && output.starts_with("sort: "), "{output}");
}

#[test]
fn a_file_is_signed_and_a_comparison_is_rendered() {
    let key = PrivateKey::generate().unwrap();
    let signed = sign(&snapshot(1.0).to_json(), &key).unwrap();
    assert!(iron_envelope::signature::verify(&signed, &[key.public_key()]).unwrap().trusted);
    assert!(
        iron_ingest::signature::verify(signed.as_bytes(), &[key.public_key()]).unwrap().trusted
    );

    let comparison = iron_verdict::compare(&snapshot(1.0), &snapshot(2.0), &Default::default());
    for format in [Format::Table, Format::Json, Format::Markdown, Format::Html] {
        assert!(iron_report::comparison(&comparison, &View::new(format)).contains("regression"));
    }
}

/// The manual names these without an example, so they need only compile.
#[allow(unused)]
fn named_in_prose(request: iron_gate::Request<'_>, plan: iron_runner::Plan) {
    use iron_gate::{bisect, explain, history};
    let _ = (request.baseline, request.candidate, request.policy, plan.stop);
}
