//! `iron init`, and the real harnesses through the files that it writes.

use crate::sandbox::Sandbox;

/// Gates a branch on which `file` does a hundred times the work in one benchmark, and checks
/// that it comes first.
fn gates(sandbox: &Sandbox, harness: &str, file: &str, slow: &str) {
    sandbox.iron(&["init"]).exits(0).says(harness);
    sandbox.commit(&[]);
    sandbox.iron(&["bench", "--runs=1"]).exits(0).reports("2 benchmarks, 0 failed");
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[(file, &sandbox.read(file).replace("5000", "500000"))]);
    let report =
        sandbox.iron(&["bench", "--against=main", "--runs=3", "--report=json"]).exits(0).json();
    let worst = &report["metrics"][0];
    assert!(worst["benchmark"].as_str().unwrap().contains(slow), "{report}");
    assert!(worst["delta_rel"].as_f64().unwrap() > 2.0, "{report}");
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
    c.bench_function("sum/long", |b| b.iter(|| (0..black_box(5000_u64)).map(black_box).sum::<u64>()));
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
#[ignore = "builds criterion twice"]
fn criterion() {
    gates(&criterion_project(), "criterion", "benches/sum.rs", "sum/long");
}

#[test]
#[ignore = "needs go"]
fn go() {
    let test = |name: &str, size: u32| {
        format!(
            "package codec\nimport \"testing\"\nvar sink int\nfunc Benchmark{name}(b *testing.B) {{\n\
             b.Run(\"sum\", func(b *testing.B) {{ for i := 0; i < b.N; i++ {{ for j := 0; j < {size}; j++ {{ sink += j }} }} }})\n}}\n"
        )
    };
    let (short, long) = (test("Short", 4000), test("Long", 5000));
    let module = "module example.com/sums\ngo 1.19\n";
    let sandbox = Sandbox::repository(&[
        ("go.mod", module),
        ("a_test.go", &short),
        ("codec/b_test.go", &long),
    ]);
    gates(&sandbox, "Go", "codec/b_test.go", "BenchmarkLong/sum");
}

#[test]
#[ignore = "needs pytest-benchmark"]
fn pytest_benchmark() {
    let tests = "import sums\ndef test_short(benchmark):\n    benchmark(sum, range(4000))\n\
                 def test_long(benchmark):\n    benchmark(sum, range(sums.SIZE))\n";
    let sandbox = Sandbox::repository(&[
        ("src/sums.py", "SIZE = 5000"),
        ("bench_sums.py", tests),
        (".gitignore", "__pycache__\n.benchmarks"),
    ]);
    gates(&sandbox, "pytest-benchmark", "src/sums.py", "test_long");
}

#[test]
#[ignore = "needs cmake and Google Benchmark"]
fn google_benchmark() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(sums CXX)\nfind_package(benchmark REQUIRED)\n\
                 add_executable(${PROJECT_NAME} sums.cc)\ntarget_link_libraries(${PROJECT_NAME} PRIVATE benchmark::benchmark)\n";
    let source = "#include <benchmark/benchmark.h>\n\
                  template <int N> void sum(benchmark::State& s) { for (auto _ : s) for (int i = 0; i < N; i++) benchmark::DoNotOptimize(i); }\n\
                  BENCHMARK(sum<4000>)->Name(\"short<a-b>\");\nBENCHMARK(sum<5000>)->Name(\"long\");\nBENCHMARK_MAIN();\n";
    gates(
        &Sandbox::repository(&[("CMakeLists.txt", lists), ("sums.cc", source)]),
        "Google Benchmark",
        "sums.cc",
        "long",
    );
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
