//! The real harnesses, through the files that `iron init` writes.

use serde_json::Value;

use crate::sandbox::Sandbox;

/// A project whose `file` has the count 5000 in its benchmark `slow`, and the word `WAIT` in a
/// comment where that benchmark could sleep.
struct Project<'a> {
    sandbox: Sandbox,
    harness: &'a str,
    file: &'a str,
    slow: &'a str,
    /// The comment, and the statement that takes its place.
    sleep: [&'a str; 2],
    /// What iron does about its layout, in any release of its toolchain.
    layouts: &'a [&'a str],
}

impl Project<'_> {
    /// Gates a branch that does three times the work, one that sleeps instead, and a harmless one.
    fn gates(&self) {
        let sandbox = &self.sandbox;
        sandbox.iron(&["init"]).exits(0).says(self.harness).says("benchmarks");
        sandbox.commit(&[]);
        let snapshot =
            sandbox.iron(&["bench", "--runs=1", "--no-diff", "--report=json"]).exits(0).json();
        assert_eq!(
            (&snapshot["tally"]["benchmarks"], &snapshot["tally"]["failed"]),
            (&2.into(), &0.into())
        );
        assert_eq!(sandbox.git(&["status", "--porcelain"]), "");

        let source = sandbox.read(self.file);
        let report = self.change(&source.replace("5000", "15000"), &[]);
        let worst = worst_time(&report);
        assert!(worst["benchmark"].as_str().unwrap().contains(self.slow), "{report}");
        assert!(worst["delta_rel"].as_f64().unwrap() > 0.5, "{report}");
        assert_eq!(worst["method"]["mode"], "together", "{report}");
        assert!(self.layouts.contains(&worst["method"]["layout"].as_str().unwrap()), "{report}");
        assert_eq!(names(&report), names(&snapshot));

        // The name in a report must work as a filter, since the next steps quote it.
        let filter = ["-f", worst["benchmark"].as_str().unwrap()];
        let report = self.change(&source.replace(self.sleep[0], self.sleep[1]), &filter);
        let worst = worst_time(&report);
        assert_eq!(
            (names(&report).len(), &worst["method"]["clock"]),
            (1, &"wall".into()),
            "{report}"
        );
        assert!(worst["delta_rel"].as_f64().unwrap() > 1.0, "{report}");

        // Six pairs are the fewest that have the check against a plain run, and an interim analysis.
        self.sandbox.git(&["switch", "-qC", "work", "main"]);
        self.sandbox.commit(&[(self.file, &source.replace("WAIT", "NOTE"))]);
        let args =
            ["bench", "--strict", "--against=main", "--runs=6", "--no-skip", "--report=json"];
        let report = sandbox.iron(&[&args[..], &filter].concat()).json();
        assert_eq!(worst_time(&report)["method"]["mode"], "together", "{report}");
        assert_ne!(report["gate"], "fail", "{report}");
    }

    fn change(&self, source: &str, flags: &[&str]) -> Value {
        self.sandbox.git(&["switch", "-qC", "work", "main"]);
        self.sandbox.commit(&[(self.file, source)]);
        let args = [&["bench", "--against=main", "--runs=3", "--no-skip", "--report=json"], flags]
            .concat();
        self.sandbox.iron(&args).exits(0).json()
    }
}

fn worst_time(report: &Value) -> &Value {
    let is_time =
        |row: &&Value| ["ns", "ns/op", "ms", "s"].contains(&row["unit"].as_str().unwrap());
    report["metrics"].as_array().unwrap().iter().find(is_time).unwrap()
}

fn names(report: &Value) -> std::collections::BTreeSet<&str> {
    report["metrics"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|row| row["benchmark"].as_str())
        .collect()
}

pub(crate) fn criterion_project() -> Sandbox {
    let manifest = "[package]\nname = 'sums'\nversion = '0.1.0'\nedition = '2021'\n\
                    [dev-dependencies]\ncriterion = { version = '0.7', default-features = false }\n\
                    [[bench]]\nname = 'sum'\nharness = false\n\
                    [profile.bench]\nopt-level = 0\n[workspace]\n";
    let bench = r#"
use std::hint::black_box;
fn sums(c: &mut criterion::Criterion) {
    c.bench_function("sum/short (1.0)", |b| b.iter(|| (0..black_box(4000_u64)).map(black_box).sum::<u64>()));
    let mut group = c.benchmark_group("sum");
    group.measurement_time(std::time::Duration::from_secs(2));
    group.bench_function("long", |b| b.iter(|| { /* WAIT */ (0..black_box(5000_u64)).map(black_box).sum::<u64>() }));
}
criterion::criterion_group!(benches, sums);
criterion::criterion_main!(benches);
"#;
    let ignored = "target\nCargo.lock";
    Sandbox::repository(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", ""),
        ("benches/sum.rs", bench),
        (".gitignore", ignored),
    ])
}

#[test]
#[ignore = "builds criterion three times"]
fn criterion() {
    Project {
        sandbox: criterion_project(),
        harness: "criterion",
        file: "benches/sum.rs",
        slow: "sum/long",
        sleep: ["/* WAIT */", "std::thread::park_timeout(std::time::Duration::from_millis(5));"],
        layouts: &["shuffled"],
    }
    .gates();
}

