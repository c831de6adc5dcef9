//! What is measured of a process tree, and that none of it is left behind.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Child;

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox, eventually};

/// Leaves a child, and a grandchild in a session of its own that ignores SIGTERM.
const SPAWNER: &str = r#"
sleep 600 & echo $! >> "$HOME/pids"
setsid sh -c 'trap "" TERM; echo $$ >> "$HOME/pids"; touch "$HOME/up"; exec sleep 600' &
until [ -e "$HOME/up" ]; do sleep 0.01; done
"#;

fn spawner(then: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::with_bench(&format!("command = 'sh spawn.sh'\nruns = 1\n{keys}"));
    sandbox.write("spawn.sh", format!("{SPAWNER}{then}"));
    sandbox
}

fn survivors(sandbox: &Sandbox) -> usize {
    let pids = sandbox.read(sandbox.home("pids"));
    pids.lines().filter(|pid| Path::new("/proc").join(pid).exists()).count()
}

fn signal(sandbox: &Sandbox, child: &Child, name: &str) {
    Run::of(sandbox.command("sh").args(["-c", &format!("kill -s {name} {}", child.id())])).exits(0);
}

fn first(results: &Value, at: usize, name: &str) -> f64 {
    results[at]["metrics"][name]["runs"][0][0].as_f64().unwrap()
}

#[test]
fn a_wrapper_that_exits_early_leaves_nothing() {
    let sandbox = spawner("", "");
    sandbox.measure(0).0.reports("ended before processes that it started");
    assert_eq!(survivors(&sandbox), 0);
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    let sandbox = spawner("wait", "timeout = '1s'");
    assert_eq!(sandbox.measure(1).1[0]["failure"], "timeout");
    assert_eq!(survivors(&sandbox), 0);
}

#[test]
fn a_signal_ends_the_tree_and_keeps_the_finished_runs() {
    for name in ["INT", "TERM", "KILL"] {
        let sandbox = spawner("wait", "cleanup = 'touch cleaned'");
        let config = sandbox
            .read("iron.toml")
            .replace("[[bench]]", "[[bench]]\nname = 'done'\ncommand = 'true'\n[[bench]]");
        sandbox.write("iron.toml", config);
        let iron = sandbox.iron_command(&["bench", "--json", "out.json"]).spawn().unwrap();
        eventually("the tree is up", || sandbox.home("up").exists());
        signal(&sandbox, &iron, name);
        let run = Run::wait(iron);
        if name == "KILL" {
            eventually("the tree is gone", || survivors(&sandbox) == 0);
            continue;
        }
        run.exits(130).reports("it was interrupted");
        assert_eq!(survivors(&sandbox), 0);
        let saved = sandbox.read_json("out.json");
        assert_eq!(
            (&saved["partial"], saved["results"].as_array().unwrap().len()),
            (&json!(true), 1)
        );
        assert!(sandbox.path("cleaned").exists());
    }
}

#[test]
fn an_interrupted_ab_reports_its_whole_pairs() {
    let sandbox = Sandbox::new();
    sandbox.write("run.sh", "echo >> log; [ $(wc -l < log) -lt 8 ] || { touch stuck; sleep 600; }");
    let iron = sandbox
        .iron_command(&["ab", "sh run.sh a", "sh run.sh b", "--warmup=0", "--report=json"])
        .spawn()
        .unwrap();
    eventually("the fourth pair is stuck", || sandbox.path("stuck").exists());
    signal(&sandbox, &iron, "INT");
    assert_eq!(Run::wait(iron).exits(130).row("command", "wall_time")["run_counts"], json!([3, 3]));
}

#[test]
fn a_flood_or_a_read_of_stdin_cannot_hang_iron() {
    Sandbox::with_bench(
        "command = 'cat; head -c 200000000 /dev/zero; head -c 200000000 /dev/zero >&2'\nruns = 1",
    )
    .measure(0);
    let (run, _) = Sandbox::with_bench("command = 'yes'\nformat = 'go'").measure(1);
    run.reports("put out more than 64 MiB");
    assert_eq!(
        Sandbox::with_bench("command = 'yes'\ntimeout = '200ms'").measure(1).1[0]["failure"],
        "timeout"
    );
}

#[test]
fn peak_memory_is_each_commands_own() {
    let large = "command = 'sh -c \"dd if=/dev/zero of=/dev/null bs=100M count=1; true\"'";
    // iron itself grows by what it keeps of the second benchmark's output.
    let wordy = "[[bench]]\nname = 'wordy'\ncommand = 'head -c 40000000 /dev/zero'\nchecks.all = { sha256 = 'stdout' }";
    let (_, results) = Sandbox::with_bench(&format!(
        "runs = 1\n{large}\n{wordy}\nruns = 1\n[[bench]]\nname = 'small'\ncommand = 'true'"
    ))
    .measure(0);
    assert!(first(&results, 0, "max_rss") > 100e6);
    assert!(first(&results, 2, "max_rss") < 15e6, "{}", results[2]);
}

