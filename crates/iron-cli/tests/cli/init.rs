//! `iron init`, and the real harnesses through the files that it writes.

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
    /// Gates a branch that does a hundred times the work, and one that sleeps instead.
    fn gates(&self) {
        let sandbox = &self.sandbox;
        sandbox.iron(&["init"]).exits(0).says(self.harness);
        sandbox.commit(&[]);
        let capture =
            sandbox.iron(&["bench", "--runs=1", "--no-diff", "--report=json"]).exits(0).json();
        assert_eq!(
            (&capture["tally"]["benchmarks"], &capture["tally"]["failed"]),
            (&2.into(), &0.into())
        );
        assert_eq!(sandbox.git(&["status", "--porcelain"]), "");

        let (source, glob) = (sandbox.read(self.file), format!("*{}*", self.slow));
        let report = self.change(&source.replace("5000", "500000"), &[]);
        let worst = worst_time(&report);
        assert!(worst["benchmark"].as_str().unwrap().contains(self.slow), "{report}");
        assert!(worst["delta_rel"].as_f64().unwrap() > 2.0, "{report}");
        assert_eq!(worst["method"]["mode"], "together", "{report}");
        assert!(self.layouts.contains(&worst["method"]["layout"].as_str().unwrap()), "{report}");
        assert_eq!(names(&report), names(&capture));

        let report = self.change(&source.replace(self.sleep[0], self.sleep[1]), &["-f", &glob]);
        let worst = worst_time(&report);
        assert_eq!(
            (names(&report).len(), &worst["method"]["clock"]),
            (1, &"wall".into()),
            "{report}"
        );
        assert!(worst["delta_rel"].as_f64().unwrap() > 1.0, "{report}");
    }

    fn change(&self, source: &str, flags: &[&str]) -> Value {
        self.sandbox.git(&["switch", "-qC", "work", "main"]);
        self.sandbox.commit(&[(self.file, source)]);
        let args = [&["bench", "--against=main", "--runs=3", "--report=json"], flags].concat();
        self.sandbox.iron(&args).exits(0).json()
    }
}

fn worst_time(report: &Value) -> &Value {
    let is_time = |row: &&Value| ["ns", "ns/op", "s"].contains(&row["unit"].as_str().unwrap());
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

#[test]
fn an_unknown_project_gets_an_example_that_works_once_it_is_uncommented() {
    let sandbox = Sandbox::new();
    sandbox.iron(&["init"]).exits(0).says("commented example");
    sandbox.iron(&["bench"]).exits(2).says("has no benchmark");
    sandbox.iron(&["init"]).exits(2).says("--force");
    let example = sandbox.read("iron.toml");
    let keys = example
        .lines()
        .filter_map(|line| line.strip_prefix("# "))
        .filter(|line| !line.starts_with("A "));
    sandbox.write("iron.toml", keys.collect::<Vec<_>>().join("\n").replace("make release", "true"));
    sandbox.iron(&["bench"]).exits(1).reports("decode tokens=64").reports("kernels");
}

fn criterion_project() -> Sandbox {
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
fn a_cargo_project_gets_the_short_form() {
    let sandbox = criterion_project();
    sandbox.iron(&["init"]).exits(0).says("criterion");
    let table = "\n[[bench]]\nname = \"sum\"\nharness = \"criterion\"\ntogether = true\n";
    assert!(sandbox.read("iron.toml").ends_with(table));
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
