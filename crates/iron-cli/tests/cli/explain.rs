//! `iron explain` and `iron bench --explain`, with the real profilers.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::{Run, Sandbox};

/// Has these programs fail, as they do where they are absent or not allowed.
fn iron_without(sandbox: &Sandbox, programs: &[&str], args: &[&str]) -> Run {
    let folder = sandbox.home("broken");
    fs::create_dir_all(&folder).unwrap();
    for file in programs.iter().map(|program| folder.join(program)) {
        fs::write(&file, "#!/bin/sh\nexit 1\n").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    Run::of(sandbox.iron_command(args).env("PATH", path))
}

/// A project with a branch on which the `1000` in its last file is `grown`.
fn project(bench: &str, files: &[(&str, &str)], grown: &str) -> Sandbox {
    let config = format!("[[bench]]\nname = 'sums'\n{bench}\n");
    let own = [("iron.toml", &*config), (".gitignore", "target\nCargo.lock\n__pycache__")];
    let sandbox = Sandbox::repository(&[&own, files].concat());
    let (name, text) = files.last().unwrap();
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[(name, &text.replace("1000", grown))]);
    sandbox
}

/// Checks that `function` comes first, and gives the benchmark's report.
#[track_caller]
fn blames(run: Run, function: &str) -> serde_json::Value {
    let report = run.exits(0).json();
    let benchmark = &report["benchmarks"][0];
    assert_eq!(benchmark["functions"][0]["name"], function, "{report}");
    assert!(!report.to_string().contains("/tmp/"), "{report}");
    benchmark.clone()
}

const EXPLAIN: [&str; 3] = ["explain", "--report=json", "--layouts=0"];

const LOOPS: &str = "volatile long sink;\n\
    __attribute__((noinline)) void hot(void) { for (long i = 0; i < 20000; i++) sink += i; }\n\
    __attribute__((noinline)) void small(void) { for (long i = 0; i < 1000; i++) sink -= i; }\n";

#[test]
fn with_no_profiler_explain_says_what_to_install_and_the_gate_only_warns() {
    let bench = "command = 'cat size'\n\
                 metrics.size = { regex = '(\\d+)', kind = 'count', better = 'lower' }";
    let sandbox = project(bench, &[("size", "1000")], "2000");
    let without = |args: &[&str]| iron_without(&sandbox, &["perf", "valgrind"], args);
    without(&["explain"]).exits(2).says("install valgrind");
    without(&["explain", "-f", "other"]).exits(2).says("no benchmark matches");
    let gate = ["bench", "--against=main", "--runs=3", "--explain"];
    without(&gate).exits(0).reports("not explained").reports("install valgrind");
    without(&[&gate[..], &["--strict"]].concat()).exits(1);
}

#[test]
#[ignore = "needs cc and valgrind"]
fn a_small_function_of_a_command_is_found_beside_a_hot_one() {
    let source =
        format!("{LOOPS}int main(void) {{ for (int i = 0; i < 50; i++) hot(), small(); }}");
    let bench = "build = 'cc -O1 sums.c -o {build_dir}/sums'\ncommand = '{build_dir}/sums'";
    let sandbox = project(bench, &[("sums.c", &source)], "2000");
    let benchmark = blames(iron_without(&sandbox, &["perf"], &EXPLAIN), "small");
    assert_eq!(benchmark["functions"].as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs cmake, Google Benchmark and valgrind"]
fn google_benchmark_is_counted_for_one_iteration() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(sums CXX)\nfind_package(benchmark REQUIRED)\n\
                 add_executable(sums sums.cc)\ntarget_link_libraries(sums benchmark::benchmark)\n";
    let source = format!(
        "#include <benchmark/benchmark.h>\n{LOOPS}\
         void both(benchmark::State& s) {{ hot(); for (auto _ : s) small(); }}\nBENCHMARK(both);\nBENCHMARK_MAIN();\n"
    );
    let files = [("CMakeLists.txt", lists), ("sums.cc", &source)];
    let sandbox = project("harness = 'google-benchmark'", &files, "8000");
    let benchmark = blames(iron_without(&sandbox, &["perf"], &EXPLAIN), "small");
    assert!((3e3..1e4).contains(&benchmark["baseline"].as_f64().unwrap()), "{benchmark}");
    // This is perf where that is allowed.
    blames(sandbox.iron(&EXPLAIN), "small");
}

#[test]
#[ignore = "builds criterion twice, and needs valgrind"]
fn criterion_is_profiled_though_the_project_strips_its_programs() {
    let manifest = "[package]\nname = 'sums'\nversion = '0.1.0'\nedition = '2021'\n\
                    [dev-dependencies]\ncriterion = { version = '0.7', default-features = false }\n\
                    [[bench]]\nname = 'sums'\nharness = false\n\
                    [profile.bench]\nopt-level = 0\nstrip = true\n[workspace]\n";
    let source = "fn small() -> u64 { let mut i = 0; while i < 1000 { i += 1 } i }\n\
                  fn sums(c: &mut criterion::Criterion) { c.bench_function(\"sum\", |b| b.iter(small)); }\n\
                  criterion::criterion_group!(benches, sums);\ncriterion::criterion_main!(benches);\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", ""), ("benches/sums.rs", source)];
    let sandbox = project("harness = 'criterion'", &files, "8000");
    blames(iron_without(&sandbox, &["perf"], &EXPLAIN), "sums::small");
    blames(sandbox.iron(&EXPLAIN), "sums::small");
    assert!(!sandbox.path("target/release").exists());
}

