//! Go's long-lived worker.

use serde_json::Value;

use crate::sandbox::Sandbox;

const HEAD: &str = r#"package m
import ("flag"; "os"; "testing")
var sink, calls = flag.NArg(), 0
func init() {
	log, _ := os.OpenFile(os.Getenv("HOME")+"/log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	log.WriteString("start\n")
}
func work(b *testing.B) { for i := 0; i < b.N*1000; i++ { sink += i } }
func BenchmarkMany(b *testing.B) {
	for _, name := range []string{"a", "b", "c", "d", "e", "f", "g", "h"} { b.Run(name, work) }
}
"#;

/// It spares the listing, whose runs have one iteration.
const CRASH: &str = r#"if flag.Lookup("test.benchtime").Value.String() != "1x" { panic(1) }"#;

/// Gates a change to the benchmarks' work, and gives the report and how often the program started.
fn gate(more: &str, changed: &str, code: i32) -> (Value, usize) {
    let config = "[[bench]]\nname = 'm'\nharness = 'go'\nlayouts = 0\n";
    let files = [("go.mod", "module m\ngo 1.19\n"), ("iron.toml", config)];
    let sandbox = Sandbox::repository(&files);
    sandbox.commit(&[("m_test.go", &format!("{HEAD}{more}"))]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("m_test.go", &format!("{}{changed}", HEAD.replace("1000", "1001")))]);
    let run = sandbox.iron(&["bench", "--against=main", "--runs=12", "--no-skip", "--report=json"]);
    (run.exits(code).json(), sandbox.take_log().len())
}

fn failed(report: &Value) -> Vec<&str> {
    let rows = report["metrics"].as_array().unwrap().iter();
    let names = rows.filter(|row| row["verdict"] == "failed").map(|row| row["benchmark"].as_str());
    let mut names = Vec::from_iter(names.flatten().map(|name| name.split('-').next().unwrap()));
    names.dedup();
    names
}

#[test]
#[ignore = "needs go"]
fn start_up_is_paid_once_a_round_and_a_crash_costs_only_its_own_row() {
    let last = |body: &str| format!("func BenchmarkLast(b *testing.B) {{ work(b); {body} }}\n");
    let (report, starts) = gate(&last(""), &last(CRASH), 1);
    assert_eq!(failed(&report), ["BenchmarkLast"]);
    // A process for each run of each side would take more than this.
    assert!(starts < 2 * 8 * 12, "{starts} starts for 8 cases of 12 pairs");
}

#[test]
#[ignore = "needs go"]
fn a_benchmark_that_cannot_run_twice_in_a_process_gets_one_for_each_run() {
    let once = r#"func BenchmarkOnce(b *testing.B) {
        if calls++; calls > 1 { b.Fatal("registered twice") }
        b.Run("x", work); b.Run("y", work)
    }"#;
    assert_eq!(failed(&gate(once, once, 0).0), [""; 0]);
}