#[test]
#[ignore = "builds divan three times"]
fn divan() {
    let manifest = "[package]\nname = 'sums'\nversion = '0.1.0'\nedition = '2021'\n\
                    [features]\nlong = []\n[dev-dependencies]\ndivan = '0.1'\n\
                    [[bench]]\nname = 'sum'\nharness = false\n\
                    [profile.bench]\nopt-level = 0\n[workspace]\n";
    let bench = r#"#![cfg(feature = "long")]
use std::hint::black_box;
#[divan::bench(args = [4000], min_time = 2)]
fn short(count: u64) -> u64 { (0..count).map(black_box).sum() }
#[divan::bench]
fn long() -> u64 { /* WAIT */ (0..black_box(5000_u64)).map(black_box).sum() }
#[divan::bench(ignore)]
fn skipped() {}
fn main() { divan::main() }
"#;
    Project {
        sandbox: Sandbox::repository(&[
            ("rust/Cargo.toml", manifest),
            ("rust/src/lib.rs", ""),
            ("rust/benches/sum.rs", bench),
            (".gitignore", "target"),
        ]),
        harness: "divan",
        file: "rust/benches/sum.rs",
        slow: "sum::long",
        sleep: ["/* WAIT */", "std::thread::park_timeout(std::time::Duration::from_millis(5));"],
        layouts: &["shuffled"],
    }
    .gates();
}

#[test]
#[ignore = "needs cmake and Catch2, whose header is slow to compile"]
fn catch2() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(sums CXX)\noption(SUMS_BENCHMARKS \"\" OFF)\n\
                 if(SUMS_BENCHMARKS)\nfind_package(Catch2 REQUIRED)\nadd_executable(sums sums.cc main.cc)\n\
                 target_compile_definitions(sums PRIVATE CATCH_CONFIG_ENABLE_BENCHMARKING)\n\
                 target_compile_options(sums PRIVATE -O0)\ntarget_link_libraries(sums Catch2::Catch2)\nendif()\n";
    let include = "#if __has_include(<catch2/catch.hpp>)\n#include <catch2/catch.hpp>\n\
                   #else\n#include <catch2/catch_all.hpp>\n#endif\n";
    let main = format!(
        "#define CATCH_CONFIG_RUNNER\n{include}int main(int c, char** v) {{ return Catch::Session().run(c, v); }}\n"
    );
    let source = format!(
        "{include}#include <unistd.h>\n\
         int sum(int count) {{ volatile int last = 0; for (int i = 0; i < count; i++) last = i; return last; }}\n\
         TEST_CASE(\"ordinary\") {{ REQUIRE(sum(2) == 1); }}\n\
         TEST_CASE(\"short, [a]\") {{\n BENCHMARK(\"sum\") {{ return sum(4000); }};\n}}\n\
         TEST_CASE(\"long\", \"[!benchmark]\") {{\n BENCHMARK(\"sum\") {{ /* WAIT */ return sum(5000); }};\n}}\n"
    );
    Project {
        sandbox: Sandbox::repository(&[
            ("cpp/CMakeLists.txt", lists),
            ("cpp/main.cc", &main),
            ("cpp/sums.cc", &source),
        ]),
        harness: "Catch2",
        file: "cpp/sums.cc",
        slow: "long/sum",
        sleep: ["/* WAIT */", "usleep(5000);"],
        layouts: &["shuffled"],
    }
    .gates();
}