#[test]
#[ignore = "needs go"]
fn go_is_profiled_by_its_own_profiler_where_perf_is_not_allowed() {
    let source = "package sums\nimport \"testing\"\nvar sink int\n\
                  func small() { for j := 0; j < 1000; j++ { sink += j } }\n\
                  func BenchmarkSum(b *testing.B) { for i := 0; i < b.N; i++ { small() } }\n";
    let files = [("go.mod", "module sums\ngo 1.19\n"), ("sums_test.go", source)];
    let sandbox = project("harness = 'go'", &files, "4000");
    let benchmark = blames(iron_without(&sandbox, &["perf"], &EXPLAIN), "sums.small");
    assert_eq!(benchmark["profiler"], "pprof");
}

#[test]
#[ignore = "needs pytest-benchmark"]
fn the_gate_names_a_function_of_python_and_a_merge_keeps_it() {
    let test = "import sums\ndef test_sum(benchmark):\n    assert benchmark(sums.small) == 1\n";
    let source = "def small() -> int:\n    for _ in range(1000):\n        pass\n    return 1\n";
    let files = [("test_sums.py", test), ("src/sums.py", source)];
    let sandbox = project("harness = 'pytest-benchmark'", &files, "8000");
    let gate = ["bench", "--against=main", "--strict", "--explain", "--report=json"];
    let report = sandbox.iron(&gate).exits(1).json();
    assert_eq!(report["profiles"][0]["functions"][0]["name"], "sums.small", "{report}");
    sandbox.write("report.json", report.to_string());
    sandbox.iron(&["merge", "report.json", "--report=markdown"]).exits(0).reports("sums.small");
}

/// The profile of the benchmark's memory, once it is checked to name `function` first.
#[track_caller]
fn blames_memory(sandbox: &Sandbox, function: &str) -> serde_json::Value {
    let report = sandbox.iron(&[&EXPLAIN[..], &["--runs=3"]].concat()).exits(0).json();
    let memory = report["benchmarks"].as_array().unwrap().iter().find(|own| own["cost"] != "cpu");
    assert_eq!(memory.expect("memory has moved")["functions"][0]["name"], function, "{report}");
    memory.unwrap().clone()
}

#[test]
#[ignore = "needs go"]
fn the_function_of_go_that_allocates_more_is_named() {
    let source = "package sums\nimport \"testing\"\nvar sink []byte\n\
                  func steady() { sink = make([]byte, 512) }\nfunc grown() { sink = make([]byte, 1000) }\n\
                  func BenchmarkSum(b *testing.B) { for i := 0; i < b.N; i++ { steady(); grown() } }\n";
    let files = [("go.mod", "module sums\ngo 1.19\n"), ("sums_test.go", source)];
    let memory = blames_memory(&project("harness = 'go'", &files, "2048"), "sums.grown");
    let [grown] = &memory["functions"].as_array().unwrap()[..] else { panic!("{memory}") };
    assert!((grown["delta"].as_f64().unwrap() - 1024.0).abs() < 20.0, "{memory}");
}

#[test]
#[ignore = "needs cc, Python and valgrind"]
fn the_function_behind_a_higher_peak_of_memory_is_named() {
    let c = "#include <stdlib.h>\n#include <string.h>\nvoid *volatile kept;\n\
             void steady(void) { kept = memset(malloc(1 << 20), 1, 1 << 20); }\n\
             void grown(void) { size_t size = 1000 << 10; kept = memset(malloc(size), 1, size); }\n\
             int main(void) { steady(); grown(); for (volatile int i = 0; i < 3000001; i++); }";
    let bench = "build = 'cc sums.c -o {build_dir}/sums'\ncommand = '{build_dir}/sums'";
    let memory = blames_memory(&project(bench, &[("sums.c", c)], "9000"), "grown");
    assert_eq!(memory["functions"][0]["delta"], 8000.0 * 1024.0);

    let python = "def steady():\n    return b'a' * (1 << 20)\ndef grown():\n    return b'a' * (1000 << 10)\n\
                  kept = steady(), grown()\n";
    blames_memory(
        &project("command = 'python3 sums.py'", &[("sums.py", python)], "9000"),
        "sums.grown",
    );
}

#[test]
#[ignore = "needs cc and valgrind, and shows most where perf is allowed"]
fn a_leaf_with_no_frame_stands_on_its_own_caller() {
    let source = "volatile long sink;\n\
        __attribute__((noinline)) void leaf(void) { for (long i = 0; i < 1000 * 9000; i++) sink += i; }\n\
        __attribute__((noinline)) void middle(void) { leaf(); sink++; }\n\
        int main(void) { middle(); return 0; }";
    let bench = "build = 'cc -O1 -fno-omit-frame-pointer -momit-leaf-frame-pointer sums.c -o {build_dir}/sums'\n\
                 command = '{build_dir}/sums'";
    let sandbox = project(bench, &[("sums.c", source)], "2000");
    let page = sandbox.iron(&["explain", "--runs=3", "--report=html"]).exits(0).stdout;
    let titles = page
        .lines()
        .filter(|line| line.starts_with("<button"))
        .filter_map(|line| Some(line.split_once("title=\"")?.1.split_once('&')?.0));
    let own = Vec::from_iter(titles.filter(|name| ["main", "middle", "leaf"].contains(name)));
    assert_eq!(own, ["main", "middle", "leaf"]);
}
