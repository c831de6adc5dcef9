use std::fs;

use serde_json::json;

use crate::fixture::{project, project_with_baseline};
use crate::sandbox::{BASELINE, Run, Sandbox};

#[test]
fn snapshots_ignore_themselves_and_never_replace_each_other() {
    let sandbox = project();
    sandbox.iron(&["bench", "--no-diff", "--json", "../run.json"]).exits(0);
    sandbox.commit(&[("later", "")]);
    for _ in 0..2 {
        sandbox
            .iron(&["snap", "--from", "../run.json", "--note", "before"])
            .exits(0)
            .says("saved .iron-snapshots/");
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    let files =
        fs::read_dir(sandbox.path(".iron-snapshots")).unwrap().map(|file| file.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension().is_some()).collect();
    assert_eq!(files.len(), 2);
    let (measured, saved) = (sandbox.read_json("../run.json"), sandbox.read_json(&files[0]));
    assert_eq!(saved["note"], "before");
    assert_eq!(
        (&saved["git_sha"], &saved["timestamp"]),
        (&measured["git_sha"], &measured["timestamp"])
    );
}

#[test]
fn an_import_invents_nothing_and_goes_to_the_chip_that_it_names() {
    let sandbox = project();
    sandbox.write("plain.txt", "BenchmarkSort 10 5 ns/op\n");
    sandbox.iron(&["snap", "--from", "plain.txt", "--baseline"]).exits(0);
    let saved = sandbox.read_json(BASELINE);
    assert_eq!(
        (&saved["device"], &saved["timestamp"], saved.get("git_sha")),
        (&json!(null), &json!(null), None)
    );
    sandbox.write("other.txt", "cpu: Apple M5 Max\nBenchmarkSort 10 5 ns/op\n");
    sandbox
        .iron(&["snap", "--from", "other.txt", "--baseline"])
        .exits(0)
        .says("baselines/apple-m5-max.json");
}

#[test]
fn replacing_a_baseline_shows_the_diff_and_refreshes_only_its_part_of_the_readme() {
    let sandbox = project_with_baseline();
    let readme = format!("Ours.\n\n{}\nAlso ours.\n", sandbox.read("baselines/README.md"));
    sandbox.commit(&[
        ("baselines/README.md", &readme),
        ("times", "Encode 500\nDecode 1000\nSort 1\n"),
    ]);
    sandbox
        .iron(&["snap", "--baseline"])
        .exits(0)
        .reports("-50.00% ↓ improvement")
        .says("commit baselines/");
    let readme = sandbox.read("baselines/README.md");
    assert!(readme.starts_with("Ours.\n") && readme.ends_with("\nAlso ours.\n"), "{readme}");
    assert!(readme.contains("3 benchmarks") && !readme.contains("2 benchmarks"), "{readme}");
}

#[test]
fn a_filtered_dirty_or_failed_measurement_needs_force() {
    let sandbox = project_with_baseline();
    let before = sandbox.read(BASELINE);
    let refused = |args: &[&str], reason| {
        sandbox
            .iron(&[&["snap"], args].concat())
            .exits(2)
            .says(reason)
            .says("--force")
            .says("saved .iron-snapshots/");
        assert_eq!(sandbox.read(BASELINE), before);
    };
    refused(&["--baseline", "-f", "*Encode"], "only part of the suite");
    refused(&["-o", BASELINE, "-f", "*Encode"], "only part of the suite");
    sandbox.write("bench.sh", "exit 1");
    refused(&["--baseline", "--allow-dirty"], "uncommitted changes");
    sandbox.commit(&[]);
    refused(&["--baseline"], "codec failed");
    sandbox.iron(&["snap", "--baseline", "--force"]).exits(1);
    assert_eq!(sandbox.read_json(BASELINE)["results"][0]["failure"], "exit");
}

#[test]
fn calibration_narrows_the_band_and_a_later_snap_keeps_the_floors() {
    let sandbox = project_with_baseline();
    let band = |sandbox: &Sandbox| {
        sandbox.iron(&["bench", "--report=json"]).row("BenchmarkEncode", "ns/op")["band"].clone()
    };
    assert_eq!(band(&sandbox), 0.05);
    sandbox
        .iron(&["calibrate", "--captures", "3"])
        .exits(0)
        .reports("noise floor smallest detectable");
    sandbox.commit(&[]);
    assert_eq!(band(&sandbox), 0.02);
    sandbox.commit(&[("times", "Encode 900\nDecode 1000\n")]);
    sandbox.iron(&["snap", "--baseline"]).exits(0);
    assert_eq!(sandbox.read_json(BASELINE)["results"][0]["metrics"]["ns/op"]["noise"], 0.0);
}

#[test]
fn snapshots_from_other_days_widen_the_band_if_they_are_of_one_code() {
    let sandbox = project();
    for (day, slowdown) in [("../mon.json", "100"), ("../tue.json", "110"), ("../wed.json", "95")] {
        Run::of(sandbox.iron_command(&["snap", "-o", day]).env("SLOWDOWN", slowdown)).exits(0);
    }
    let run = sandbox.iron(&[
        "calibrate",
        "--report=json",
        "--from",
        "../mon.json",
        "../tue.json",
        "../wed.json",
    ]);
    let floor = run.exits(0).json()["floors"][0]["noise"].clone();
    assert!(floor.as_f64().unwrap() > 0.15, "{floor}");
    assert_eq!(sandbox.read_json(BASELINE)["results"][0]["metrics"]["ns/op"]["noise"], floor);

    sandbox.branch_with_encode(2000);
    sandbox.iron(&["snap", "-o", "../thu.json"]).exits(0);
    sandbox
        .iron(&["calibrate", "--from", "../mon.json", "../thu.json"])
        .exits(2)
        .says("different code");
    sandbox.iron(&["calibrate", "--from", "../mon.json"]).exits(2).says("two or more");
}

#[test]
fn an_import_is_refused_where_it_would_lose_or_hide_something() {
    let sandbox = project();
    sandbox.iron(&["keygen", "-o", "../key"]).exits(0);
    sandbox.iron(&["snap", "-o", "../old.json", "--key", "../key"]).exits(0);
    sandbox.branch_with_encode(2000);
    sandbox.iron(&["snap", "-o", "../new.json"]).exits(0);
    sandbox
        .iron(&["snap", "--baseline", "--from", "../new.json", "../old.json"])
        .exits(2)
        .says("different code");
    sandbox
        .iron(&["snap", "--from", "../new.json", "-o", "../new.json"])
        .exits(2)
        .says("would be lost");
    sandbox
        .iron(&["calibrate", "--from", "../new.json", "../new.json"])
        .exits(2)
        .says("given twice");
    sandbox.write("../old.json", sandbox.read("../old.json").replace("Encode", "Other"));
    sandbox.iron(&["snap", "--from", "../old.json"]).exits(2).says("remove its `signature`");
}

/// Starts an iron for each list of arguments, and only then waits for them.
fn at_once(sandbox: &Sandbox, commands: &[Vec<&str>]) {
    let start = |args: &Vec<&str>| sandbox.iron_command(args).spawn().unwrap();
    let children: Vec<_> = commands.iter().map(start).collect();
    children.into_iter().for_each(|child| _ = crate::sandbox::Run::wait(child).exits(0));
}

#[test]
fn snapshots_taken_at_once_are_all_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("go.txt", "BenchmarkA 1 5 ns/op\n");
    let notes = ["a", "b", "c", "d", "e", "f", "g", "h"];
    at_once(&sandbox, &notes.map(|note| vec!["snap", "--from", "go.txt", "--note", note]));
    let files = std::fs::read_dir(sandbox.path(".iron-snapshots")).unwrap().flatten();
    let mut kept: Vec<String> = files
        .filter(|file| file.file_name() != ".gitignore")
        .map(|file| sandbox.read_json(file.path())["note"].as_str().unwrap().to_owned())
        .collect();
    kept.sort();
    assert_eq!(kept, notes);
}

