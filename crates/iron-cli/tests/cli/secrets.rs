//! No secret reaches a report or a file, and rows still match without it.

use crate::sandbox::{BASELINE, Run, Sandbox};

const FORMS: [&str; 5] = ["table", "json", "markdown", "html", "junit"];

#[track_caller]
fn assert_clean(text: &str) {
    assert!(text.contains("redacted-") && !text.contains("swordfis"), "{text}");
}

/// Two rows that differ only in a password.
fn table(milliseconds: u32) -> String {
    let row = |password| format!("query,{milliseconds},ms,pg://app:{password}@db/x\n");
    ["name,value,unit,database\n", &row("swordfish"), &row("swordfisk")].concat()
}

#[test]
fn a_converted_file_has_none_and_still_matches_each_row_of_the_next_run() {
    let sandbox = Sandbox::new();
    sandbox.write("old.csv", table(10));
    sandbox.write("new.csv", table(20));
    sandbox.iron(&["snap", "--from", "old.csv", "-o", "old.json", "--note=PW=swordfish"]).exits(0);
    assert_clean(&sandbox.read("old.json"));
    let diff = |form| sandbox.iron(&["diff", "old.json", "new.csv", "--report", form]).exits(0);
    FORMS.iter().for_each(|form| assert_clean(&diff(form).stdout));
    diff("table").reports("Fail: 2 regressions");

    sandbox.iron(&["snap", "--from", "old.json", "old.csv", "-o", "both.json"]).exits(0);
    assert_eq!(sandbox.read_json("both.json")["results"].as_array().unwrap().len(), 2);
    let history = sandbox.iron(&["history", "old.json", "new.csv", "--report=json"]).exits(0);
    assert_eq!(history.json()["series"].as_array().unwrap().len(), 2);
}

#[test]
fn the_reports_of_single_files_and_the_catalog_have_none() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", table(10));
    sandbox.write("b.csv", table(20));
    for form in &FORMS[..4] {
        for command in [&["show", "a.csv"][..], &["compare", "a.csv", "b.csv"]] {
            assert_clean(&sandbox.iron(&[command, &["--report", form]].concat()).exits(0).stdout);
        }
    }
    sandbox.iron(&["catalog", "add", "a.csv", "--workload", "api_key=swordfish"]).exits(0);
    assert_clean(&Run::of(sandbox.command("grep").args(["-r", "", "catalog/reports"])).stdout);
}

#[test]
fn the_commands_of_ab_have_none_in_a_report_an_error_or_the_saved_pairs() {
    let sandbox = Sandbox::new();
    let ab = |commands: [&str; 2], flags: &[&str]| {
        let args = [&["ab", "--runs=3"], &commands[..], flags].concat();
        Run::of(sandbox.iron_command(&args).env("DEPLOY_TOKEN", "swordfisk"))
    };
    let commands = ["licence=swordfish cat answer", ": swordfisk; cat answer"];
    sandbox.write("answer", "k=swordfish\n");
    for form in &FORMS[..4] {
        assert_clean(&ab(commands, &["--report", form]).exits(0).stdout);
    }
    let check = "--check=api_key=k=(.*)";
    ab(commands, &[check, "--save=runs"]).exits(0);
    assert_clean(&Run::of(sandbox.command("grep").args(["-r", "", "runs"])).stdout);
    let resumed = ["ab", commands[0], commands[1], check, "--resume=runs", "--runs=4"];
    let resumed = Run::of(sandbox.iron_command(&resumed).env("DEPLOY_TOKEN", "swordfisk"));
    assert!(!resumed.exits(0).stdout.contains("failed"));

    for form in ["markdown", "junit"] {
        let run = sandbox.iron(&["diff", "pg://a:swordfish@db", "b", "--report", form]);
        [run.stdout, run.stderr].iter().for_each(|text| assert_clean(text));
    }
}

#[test]
fn a_baseline_has_none_of_the_flags_or_params_and_is_still_compared() {
    let config = "[[bench]]\nname = 'query'\ncommand = 'echo ops 7 {db_pass}'\n\
                  params.db_pass = ['swordfish', 'swordfisk']\n\
                  metrics.ops = { regex = 'ops (\\d+)', kind = 'count', better = 'lower' }\n";
    let sandbox = Sandbox::repository(&[("iron.toml", config), ("Makefile", "all:"), ("a.c", "")]);
    let iron = |args: &[&str], licence: &str| {
        let flags = format!("-O2 -DLICENCE={licence}");
        Run::of(sandbox.iron_command(args).env("CFLAGS", flags)).exits(0)
    };
    iron(&["snap", "--baseline", "--runs=2"], "swordfish");
    assert_clean(&sandbox.read(BASELINE));
    assert!(!sandbox.read("baselines/README.md").contains("swordfis"));

    let diff =
        |licence| iron(&["diff", BASELINE, "--runs=2", "--allow-dirty", "--report=json"], licence);
    let (same, other) = (diff("swordfish").json(), diff("swordfisk").json());
    let counts = same["metrics"].as_array().unwrap().iter().filter(|row| row["name"] == "ops");
    assert_eq!(Vec::from_iter(counts.map(|row| &row["verdict"])), ["no_change"; 2]);
    assert!(same["context_differences"]["compiler_flags"].is_null(), "{same}");
    assert_clean(&other["context_differences"]["compiler_flags"].to_string());
}

#[test]
fn a_metrics_name_and_a_mistyped_argument_have_none() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "name,metric,value\nload,wait{url:https://app:swordfish@db/x},1\n");
    sandbox.iron(&["snap", "--from", "a.csv", "-o", "a.json"]).exits(0);
    assert_clean(&sandbox.read("a.json"));
    assert_clean(&sandbox.iron(&["bench", "--runs", "pg://app:swordfish@db"]).exits(2).stderr);
}

#[test]
fn a_row_is_picked_by_the_name_in_the_report_or_by_its_real_one() {
    let config =
        "[[bench]]\nname = 'query'\ncommand = 'true'\nparams.password = ['swordfish', 'x']";
    let sandbox = Sandbox::repository(&[("iron.toml", config)]);
    let filter = ["bench", "--no-diff", "--runs=1", "-f", "query password=redacted-b9f1"];
    sandbox.iron(&filter).exits(0).reports("1 benchmark,");

    sandbox.write("old.csv", table(10));
    sandbox.write("new.csv", table(20));
    let accepted = "query database=pg://app:swordfish@db/x";
    sandbox
        .iron(&["diff", "old.csv", "new.csv", "--accept", accepted])
        .reports("Fail: 1 regression");
}
