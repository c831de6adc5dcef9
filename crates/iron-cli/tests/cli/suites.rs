//! The suites that people have besides the usual harnesses, each against its real tool.

use std::process::Command;

use serde_json::Value;

use crate::generated::repository_file;
use crate::sandbox::Sandbox;

/// Runs a tool with the user's own settings, which the sandbox hides.
fn install(sandbox: &Sandbox, script: &str) {
    assert!(
        Command::new("sh")
            .args(["-ec", script])
            .current_dir(&sandbox.folder)
            .status()
            .unwrap()
            .success()
    );
}

/// Gates a branch on which `file` has 15000 in place of 5000.
fn gate_slower(sandbox: &Sandbox, file: &str) -> Value {
    sandbox.commit(&[]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[(file, &sandbox.read(file).replace("5000", "15000"))]);
    let report = sandbox.iron(&["bench", "--strict", "--runs=10", "--report=json"]).exits(1).json();
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    report
}

/// The benchmarks of which some row has this value in this field, in the order of their names.
fn having<'a>(report: &'a Value, field: &str, value: &str) -> Vec<&'a str> {
    let rows = report["metrics"].as_array().unwrap().iter().filter(|row| row[field] == value);
    Vec::from_iter(std::collections::BTreeSet::from_iter(
        rows.filter_map(|row| row["benchmark"].as_str()),
    ))
}

const SUMS: &str =
    "def total():\n    return sum(range(5000))\ndef other():\n    return sum(range(4000))\n";

#[test]
#[ignore = "installs asv_runner with pip"]
fn asv() {
    let suite = r#"import sums
class Sums:
    params, param_names = [["a", "skipped"], [1]], ["kind", "size"]
    def setup_cache(self):
        open("data", "w").write("cached")
        return 7
    def setup(self, cache, kind, size):
        if kind == "skipped": raise NotImplementedError
        self.is_ready = cache == 7 and open("data").read() == "cached"
    def time_total(self, cache, kind, size):
        assert self.is_ready
        sums.total()
class Once:
    number = 1
    def setup(self): self.left = [1]
    def time_pop(self): self.left.pop(), sums.total()
def time_other(): sums.other()
def track_total(): return sums.total()
"#;
    let sandbox = Sandbox::repository(&[
        (
            "asv.conf.json",
            "{\n// \"benchmark_dir\": \"benchmarks\",\n\"benchmark_dir\": \"perf\"\n}",
        ),
        ("perf/__init__.py", ""),
        ("perf/adding.py", suite),
        ("sums.py", SUMS),
        (".gitignore", "__pycache__\n.venv"),
    ]);
    install(&sandbox, "python3 -m venv .venv; .venv/bin/pip install -q asv_runner");
    sandbox.iron(&["init"]).exits(0).says("asv, with 5 benchmarks");
    let report = gate_slower(&sandbox, "sums.py");
    let slower = ["adding.Once.time_pop", "adding.Sums.time_total('a', 1)", "adding.track_total"];
    assert_eq!(having(&report, "verdict", "regression"), slower, "{report}");
    assert_eq!(having(&report, "basis", "same_code"), ["adding.time_other"], "{report}");
    sandbox.iron(&["bench", "--no-diff", "--runs=1"]).exits(0).reports("time_other");
}

#[test]
#[ignore = "installs pytest-codspeed with pip"]
fn pytest_codspeed_by_itself_and_beside_pytest_benchmark() {
    let tests = r#"import pytest, sums
@pytest.mark.benchmark
def test_marked(): sums.total()
def test_fixture(benchmark): assert benchmark(sums.total)
def test_own(codspeed_benchmark): codspeed_benchmark.pedantic(lambda n: sums.total(), setup=lambda: ((1,), {}), rounds=50)
@pytest.mark.codspeed_benchmark(max_rounds=9)
def test_other(): sums.other()
def test_ordinary(): assert False
"#;
    for packages in ["pytest-codspeed", "pytest-codspeed pytest-benchmark"] {
        let sandbox = Sandbox::repository(&[
            ("test_sums.py", tests),
            ("sums.py", SUMS),
            (".gitignore", "__pycache__\n.venv"),
        ]);
        install(&sandbox, &format!("python3 -m venv .venv; .venv/bin/pip install -q {packages}"));
        sandbox.iron(&["init"]).exits(0).says("with 4 benchmarks");
        let report = gate_slower(&sandbox, "sums.py");
        let slower = ["fixture", "marked", "own"].map(|name| format!("test_sums.py::test_{name}"));
        assert_eq!(having(&report, "verdict", "regression"), slower, "{report}");
        assert_eq!(having(&report, "basis", "same_code"), ["test_sums.py::test_other"], "{report}");
    }
}

const MANIFEST: &str =
    "[package]\nname = 'sums'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n";

const RUST_SUMS: &str = "use std::hint::black_box;\n\
    #[inline(never)] pub fn total() -> u64 { (0..black_box(5000)).map(black_box).sum() }\n\
    #[inline(never)] pub fn other() -> u64 { (0..black_box(4000)).map(black_box).sum() }\n";

