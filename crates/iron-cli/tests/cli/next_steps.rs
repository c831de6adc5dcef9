//! What a report says to do next can be done as it is written.

use crate::fixture::project;
use crate::sandbox::Run;

const GATE: [&str; 4] = ["bench", "--against", "main", "--strict"];

/// The words of the step that has this purpose.
#[track_caller]
fn step(run: &Run, purpose: &str) -> Vec<String> {
    let line = run.stdout.lines().find_map(|line| line.trim().strip_prefix(purpose));
    let line = line.unwrap_or_else(|| panic!("no {purpose} in:\n{}", run.stdout));
    shell_words::split(line.split_once(": ").unwrap().1).unwrap()
}

#[test]
fn a_regression_is_explained_by_its_case_and_accepted_by_its_name() {
    let sandbox = project();
    sandbox.branch_with_encode(1200);
    let run = sandbox.iron(&GATE).exits(1);
    assert!(run.stdout.starts_with("Fail: 1 regression. BenchmarkEncode is 20% slower in ns/op."));
    assert_eq!(
        step(&run, "To find the function").join(" "),
        "iron explain -f codec --against main"
    );
    let bisect = step(&run, "To find the commit");
    sandbox
        .iron(&Vec::from_iter(bisect[1..].iter().map(String::as_str)))
        .exits(0)
        .reports("culprit");
    let accept = step(&run, "If it is intended");
    let accepted = GATE.into_iter().chain(accept.iter().map(String::as_str));
    sandbox.iron(&Vec::from_iter(accepted)).exits(0).reports("does not fail the gate");

    let commit = step(&run, "Or accept it in a commit");
    sandbox.git(&Vec::from_iter(commit[1..].iter().map(String::as_str)));
    let trailers = sandbox.git(&["log", "-1", "--format=%(trailers)"]);
    assert_eq!(trailers.trim(), "Iron-Accept: BenchmarkEncode");
}

#[test]
fn a_merged_report_still_knows_the_case_and_the_base() {
    let sandbox = project();
    sandbox.branch_with_encode(1200);
    let report = sandbox.iron(&[&GATE[..], &["--report=json"]].concat()).exits(1);
    let merged = sandbox.iron_with_stdin(&["merge", "-"], &report.stdout).exits(0);
    let expected =
        format!("iron explain -f codec --against {}", &sandbox.git(&["rev-parse", "main"])[..12]);
    assert_eq!(step(&merged, "To find the function").join(" "), expected);
}
