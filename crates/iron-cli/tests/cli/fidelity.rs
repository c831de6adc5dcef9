//! A gate measures what the user's own command would: the same dependencies, state and clock.

use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

/// A command whose figure is the number that `script` prints.
fn counting(share: &str, script: &str) -> String {
    format!(
        "share = ['{share}']\n[[bench]]\nname = 'b'\ncommand = '{script}'\ntimed = false\n\
         metrics.steps = {{ regex = '(\\d+)', better = 'lower', kind = 'count' }}\n"
    )
}

fn gate(sandbox: &Sandbox) -> Run {
    sandbox.iron(&["bench", "--strict", "--against=main", "--runs=1", "--no-skip", "--report=json"])
}

fn sides(row: &Value) -> [f64; 2] {
    ["baseline", "candidate"].map(|side| row[side].as_f64().unwrap())
}

#[test]
#[ignore = "needs python3 with pip"]
fn each_side_has_the_python_packages_of_its_own_requirements() {
    let make_wheels = "import os, zipfile\nos.mkdir('wheels')\nfor n in '12':\n\
        \twith zipfile.ZipFile(f'wheels/dep-{n}-py3-none-any.whl', 'w') as wheel:\n\
        \t\twheel.writestr('dep.py', f'STEPS = {n}')\n\
        \t\tfiles = dict(METADATA=f'Metadata-Version: 2.1\\nName: dep\\nVersion: {n}', RECORD='',\n\
        \t\t\tWHEEL='Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any')\n\
        \t\tfor name in files: wheel.writestr(f'dep-{n}.dist-info/{name}', files[name])\n";
    let pin = |version| format!("--no-index\n--find-links wheels\ndep=={version}\n");
    let sandbox = Sandbox::repository(&[(".gitignore", ".venv\n")]);
    let run = |program: &str, args: &[&str]| Run::of(sandbox.command(program).args(args)).exits(0);
    let install = || run(".venv/bin/python", &["-m", "pip", "install", "-r", "requirements.txt"]);
    run("python3", &["-c", make_wheels]);
    run("python3", &["-m", "venv", ".venv"]);
    sandbox.commit(&[
        ("iron.toml", &counting(".venv", ".venv/bin/python main.py")),
        ("main.py", "import dep\nprint(dep.STEPS)\n"),
        ("requirements.txt", &pin(1)),
    ]);
    install();
    sandbox.git(&["switch", "-qc", "upgrade"]);
    sandbox.commit(&[("requirements.txt", &pin(2))]);
    gate(&sandbox).exits(2).says("asks for dep==2, but 1 is installed");

    install();
    assert_eq!(sides(&gate(&sandbox).exits(1).row("b", "steps")), [1.0, 2.0]);
    assert_eq!(run(".venv/bin/python", &["main.py"]).stdout.trim(), "2");
}

#[test]
#[ignore = "needs npm"]
fn each_side_has_the_node_packages_of_its_own_lock_file() {
    let sandbox = Sandbox::repository(&[
        ("iron.toml", &counting("node_modules", "node main.js")),
        ("main.js", "console.log(require('dep'))"),
        ("package.json", r#"{"name": "app"}"#),
        (".gitignore", "node_modules\n"),
    ]);
    let run = |program: &str, args: &[&str]| Run::of(sandbox.command(program).args(args)).exits(0);
    for (version, branch) in [(1, "main"), (2, "upgrade")] {
        let manifest = format!(r#"{{"name": "dep", "version": "{version}.0.0"}}"#);
        sandbox.write("../package/package.json", manifest);
        sandbox.write("../package/index.js", format!("module.exports = {version}"));
        let archive = format!("./dep-{version}.tgz");
        sandbox.git(&["switch", "-qC", branch]);
        run("tar", &["-czf", &archive, "-C", "..", "package"]);
        run("npm", &["install", "--offline", "--no-audit", &archive]);
        sandbox.commit(&[]);
    }
    for _ in 0..2 {
        assert_eq!(sides(&gate(&sandbox).exits(1).row("b", "steps")), [1.0, 2.0]);
    }
    assert_eq!(run("node", &["main.js"]).stdout.trim(), "2");
}

#[test]
#[ignore = "needs go"]
fn a_go_benchmark_has_the_state_of_its_siblings_and_a_clock_that_suits_it() {
    let source = r#"package m
import ("testing"; "time")
var sink int
func work(b *testing.B) { for i := 0; i < b.N*1000; i++ { sink += i } }
func BenchmarkAll(b *testing.B) {
    var data []int
    b.Run("write", func(b *testing.B) { data = []int{1}; work(b) })
    b.Run("read", func(b *testing.B) { sink += data[0]; work(b) })
    b.Run("stops", func(b *testing.B) { for i := 0; i < b.N; i++ { b.StopTimer(); b.StartTimer(); sink += i } })
    b.Run("own", func(b *testing.B) { t := time.Now(); work(b); b.ReportMetric(float64(time.Since(t))/float64(b.N), "ns/op") })
    b.Run("sleeps", func(b *testing.B) { for i := 0; i < b.N; i++ { time.Sleep(time.Millisecond) } })
    b.ResetTimer()
}
"#;
    let sandbox = Sandbox::repository(&[
        ("go.mod", "module m\ngo 1.19\n"),
        ("m_test.go", source),
        ("iron.toml", "[[bench]]\nname = 'b'\nharness = 'go'\nlayouts = 0\nenv.GOMAXPROCS = 1\n"),
    ]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("m_test.go", &source.replace("sink += i", "sink -= i"))]);
    let run = sandbox
        .iron(&["bench", "--against=main", "--runs=1", "--no-skip", "--report=json"])
        .exits(0);
    let clock =
        |name| run.row(&format!("BenchmarkAll/{name} (m)"), "ns/op")["method"]["clock"].clone();
    assert_eq!(["read", "stops", "own", "sleeps"].map(clock), ["cpu", "wall", "wall", "wall"]);
}

#[test]
#[ignore = "needs pytest-benchmark"]
fn a_pytest_benchmark_has_the_state_of_its_siblings_and_one_name_on_both_sides() {
    let tests = "import pytest\ndata = []\n\
                 def test_write(benchmark):\n    data.append(1)\n    benchmark(len, data)\n\
                 @pytest.mark.parametrize('it', [__file__, object()], ids=str)\n\
                 def test_read(benchmark, it):\n    benchmark(data.__getitem__, 0)\n";
    let sandbox = Sandbox::repository(&[
        ("test_a.py", tests),
        ("iron.toml", "[[bench]]\nname = 'b'\nharness = 'pytest-benchmark'\n"),
    ]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("test_a.py", &tests.replace("data = []", "data = list()"))]);
    let args =
        ["bench", "--against=main", "--runs=1", "--no-skip", "-f", "test_read", "--report=json"];
    let run = sandbox.iron(&args).exits(0);
    for id in ["test_a.py", "<object object>"] {
        let row = run.row(&format!("test_a.py::test_read[{id}]"), "time");
        assert!(sides(&row).iter().all(|&time| time > 0.0), "{row}");
    }
}