/// The benchmark reaches the code through a workspace's link, which must not lead the base to the
/// candidate.
fn vitest_project(version: u32) -> Sandbox {
    let needs = format!(r#""devDependencies": {{"vitest": "^{version}"}}"#);
    let manifest = &format!(r#"{{"type": "module", "workspaces": ["sums"], {needs}}}"#);
    let benches = "import { bench, describe } from 'vitest';\nimport { sum, total } from 'sums';\n\
                   describe('sums', () => {\n bench('short', () => sum(4000), { time: 2000 });\n\
                   bench('long', () => total());\n bench.skip('skipped', () => {});\n});\n";
    let code = "const idle = new Int32Array(new SharedArrayBuffer(4));\n\
                export function sum(count) { let all = 0; for (let i = 0; i < count; i++) all += Math.sqrt(i); return all; }\n\
                export function total() { /* WAIT */ return sum(5000); }\n";
    let sandbox = Sandbox::repository(&[
        ("package.json", manifest),
        ("sums.bench.js", benches),
        ("sums/package.json", r#"{"name": "sums", "type": "module", "main": "index.js"}"#),
        ("sums/index.js", code),
        (".gitignore", "node_modules"),
    ]);
    // npm needs the user's own settings, which the sandbox hides.
    let mut npm = std::process::Command::new("npm");
    let npm = npm.args(["install", "--no-audit", "--no-fund"]).current_dir(&sandbox.folder);
    assert!(npm.status().unwrap().success());
    sandbox
}

#[test]
#[ignore = "installs vitest with npm"]
fn vitest_3() {
    vitest_project(3).iron(&["init"]).exits(0).says("with 2 benchmarks");
}

#[test]
#[ignore = "installs vitest with npm"]
fn vitest_is_explained() {
    let sandbox = vitest_project(4);
    sandbox.iron(&["init", "--no-build"]).exits(0);
    sandbox.commit(&[]);
    sandbox.git(&["switch", "-qc", "work"]);
    let slower = sandbox.read("sums/index.js").replace("/* WAIT */", "escapeAll();")
        + "function escapeAll() { for (let i = 0; i < 3000; i++) globalThis.kept = escape(i); }";
    sandbox.commit(&[("sums/index.js", &slower)]);
    let report =
        sandbox.iron(&["explain", "-f", "*long", "--runs=4", "--report=json"]).exits(0).json();
    assert_eq!(report["benchmarks"][0]["functions"][0]["name"], "index.escapeAll", "{report}");
}

#[test]
#[ignore = "installs vitest with npm"]
fn vitest() {
    Project {
        sandbox: vitest_project(4),
        harness: "vitest",
        file: "sums/index.js",
        slow: "sums > long",
        sleep: ["/* WAIT */", "Atomics.wait(idle, 0, 0, 5);"],
        layouts: &["as_built"],
    }
    .gates();
}

#[test]
#[ignore = "needs go"]
fn go() {
    let test = |name: &str, size: u32| {
        format!(
            "package codec\nimport (\"testing\"; \"time\")\nvar sink = int(time.Second)\n\
             func BenchmarkSkipped(b *testing.B) {{ b.Skip() }}\nfunc Benchmark{name}(b *testing.B) {{\n\
             b.Run(\"size-16\", func(b *testing.B) {{ for i := 0; i < b.N; i++ {{ /* WAIT */ for j := 0; j < {size}; j++ {{ sink += j }} }} }})\n}}\n"
        )
    };
    let (short, long) = (test("Short", 4000), test("Long", 5000));
    let module = "module example.com/sums\ngo 1.19\n";
    Project {
        sandbox: Sandbox::repository(&[
            ("go.mod", module),
            ("a_test.go", &short),
            ("codec/b_test.go", &long),
        ]),
        harness: "Go",
        file: "codec/b_test.go",
        slow: "BenchmarkLong/size-16",
        sleep: ["/* WAIT */", "time.Sleep(5 * time.Millisecond);"],
        layouts: &["shifted", "shuffled"],
    }
    .gates();
}

#[test]
#[ignore = "needs pytest-benchmark"]
fn pytest_benchmark() {
    let tests = "import pytest, sums\ndef test_short(benchmark):\n    benchmark(sum, range(4000))\n\
                 def test_skipped(benchmark):\n    pytest.skip()\n\
                 @pytest.mark.benchmark(max_time=0.5)\ndef test_long(benchmark):\n    benchmark(sums.total)\n";
    Project {
        sandbox: Sandbox::repository(&[
            ("src/sums.py", "import time\ndef total():\n    # WAIT\n    return sum(range(5000))\n"),
            ("bench_sums.py", tests),
            (
                "pytest.ini",
                "[pytest]\naddopts = --benchmark-skip -m 'not benchmark' -k 'not short'",
            ),
            (".gitignore", "__pycache__"),
        ]),
        harness: "pytest-benchmark",
        file: "src/sums.py",
        slow: "test_long",
        sleep: ["# WAIT", "time.sleep(0.005)"],
        layouts: &["as_built"],
    }
    .gates();
}

#[test]
#[ignore = "needs cmake and Google Benchmark"]
fn google_benchmark() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(sums CXX)\nfind_package(benchmark REQUIRED)\n\
                 add_executable(${PROJECT_NAME} sums.cc)\ntarget_link_libraries(${PROJECT_NAME} PRIVATE benchmark::benchmark)\n";
    let source = "#include <benchmark/benchmark.h>\n#include <unistd.h>\n\
                  template <int N> void sum(benchmark::State& s) { for (auto _ : s) { /* WAIT */ for (int i = 0; i < N; i++) benchmark::DoNotOptimize(i); } }\n\
                  BENCHMARK(sum<4000>)->Name(\"short<a-b>\");\nBENCHMARK(sum<5000>)->Name(\"long\");\nBENCHMARK_MAIN();\n";
    Project {
        sandbox: Sandbox::repository(&[("CMakeLists.txt", lists), ("sums.cc", source)]),
        harness: "Google Benchmark",
        file: "sums.cc",
        slow: "long",
        sleep: ["/* WAIT */", "usleep(5000);"],
        layouts: &["shuffled"],
    }
    .gates();
}

#[test]
#[ignore = "needs hyperfine"]
fn hyperfine() {
    let sandbox =
        Sandbox::with_bench("command = 'hyperfine -N --runs 3 true --export-json {output}'");
    let (_, results) = sandbox.measure(0);
    let metrics = results[0]["metrics"].as_object().unwrap();
    assert_eq!(
        (
            results[0]["name"].as_str(),
            metrics.values().next().unwrap()["runs"].as_array().unwrap().len()
        ),
        (Some("true"), 6)
    );
}
