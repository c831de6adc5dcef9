use std::fs;

use serde_json::{Value, json};

use crate::fixture::{CONFIG, project};
use crate::sandbox::{Run, Sandbox};

const AGAINST: [&str; 5] = ["bench", "--against", "main", "--strict", "--report=json"];

/// Lists the rows of `times`, or runs those that match a filter and logs them.
const LISTING: &str = r#"
if [ "$1" = --list ]; then sed 's/^/Benchmark/; s/ .*//' times; exit; fi
sed 's/^/Benchmark/' times | while read -r name time; do
    if echo "$name" | grep -Eq "$1"; then
        echo "$name" >> "$HOME/log"
        echo "$name 10 $time ns/op"
    fi
done
"#;

pub(crate) fn listing_project(times: &str) -> Sandbox {
    let config =
        CONFIG.replace("sh bench.sh\"", "sh bench.sh {filter}\"\nlist = \"sh bench.sh --list\"");
    Sandbox::repository(&[("iron.toml", &config), ("bench.sh", LISTING), ("times", times)])
}

#[test]
fn compares_with_the_merge_base_and_leaves_the_repository_alone() {
    let sandbox = project();
    sandbox.branch_with_encode(1200);
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.commit(&[("times", "Encode 9000\nDecode 9000\n")]);
    sandbox.git(&["switch", "-q", "work"]);
    let state = || {
        [&["status", "--porcelain", "--ignored"][..], &["show-ref"], &["worktree", "list"]]
            .map(|q| sandbox.git(q))
    };
    let before = state();
    let run = sandbox.iron(&AGAINST).exits(1);
    assert_eq!(run.row("BenchmarkEncode", "ns/op")["baseline"], 1000.0);
    assert_eq!(run.row("BenchmarkDecode", "ns/op")["verdict"], "no_change");
    assert_eq!(state(), before);
}

#[test]
fn each_side_builds_by_itself_and_the_base_only_once() {
    let sandbox = project();
    let config = r#"
build = 'cat version >> $HOME/builds; mkdir -p $CARGO_TARGET_DIR; cp times $CARGO_TARGET_DIR'
[[bench]]
name = "codec"
command = 'echo ${#PWD} $(env | wc -c) >> $HOME/sizes; sed "s/^/Benchmark/; s/ / 1 /; s/$/ ns\/op/" $CARGO_TARGET_DIR/times'
format = "go"
"#;
    sandbox.commit(&[("iron.toml", config)]);
    sandbox.branch_with_encode(1500);
    for _ in 0..2 {
        Run::of(
            sandbox
                .iron_command(&AGAINST)
                .arg("--no-skip")
                .env("CARGO_TARGET_DIR", sandbox.home("shared")),
        )
        .exits(1);
    }
    assert_eq!(sandbox.read(sandbox.home("builds")), "work\nbase\nwork\n");
    let sizes = sandbox.read(sandbox.home("sizes"));
    assert!(sizes.lines().all(|line| Some(line) == sizes.lines().next()), "{sizes}");
}

#[test]
fn a_search_path_into_the_working_tree_leads_the_base_to_its_own_code() {
    let sandbox = project();
    let config = CONFIG.replace("sh bench.sh", "cat $CODEPATH/result");
    sandbox.commit(&[("iron.toml", &config), ("lib/result", "BenchmarkSort 1 100 ns/op\n")]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("lib/result", "BenchmarkSort 1 200 ns/op\n")]);
    std::os::unix::fs::symlink(&sandbox.folder, sandbox.home("link")).unwrap();
    for path in [sandbox.path("lib"), sandbox.home("link/lib")] {
        Run::of(sandbox.iron_command(&AGAINST).env("CODEPATH", path)).exits(1);
    }
}

#[test]
fn a_base_that_does_not_build_or_run_is_an_error_until_it_gets_what_it_needs() {
    let sandbox = project();
    let config = CONFIG.replace("sh bench.sh", "cat weights && sh bench.sh");
    sandbox.commit(&[(".gitignore", "weights"), ("weights", ""), ("iron.toml", &config)]);
    sandbox.branch_with_encode(1000);
    let run = sandbox.iron(&AGAINST).exits(2).says("weights: No such file").says("`share`");
    assert_eq!(run.json()["gate"], "undecided");
    sandbox.iron_with_stdin(&["merge", "-", "--strict"], &run.stdout).exits(2).says("no pass");
    let config = format!("build = 'cat weights'\n{config}");
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.commit(&[("iron.toml", &config)]);
    sandbox.git(&["switch", "-qC", "work"]);
    sandbox.iron(&AGAINST[..3]).exits(2).says("cannot be measured: `cat weights` exited");
    sandbox.commit(&[("iron.toml", &format!("share = ['weights']\n{config}"))]);
    sandbox.iron(&AGAINST).exits(0).reports("iron.toml differs from the base's");
}