#[test]
fn bytes_are_counted_for_the_whole_tree_and_judged_only_on_request() {
    let keys = "command = 'dd if=/dev/zero bs=1000 count={n} status=none | cat > /dev/null'\nparams.n = [1000, 3000]\njudge = 'written_bytes'";
    let (_, results) = Sandbox::with_bench(keys).measure(0);
    let metrics = &results[0]["metrics"];
    assert_eq!(first(&results, 0, "written_bytes"), 2e6);
    assert_eq!(first(&results, 1, "read_bytes") - first(&results, 0, "read_bytes"), 4e6);
    assert_eq!(
        (&metrics["written_bytes"]["kind"], metrics["written_bytes"].get("info")),
        (&json!("count"), None)
    );
    for name in
        ["read_bytes", "disk_read_bytes", "disk_written_bytes", "page_faults", "context_switches"]
    {
        assert_eq!(metrics[name]["info"], true, "{name}");
    }
}

#[test]
fn a_cold_cache_is_read_from_the_disk_each_time() {
    // Temporary folders are often in memory, where nothing can be evicted.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let file = folder.path().join("weights");
    std::fs::write(
        &file,
        (0..1_000_000_u32)
            .flat_map(|n| n.wrapping_mul(2654435761).to_le_bytes())
            .collect::<Vec<_>>(),
    )
    .unwrap();
    let read = |state| {
        let keys =
            format!("command = 'cat {0}'\ncache = '{state}'\ncache_files = '{0}'", file.display());
        let sandbox = Sandbox::with_bench(&keys);
        let run = sandbox.iron(&["bench", "--json", "out.json"]);
        let saved = sandbox.read_json("out.json");
        assert_eq!(saved["context"]["cache"], state);
        (run, saved["results"][0]["metrics"]["disk_read_bytes"]["runs"][1][0].as_f64())
    };
    assert!(read("warm").1.unwrap() < 1e6);
    match read("cold") {
        (_, Some(bytes)) => assert!(bytes > 3e6, "{bytes}"),
        (run, None) => _ = run.exits(1).reports("`cache`"),
    }
}

#[test]
fn each_side_has_its_own_server_while_its_client_runs() {
    let config = r#"
[[bench]]
name = "api"
prepare = "rm -f $HOME/port"
serve = "echo $$ >> $HOME/pids; cp latency $HOME/next; mv $HOME/next $HOME/port; exec sleep 600"
ready = "test -f $HOME/port"
command = "echo BenchmarkGet 1 $(cat $HOME/port) ns/op"
format = "go"
"#;
    let sandbox = Sandbox::repository(&[("iron.toml", config), ("latency", "100")]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("latency", "200")]);
    let row = sandbox
        .iron(&["bench", "--against=main", "--runs=3", "--no-skip", "--report=json"])
        .row("BenchmarkGet", "ns/op");
    assert_eq!(row["values"], json!([[100.0, 100.0, 100.0], [200.0, 200.0, 200.0]]));
    assert_eq!((sandbox.read(sandbox.home("pids")).lines().count(), survivors(&sandbox)), (6, 0));

    let broken = Sandbox::with_bench(
        "command = 'true'\nserve = 'echo port in use; exit 1'\nready = 'false'",
    );
    broken.measure(1).0.reports("`serve` exited with status 1").says("port in use");
    let slow = Sandbox::with_bench(
        "command = 'true'\nserve = 'sleep 600'\nready = 'false'\ntimeout = '300ms'",
    );
    slow.measure(1).0.reports("`ready` did not succeed");
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_counts_instructions_once_and_exactly() {
    let sandbox =
        Sandbox::with_bench("command = 'seq {n}'\nparams.n = [1000, 90000]\nvalgrind = true");
    let [once, again] = [(); 2].map(|()| sandbox.measure(0).1);
    let counted = &once[0]["metrics"]["instructions"];
    assert_eq!((&counted["kind"], counted["runs"].as_array().unwrap().len()), (&json!("count"), 1));
    assert!(first(&once, 1, "instructions") > 2.0 * first(&once, 0, "instructions"));
    assert!(
        (first(&once, 1, "instructions") / first(&again, 1, "instructions") - 1.0).abs() < 1e-4
    );
}

#[test]
fn a_server_that_was_up_already_is_not_taken_for_this_sides() {
    let sandbox = Sandbox::with_bench(
        "command = 'true'\nready = 'true'\nserve = 'sleep 0.2; echo address in use; exit 1'",
    );
    sandbox.measure(1).0.says("address in use").reports("another server may have answered");
}