#[test]
#[ignore = "builds and links two benchmark programs"]
fn libtest() {
    let inner = "#[cfg(test)] extern crate test;\n\
                 #[cfg(test)]\n#[bench]\nfn inner(b: &mut test::Bencher) { b.iter(total) }\n";
    let benches = r#"#![feature(test)]
extern crate test;
use std::time::{Duration, Instant};
#[bench]
fn other(b: &mut test::Bencher) { b.iter(sums::other) }
#[bench]
fn spins(b: &mut test::Bencher) {
    b.iter(|| { let began = Instant::now(); sums::total(); while began.elapsed() < Duration::from_micros(200) {} })
}
"#;
    let sandbox = Sandbox::repository(&[
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", &format!("#![cfg_attr(test, feature(test))]\n{RUST_SUMS}{inner}")),
        ("benches/outer.rs", benches),
        (".gitignore", "target\nCargo.lock"),
    ]);
    sandbox.iron(&["init"]).exits(0).says("libtest, with 3 benchmarks");
    let report = gate_slower(&sandbox, "src/lib.rs");
    assert_eq!(having(&report, "verdict", "regression"), ["inner (sums)"], "{report}");
    assert_eq!(having(&report, "basis", "same_code"), ["other (outer)"], "{report}");
    let rows = report["metrics"].as_array().unwrap();
    let spins = rows.iter().find(|row| row["benchmark"] == "spins (outer)").unwrap();
    assert!(
        spins["baseline"].as_f64() > Some(190_000.0),
        "its own clock must not run fast: {spins}"
    );
}

#[test]
#[ignore = "needs gungraun-runner and valgrind"]
fn gungraun() {
    let version = Command::new("gungraun-runner").arg("--version").output().unwrap().stdout;
    let version = String::from_utf8(version).unwrap();
    let manifest = format!(
        "{MANIFEST}[dev-dependencies]\ngungraun = '={}'\n[[bench]]\nname = 'counts'\nharness = false\n\
         [profile.bench]\nopt-level = 0\n",
        version.split_whitespace().last().unwrap()
    );
    let benches = "use gungraun::{library_benchmark, library_benchmark_group, main};\n\
                   #[library_benchmark]\n#[bench::once(1)]\nfn total(_n: u32) -> u64 { sums::total() }\n\
                   #[library_benchmark]\nfn other() -> u64 { sums::other() }\n\
                   library_benchmark_group!(name = all; benchmarks = total, other);\nmain!(library_benchmark_groups = all);\n";
    let sandbox = Sandbox::repository(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", RUST_SUMS),
        ("benches/counts.rs", benches),
        (".gitignore", "target\nCargo.lock"),
    ]);
    sandbox.iron(&["init"]).exits(0).says("Gungraun, with 2 benchmarks");
    let report = gate_slower(&sandbox, "src/lib.rs");
    assert_eq!(having(&report, "verdict", "regression"), ["counts::all::total once"], "{report}");
    assert!(having(&report, "verdict", "no_change").contains(&"counts::all::other"), "{report}");
}

#[test]
#[ignore = "installs tinybench and mitata with npm"]
fn tinybench_and_mitata() {
    let sandbox = Sandbox::new();
    install(&sandbox, "npm install --no-audit --no-fund --prefix . tinybench@6 mitata@1");
    let (fine, bad) = ("() => new Array(999).fill(0)", "() => { throw new Error() }");
    let tinybench = format!(
        "import {{ Bench }} from 'tinybench'; const bench = new Bench({{ time: 5, warmupTime: 0 }});\n\
         await bench.add('fine', {fine}).add('bad', {bad}).run();"
    );
    for script in [
        format!("{tinybench} console.log(JSON.stringify(bench.table()))"),
        format!(
            "{tinybench} console.log(JSON.stringify(bench.tasks.map(({{ name, result }}) => ({{ name, result }}))))"
        ),
        format!(
            "import {{ bench, run }} from 'mitata'; bench('fine', {fine}); bench('bad', {bad}); await run({{ format: 'json' }})"
        ),
    ] {
        sandbox.write("bench.mjs", &script);
        let run = sandbox.iron(&[
            "ab",
            "node bench.mjs",
            "node bench.mjs",
            "--format=auto",
            "--runs=1",
            "--report=json",
        ]);
        assert!(run.row("fine", "time")["candidate"].as_f64() > Some(0.0), "{script}");
        assert_eq!(having(&run.json(), "verdict", "failed"), ["bad"], "{script}");
    }
}

/// The table is the manual's. Scripts stand in for Maven and for JMH's jar, which lists and selects
/// its benchmarks in this way.
#[test]
fn the_manuals_recipe_for_jmh() {
    let manual = std::fs::read_to_string(repository_file("docs/harnesses.md")).unwrap();
    let table = manual.split("```toml\n").find(|block| block.contains("\"jmh\"")).unwrap();
    let table = table.split("```").next().unwrap().replace("mvn -q package", "true");
    let jar = r#"all="sums.Sums.total sums.Sums.totalOfNothing"
if [ "$1" = -l ]; then echo "Benchmarks: "; printf '%s\n' $all; exit; fi
for output; do :; done
name=$(printf '%s\n' $all | grep -E "$1" | head -n 1)
[ "$name" = sums.Sums.total ] && time=5000 || time=20
echo "[{\"benchmark\": \"$name\", \"mode\": \"avgt\", \"primaryMetric\": {\"score\": $time, \"scoreUnit\": \"ns/op\"}}]" > "$output""#;
    let table = table.replace("java -jar target/benchmarks.jar", "sh jar.sh");
    let report =
        gate_slower(&Sandbox::repository(&[("iron.toml", &table), ("jar.sh", jar)]), "jar.sh");
    assert_eq!(having(&report, "verdict", "regression"), ["sums.Sums.total mode=avgt"], "{report}");
    assert_eq!(
        having(&report, "verdict", "no_change"),
        ["sums.Sums.totalOfNothing mode=avgt"],
        "{report}"
    );
}
