//! A branch does not judge itself, and what is measured is what is committed.

use crate::fixture::{CONFIG, HARNESS, project, project_with_baseline};
use crate::sandbox::{Sandbox, eventually};

const STRICT: [&str; 2] = ["bench", "--strict"];

fn accept(sandbox: &Sandbox, glob: &str) {
    sandbox.git(&[
        "commit",
        "-q",
        "--allow-empty",
        "-m",
        "Why",
        "-m",
        &format!("Iron-Accept: {glob}"),
    ]);
}

#[test]
fn a_loosened_rule_is_named_and_holds_until_a_commit_accepts_the_change() {
    for (keys, name) in [
        ("tolerance = '200%'", "tolerance"),
        ("higher_is_better = 'ns/op'", "higher_is_better"),
        ("baseline_ref = 'work'", "baseline_ref"),
        ("baseline_ref = 'HEAD~1'", "baseline_ref"),
    ] {
        for (sandbox, flags) in [(project(), &[][..]), (project_with_baseline(), &["--no-confirm"])]
        {
            let gate = || sandbox.iron(&[&STRICT, flags].concat());
            sandbox.branch_with_encode(1500);
            sandbox.commit(&[("iron.toml", &format!("{keys}\n{CONFIG}"))]);
            sandbox.commit(&[]);
            gate().exits(1).reports(&format!("Iron-Accept: {name}"));
            if name != "baseline_ref" {
                accept(&sandbox, name);
                assert!(!gate().exits(0).stdout.contains("Iron-Accept"));
            }
        }
    }
}

#[test]
fn a_branch_may_tighten_a_rule_and_give_a_row_its_first_direction() {
    let sandbox = project();
    sandbox.branch_with_encode(1015);
    sandbox.iron(&STRICT).exits(0);
    sandbox.commit(&[("iron.toml", &format!("tolerance = '0.5%'\n{CONFIG}"))]);
    sandbox.iron(&STRICT).exits(1);

    let sandbox = project();
    sandbox.commit(&[("bench.sh", &HARNESS.replace("ns/op", "widgets"))]);
    sandbox.branch_with_encode(1500);
    sandbox.commit(&[("iron.toml", &format!("lower_is_better = 'widgets'\n{CONFIG}"))]);
    sandbox.iron(&STRICT).exits(1).reports("regression");
}

#[test]
fn the_bases_tolerance_also_holds_for_a_strict_diff_of_two_files() {
    let sandbox = project();
    sandbox.branch_with_encode(1000);
    sandbox.commit(&[("iron.toml", &format!("tolerance = '200%'\n{CONFIG}"))]);
    sandbox.write("../old.json", r#"{"ttft_ms": 10}"#);
    sandbox.write("../new.json", r#"{"ttft_ms": 20}"#);
    sandbox.iron(&["diff", "../old.json", "../new.json", "--strict"]).exits(1).says("base's rule");
}

#[test]
fn a_dropped_check_still_catches_a_wrong_answer() {
    let keys = "[[bench]]\nname = 'b'\ncommand = 'cat answer'\nmax_runs = 2\n";
    let checked = format!("{keys}checks.sum = {{ regex = '.+' }}");
    let sandbox = Sandbox::repository(&[("iron.toml", &checked), ("answer", "42")]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("iron.toml", keys), ("answer", "41")]);
    accept(&sandbox, "iron.toml");
    sandbox.iron(&STRICT).exits(1).reports("Iron-Accept: sum");
}

#[test]
fn the_base_runs_its_own_command_and_its_own_files() {
    let sandbox = project();
    let config = |slowdown: u32| {
        let script = sandbox.path("bench.sh");
        CONFIG.replace("sh bench.sh", &format!("env SLOWDOWN={slowdown} sh {}", script.display()))
    };
    sandbox.commit(&[("iron.toml", &config(100))]);
    sandbox.branch_with_encode(1000);
    sandbox.commit(&[("iron.toml", &config(150))]);
    sandbox.iron(&STRICT).exits(1).reports("+50.00%");
    sandbox.commit(&[("iron.toml", &config(100)), ("bench.sh", &HARNESS.replace("/ 100", "/ 50"))]);
    sandbox.iron(&STRICT).exits(1).reports("+100.00%");
}

#[test]
fn files_that_only_the_working_tree_has_are_named() {
    let sandbox = project();
    sandbox.commit(&[(".gitignore", ".env\n__pycache__\n")]);
    sandbox.branch_with_encode(1000);
    assert!(!sandbox.iron(&STRICT).stdout.contains("only the working tree"));
    for file in ["fast_path.sh", ".env", "__pycache__/a.pyc"] {
        sandbox.write(file, "x");
    }
    sandbox.iron(&STRICT).reports("which no commit has: fast_path.sh, .env;");
}

#[test]
fn an_edit_or_a_switch_of_branch_during_the_gate_is_an_error() {
    for (meddling, cause) in [
        ("git switch -q main", "HEAD moved"),
        ("git switch -q main; git switch -q work", "something wrote to"),
        ("echo Encode 1000 > times", "something wrote to times"),
    ] {
        let sandbox = project();
        sandbox.branch_with_encode(1500);
        let script = format!("{HARNESS}\nif mkdir $HOME/once 2> /dev/null; then {meddling}; fi");
        sandbox.commit(&[("bench.sh", &script)]);
        sandbox.iron(&STRICT).exits(2).says(cause);
    }
}

#[test]
fn a_second_iron_waits_for_the_first() {
    let sandbox = project();
    let stall = "touch $HOME/started; until [ -e $HOME/go ]; do sleep 0.02; done";
    sandbox.commit(&[("bench.sh", &format!("{stall}\n{HARNESS}"))]);
    let start = |log: &str| {
        let log = std::fs::File::create(sandbox.home(log)).unwrap();
        sandbox.iron_command(&["snap"]).stderr(log).spawn().unwrap()
    };
    let mut first = start("first");
    eventually("the first iron measures", || sandbox.home("started").exists());
    let mut second = start("second");
    eventually("the second waits", || sandbox.read(sandbox.home("second")).contains("waiting for"));
    sandbox.write(sandbox.home("go"), "");
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
}