#[test]
fn baselines_written_at_once_are_all_in_the_readme() {
    let sandbox = Sandbox::new();
    let chips = ["chip-a", "chip-b", "chip-c", "chip-d", "chip-e", "chip-f"];
    for chip in chips {
        sandbox.write(chip, format!("cpu: {chip}\nBenchmarkA 1 5 ns/op\n"));
    }
    at_once(&sandbox, &chips.map(|chip| vec!["snap", "--from", chip, "--baseline"]));
    let readme = sandbox.read("baselines/README.md");
    assert!(chips.iter().all(|chip| readme.contains(chip)), "{readme}");
}

#[test]
fn with_no_git_program_a_branch_that_renews_its_baseline_is_judged_by_the_old_one() {
    let config = "[[bench]]\nname = 'a'\ncommand = '/bin/sh run'\ntimed = false\n\
                  metrics.size = { regex = '(\\d+)', kind = 'count', better = 'lower' }";
    let sandbox = Sandbox::repository(&[("iron.toml", config), ("run", "echo 10")]);
    let iron =
        |args: &[&str]| crate::sandbox::Run::of(sandbox.iron_command(args).env("PATH", "/none"));
    iron(&["snap", "--baseline"]).exits(0);
    sandbox.commit(&[]);
    sandbox.git(&["switch", "-qc", "change"]);
    sandbox.commit(&[("run", "echo 20")]);
    iron(&["snap", "--baseline", "--force"]).exits(0);
    iron(&["bench", "--strict"]).exits(2).says("uncommitted changes");
    sandbox.commit(&[]);
    iron(&["bench", "--strict"]).exits(1);
}
