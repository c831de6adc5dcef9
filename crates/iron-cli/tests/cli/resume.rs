//! `iron ab --save` and `--resume`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use crate::sandbox::{Run, Sandbox, eventually};

/// Its speed is its argument and the number of its run. The run that `stall` names never ends.
const KERNEL: &str = r#"#!/bin/sh
echo "$1" >> log
run=$(wc -l < log)
[ $run -ne "$(cat stall 2> /dev/null || echo 0)" ] || { touch stalled; exec sleep 600; }
echo "speed $(($1 + run)) ids 1 2 3"
"#;

const AB: [&str; 9] = [
    "ab",
    "./kernel 9000",
    "./kernel 8000",
    r"--metric=speed=speed (\d+)",
    "--percentiles=speed=50",
    "--higher-is-better=speed",
    "--check=ids=ids (.*)",
    "--warmup=0",
    "--report=json",
];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("kernel", KERNEL);
    fs::set_permissions(sandbox.path("kernel"), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox
}

fn ab(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.iron(&[&AB, flags].concat())
}

fn speeds(run: &Run) -> Vec<f64> {
    serde_json::from_value(run.row("command", "speed")["values"][1].take()).unwrap()
}

fn copy_frozen(folder: &str, sandbox: &Sandbox) {
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen").join(folder);
    for file in fs::read_dir(frozen).unwrap().map(Result::unwrap) {
        sandbox.write(Path::new("runs").join(file.file_name()), fs::read(file.path()).unwrap());
    }
}

#[test]
fn pairs_are_added_up_to_the_total_and_the_saved_files_agree() {
    let sandbox = sandbox();
    let first = ab(&sandbox, &["--runs=2", "--save=runs"]);
    let table = [&AB[..8], &["--runs=2", "--resume=runs"]].concat();
    sandbox.iron(&table).reports("--runs 14 --resume runs");
    let second = ab(&sandbox, &["--runs=14", "--resume=runs"]).exits(0);
    assert_eq!((speeds(&second).len(), sandbox.read("log").lines().count()), (14, 28));
    assert_eq!(speeds(&second)[..2], speeds(&first));
    assert_eq!(second.row("command", "speed")["verdict"], "regression");

    let saved = sandbox.iron(&["diff", "runs/a.json", "runs/b.json", "--report=json"]);
    let again =
        ab(&sandbox, &["--runs=14", "--resume=runs", "--save=runs"]).says("no pair was added");
    for run in [saved, again] {
        assert_eq!(run.row("command", "speed")["values"], second.row("command", "speed")["values"]);
        assert_eq!(run.row("command", "speed")["verdict"], "regression");
    }
    ab(&sandbox, &["--runs=5", "--resume=runs"]).exits(2).says("it has 14 pairs already");
    ab(&sandbox, &["--runs=1", "--save=runs"]).exits(2).says("--resume adds to them");
    assert_eq!(speeds(&ab(&sandbox, &["--runs=14", "--resume=runs"])), speeds(&second));
}

#[test]
fn a_kill_loses_only_the_pair_that_was_running() {
    for (stalled_run, whole_pairs) in [(8, 3), (2, 0)] {
        let sandbox = sandbox();
        sandbox.write("stall", stalled_run.to_string());
        let mut iron = sandbox
            .iron_command(&[&AB[..], &["--runs=5", "--save=runs"]].concat())
            .spawn()
            .unwrap();
        eventually("a run stalls", || sandbox.path("stalled").exists());
        ab(&sandbox, &["--resume=runs"]).exits(2).says("another iron is saving");
        iron.kill().unwrap();
        iron.wait().unwrap();
        assert_eq!(speeds(&ab(&sandbox, &["--runs=5", "--resume=runs"])).len(), 5);
        assert_eq!(sandbox.read("log").lines().count(), stalled_run + 2 * (5 - whole_pairs));
    }
}

#[test]
fn a_kill_between_the_two_files_loses_nothing() {
    let sandbox = sandbox();
    ab(&sandbox, &["--runs=2", "--save=runs"]);
    let older = sandbox.read("runs/b.json");
    let three = speeds(&ab(&sandbox, &["--runs=3", "--resume=runs"]));
    let newer = sandbox.read("runs/b.json");
    sandbox.write("runs/b.json", older);
    ab(&sandbox, &["--runs=4", "--resume=runs"]).exits(2).says("do not hold the same pairs");
    sandbox.write("runs/.b.next.json", newer);
    assert_eq!(speeds(&ab(&sandbox, &["--runs=4", "--resume=runs"]))[..3], three);
}

#[test]
fn an_answer_that_changes_before_a_resumption_fails() {
    let sandbox = Sandbox::new();
    let ab = |flags: &[&str]| {
        sandbox.iron(&[&["ab", "cat i?", "cat ./i?", "--check=all=.+"], flags].concat())
    };
    sandbox.write("in", "one");
    ab(&["--runs=1", "--save=runs"]).exits(0);
    sandbox.write("in", "two");
    ab(&["--runs=2", "--resume=runs"]).exits(1).reports("changed between runs: one, then two");
    ab(&["--runs=3", "--resume=runs"]).exits(1).says("because a saved run failed");
}

