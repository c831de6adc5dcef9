//! The long-lived workers of the real harnesses.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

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
fn start_up_is_shared_and_a_crash_costs_only_its_own_row() {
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

/// Gates a branch of a project that `iron init` sets up, and gives the report and its starts.
fn gate_project(files: &[(&str, &str)], changed: (&str, &str), flags: &[&str]) -> (Value, usize) {
    let sandbox = Sandbox::repository(files);
    sandbox.iron(&["init", "--no-build"]).exits(0);
    sandbox.commit(&[]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[changed]);
    let args = ["bench", "--against=main", "--runs=10", "--no-skip", "--report=json"];
    (sandbox.iron(&[&args, flags].concat()).json(), sandbox.take_log().len())
}

#[test]
#[ignore = "needs pytest-benchmark"]
fn pytest_shares_its_imports_and_fixtures_and_a_crash_costs_only_its_own_row() {
    let tests = "import os, pytest\n\
        @pytest.fixture(scope='session')\ndef data():\n\
        \x20   with open(os.environ['HOME'] + '/log', 'a') as log: log.write('start\\n')\n\
        \x20   return list(range(500))\n\
        @pytest.mark.parametrize('size', range(8))\n\
        def test_sum(benchmark, data, size): benchmark(sum, data)\n\
        def test_last(benchmark): benchmark(os.getpid)\n";
    let crashing = tests.replace("os.getpid", "os.abort");
    let files = [("test_sums.py", tests), (".gitignore", "__pycache__")];
    let (report, starts) = gate_project(&files, ("test_sums.py", &crashing), &["--jobs=2"]);
    assert_eq!(failed(&report), ["test_sums.py::test_last"], "{report}");
    assert!(starts < 8 * 10, "{starts} starts for 8 cases of 10 pairs");
}

#[test]
#[ignore = "needs cmake and Google Benchmark"]
fn google_benchmark_pays_once_for_what_comes_before_main() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(sums CXX)\nfind_package(benchmark REQUIRED)\n\
                 add_executable(sums sums.cc)\ntarget_link_libraries(sums PRIVATE benchmark::benchmark)\n";
    let source = r#"#include <benchmark/benchmark.h>
#include <ctime>
#include <fstream>
static int loaded = [] {
    std::ofstream(std::string(getenv("HOME")) + "/log", std::ios::app) << "start\n";
    while (clock() < CLOCKS_PER_SEC / 10) {}
    return 4000;
}();
void sum(benchmark::State& s) { for (auto _ : s) for (int i = 0; i < loaded; i++) benchmark::DoNotOptimize(i); }
BENCHMARK(sum)->DenseRange(1, 8);
BENCHMARK_MAIN();
"#;
    let files = [("CMakeLists.txt", lists), ("sums.cc", source)];
    let slower = source.replace("4000", "12000");
    let (report, starts) = gate_project(&files, ("sums.cc", &slower), &["--jobs=1"]);
    assert_eq!(report["gate"], "fail", "{report}");
    assert_eq!(failed(&report), [""; 0]);
    assert!(starts < 8 * 10, "{starts} starts for 8 cases of 10 pairs");
}

#[test]
#[ignore = "needs go"]
fn go_work_is_told_apart_by_what_it_does_even_on_a_busy_machine() {
    let source = r#"package m
import ("sync/atomic"; "testing")
var sink int64
func work() { var sum int64; for i := int64(0); i < 20000; i++ { sum += i * i }; atomic.AddInt64(&sink, sum) }
func BenchmarkSerial(b *testing.B) { for i := 0; i < b.N; i++ { work() } }
func BenchmarkParallel(b *testing.B) { b.RunParallel(func(pb *testing.PB) { for pb.Next() { work() } }) }
"#;
    let (cores, is_over) = (thread::available_parallelism().unwrap().get(), AtomicBool::new(false));
    let files = [("go.mod", "module m\ngo 1.19\n"), ("m_test.go", source)];
    let gate = || gate_project(&files, ("note", ""), &["--layouts=0"]).0;
    let report = thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let report = scope.spawn(gate).join();
        is_over.store(true, Ordering::Relaxed);
        report.unwrap()
    });
    for row in report["metrics"].as_array().unwrap().iter().filter(|row| row["name"] == "ns/op") {
        let is_parallel = cores > 1 && row["benchmark"].as_str().unwrap().contains("Parallel");
        assert_eq!(row["method"]["mode"] != "together", is_parallel, "{row}");
    }
}