#[test]
fn what_the_base_lacks_is_new_and_what_the_branch_dropped_is_missing() {
    let sandbox = project();
    sandbox.commit(&[(
        "iron.toml",
        &format!("{CONFIG}[[bench]]\nname = 'dropped'\ncommand = 'true'"),
    )]);
    sandbox.git(&["switch", "-qc", "work"]);
    let config = format!("{CONFIG}[[bench]]\nname = 'added'\ncommand = 'sh added.sh'");
    sandbox.commit(&[("iron.toml", &config), ("added.sh", ""), ("times", "Encode 1000\nSort 5\n")]);
    let run = sandbox.iron(&AGAINST).exits(0);
    for (benchmark, name, verdict) in [
        ("added", "wall_time", "new"),
        ("BenchmarkSort", "ns/op", "new"),
        ("BenchmarkDecode", "ns/op", "missing"),
        ("dropped", "run", "missing"),
    ] {
        assert_eq!(run.row(benchmark, name)["verdict"], verdict);
    }
}

#[test]
fn the_same_code_is_a_noise_test() {
    let run = project()
        .iron(&["bench", "--against", "main", "--no-skip"])
        .exits(0)
        .reports("a noise test, not a pass");
    assert!(!run.stdout.contains("Pass"));
    Sandbox::with_bench("command = 'true'").iron(&AGAINST).exits(2).says("not a git repository");
}

#[test]
fn only_undecided_rows_of_a_harness_keep_running() {
    let sandbox = listing_project("Same 1000\nSlower 1000\nSlower.Too 1000\n");
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("times", "Same 1000\nSlower 1500\nSlower.Too 1000\nAdded 1\n")]);
    let run = sandbox.iron(&[&AGAINST[..], &["--warmup=0", "--no-skip"]].concat()).exits(1);
    let log = sandbox.take_log();
    let runs = |name: &str| log.iter().filter(|line| *line == name).count();
    assert_eq!(
        (runs("BenchmarkSame"), runs("BenchmarkSlower.Too"), runs("BenchmarkAdded")),
        (28, 28, 1)
    );
    assert_eq!(
        json!(runs("BenchmarkSlower") / 2),
        run.row("BenchmarkSlower", "ns/op")["run_counts"][0]
    );
    assert!(runs("BenchmarkSlower") <= 28);
}

#[test]
fn two_irons_at_once_share_the_cache() {
    let sandbox = project();
    sandbox.branch_with_encode(1500);
    let children = [(); 3].map(|()| sandbox.iron_command(&AGAINST).spawn().unwrap());
    for child in children {
        assert_eq!(Run::wait(child).exits(1).row("BenchmarkEncode", "ns/op")["baseline"], 1000.0);
    }
}

#[test]
fn a_checkout_that_was_cut_short_is_made_again() {
    let sandbox = project();
    sandbox.branch_with_encode(1500);
    sandbox.iron(&AGAINST).exits(1);
    for entry in fs::read_dir(sandbox.home(".cache/iron")).unwrap() {
        let folder = entry.unwrap().path();
        _ = fs::remove_file(folder.join("commit"));
        _ = fs::remove_file(folder.join("times"));
        _ = fs::write(folder.join(".git/index.lock"), "");
    }
    sandbox.iron(&AGAINST).exits(1);
}

#[test]
fn shards_cover_the_suite_once_and_merge_only_when_all_are_there() {
    let sandbox = listing_project("A 1000\nB 1000\nC 1000\nGone 1\n");
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("times", "A 1000\nB 1500\nC 1000\n")]);
    for index in [1, 2] {
        let flags = ["--shard", &format!("{index}/2"), "--json", &format!("../runs-{index}.json")]
            .map(String::from);
        let run = Run::of(sandbox.iron_command(&AGAINST).args(flags));
        sandbox.write(format!("../report-{index}.json"), run.exits(index - 1).stdout);
    }
    let merged =
        sandbox.iron(&["merge", "../report-2.json", "../report-1.json", "--strict"]).exits(1);
    merged.reports("Fail: 1 regression, 1 missing, 2 unchanged");
    // Two rows in this shard, and as much again for the other.
    assert_eq!(sandbox.read_json("../runs-1.json")["results"][0]["pairing"]["rows"], 4);
    sandbox.iron(&["merge", "../report-1.json"]).exits(2).says("shard 2/2 is missing");
    sandbox.iron(&["merge", "../runs-1.json"]).exits(2).says("iron snap --from");

    sandbox
        .iron(&["snap", "--from", "../runs-2.json", "--baseline"])
        .exits(2)
        .says("shard 1/2 is missing");
    sandbox
        .iron(&["snap", "--from", "../runs-1.json", "../runs-2.json", "-o", "../all.json"])
        .exits(0);
    let all = sandbox.read_json("../all.json");
    assert_eq!((all["results"].as_array().unwrap().len(), &all["shard"]), (3, &Value::Null));
    sandbox.iron(&["bench", "--shard", "9/9"]).exits(2).says("at most 3 shards");
}

#[test]
fn a_branch_that_mends_a_benchmark_can_accept_that_the_base_fails() {
    let sandbox = project();
    let harness = sandbox.read("bench.sh");
    sandbox.commit(&[("bench.sh", "exit 1")]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("bench.sh", &harness)]);
    sandbox.iron(&AGAINST[..3]).exits(2).says("--accept");
    sandbox.iron(&[&AGAINST[..3], &["--accept=codec"]].concat()).exits(0).reports("2 new");
}