#[test]
fn anything_else_than_was_saved_is_refused_and_the_folder_is_left_alone() {
    let sandbox = sandbox();
    ab(&sandbox, &["--runs=1", "--save=runs"]);
    let saved = sandbox.read("runs/a.json");
    let args = [&AB[..], &["--resume=runs"]].concat();
    for (at, other, reason) in [
        (1, "./kernel 1", "another command as the baseline"),
        (2, "./kernel 1", "another command as the candidate"),
        (3, r"--metric=speed=(\d+)", "another --metric"),
        (6, "--check=ids=ids", "another --check"),
        (7, "--prepare=true", "another --prepare"),
        (7, "--save=elsewhere", "--save names another"),
        (9, "--resume=nowhere", "no comparison has been saved there"),
    ] {
        let mut args = args.clone();
        args[at] = other;
        sandbox.iron(&args).exits(2).says(reason);
    }
    Run::of(sandbox.iron_command(&args).env("IRON_DEVICE", "Other Chip"))
        .exits(2)
        .says("another machine");
    sandbox.write("kernel", format!("{KERNEL}# rebuilt\n"));
    sandbox.iron(&args).exits(2).says("has changed since");
    sandbox.write("runs/resume.json", r#"{"version": 2}"#);
    sandbox.iron(&args).exits(2).says("a later release wrote it");
    assert_eq!((sandbox.read("runs/a.json"), sandbox.read("log").lines().count()), (saved, 2));
}

#[test]
fn other_data_libraries_or_variables_are_refused() {
    for file in ["model.bin", "weights/0.bin", "inner.sh", "deep.txt", "libplugin.so"] {
        let sandbox = Sandbox::new();
        for (name, text) in [("outer.sh", ". ./inner.sh"), ("inner.sh", "cat deep.txt")] {
            sandbox.write(name, text);
        }
        for data in ["model.bin", "weights/0.bin", "deep.txt", "libplugin.so"] {
            sandbox.write(data, "1");
        }
        fs::copy("/bin/sh", sandbox.path("sh")).unwrap();
        let ab = |flags: [&str; 2]| {
            let commands = ["ab", "true", "./sh outer.sh --model=model.bin weights"];
            sandbox.iron_command(&[&commands[..], &flags].concat())
        };
        Run::of(&mut ab(["--runs=1", "--save=runs"])).exits(0);
        let resume = ["--runs=2", "--resume=runs"];
        Run::of(ab(resume).env("OMP_NUM_THREADS", "1")).exits(2).says("variables: OMP_NUM_THREADS");
        Run::of(ab(resume).env("SHLVL", "9")).exits(0);
        sandbox.write(file, "true");
        let name = file.split('/').next().unwrap();
        Run::of(&mut ab(["--runs=3", "--resume=runs"])).exits(2).says(&format!("since: {name}"));
    }
}

#[test]
fn a_folder_of_the_first_release_is_refused_with_the_reason() {
    let sandbox = sandbox();
    copy_frozen("v0.1/few-pairs", &sandbox);
    ab(&sandbox, &["--resume=runs"]).exits(2).says("saved by an earlier release");
}

#[test]
fn the_frozen_folder_is_resumed() {
    let sandbox = sandbox();
    copy_frozen("resume-1", &sandbox);
    ab(&sandbox, &["--resume=runs"]).exits(2).says("another machine");

    // Only what names the machine is replaced, with what a new comparison records.
    ab(&sandbox, &["--runs=1", "--save=here"]);
    for (name, place) in
        [("a.json", "/context"), ("b.json", "/context"), ("resume.json", "/digests")]
    {
        let [mut old, new] =
            ["runs", "here"].map(|folder| sandbox.read_json(format!("{folder}/{name}")));
        let facts = old.pointer_mut(place).unwrap().as_object_mut().unwrap();
        for key in ["hardware_fingerprint", "driver_version", "usable_cores", "machine"] {
            facts.remove(key);
            facts.extend(
                new.pointer(place).unwrap().get(key).map(|fact| (key.into(), fact.clone())),
            );
        }
        sandbox.write(format!("runs/{name}"), old.to_string());
    }
    let saved = sandbox.read_json("runs/b.json")["results"][0].take();
    let resumed = speeds(&ab(&sandbox, &["--runs=5", "--resume=runs"]).exits(0));
    assert_eq!(
        json!(Vec::from_iter(resumed[..3].iter().map(|run| [run]))),
        saved["metrics"]["speed"]["runs"]
    );
    assert_eq!(sandbox.read_json("runs/b.json")["results"][0]["pairing"]["sitting"], 2);
}

#[test]
fn a_script_behind_a_wrapper_must_be_the_same_but_not_one_that_a_run_writes() {
    for (command, script) in [
        ("env A=1 sh k.sh out.sh", "k.sh"),
        ("nice sh k out.sh", "k"),
        ("sh -c 'true; sh k.sh out.sh'", "k.sh"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(script, "echo : >> $1");
        sandbox.write("out.sh", "");
        let ab = |flags: [&str; 2]| sandbox.iron(&[&["ab", "true", command][..], &flags].concat());
        ab(["--runs=1", "--save=runs"]).exits(0);
        ab(["--runs=2", "--resume=runs"]).exits(0);
        sandbox.write(script, "true");
        ab(["--runs=3", "--resume=runs"]).exits(2).says("has changed since");
    }
}
