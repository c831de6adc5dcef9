//! Benchmarks that a change cannot reach are spared, and no others.
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

const GATE: [&str; 3] = ["bench", "--against=main", "--strict"];

/// Each benchmark prints the time that its own file holds.
const CONFIG: &str = r#"
[[bench]]
name = "encode"
command = "sh bench.sh Encode"
format = "go"

[[bench]]
name = "decode"
command = "sh bench.sh Decode"
format = "go"
"#;

const SCRIPT: &str = r#"
echo "Benchmark$1 10 $(cat $1) ns/op"
"#;

/// Each kernel's "time" is the count of its steps, so no test depends on the clock.
const PROGRAM: &str = r#"
#include <stdio.h>
#include <string.h>
volatile int steps;
static const int sizes[] = {100, 200, 300};
__attribute__((noinline)) void spin(int count) { while (count--) steps++; }
__attribute__((noinline)) void encode(void) { spin(1000); }
__attribute__((noinline)) void look_up(int at) { spin(sizes[at]); }
__attribute__((noinline)) void decode(void) { spin(2000); }
int main(int count, char **words) {
    if (count == 1) return puts("BenchmarkEncode\nBenchmarkLookUp\nBenchmarkDecode") < 0;
    if (strstr(words[1], "Encode")) steps = 0, encode(), printf("BenchmarkEncode 1 %d ns/op\n", steps);
    if (strstr(words[1], "LookUp")) steps = 0, look_up(count), printf("BenchmarkLookUp 1 %d ns/op\n", steps);
    if (strstr(words[1], "Decode")) steps = 0, decode(), printf("BenchmarkDecode 1 %d ns/op\n", steps);
}
"#;

const PROGRAM_CONFIG: &str = r#"
build = "cc -O1 -g -o kernels kernels.c"
[[bench]]
name = "kernels"
list = "./kernels"
command = "./kernels {filter}"
format = "go"
"#;

fn project(config: &str) -> Sandbox {
    on_branch(&[
        ("iron.toml", config),
        ("bench.sh", SCRIPT),
        ("Encode", "1000"),
        ("Decode", "1000"),
    ])
}

fn on_branch(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::repository(files);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox
}

impl Sandbox {
    fn gate_with(&self, flags: &[&str]) -> Run {
        self.iron(&[&GATE, flags].concat())
    }

    /// Commits one edit, on top of `main` alone.
    fn edit_main(&self, name: &str, old: &str, new: &str) {
        self.git(&["reset", "-q", "--hard", "main"]);
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old}");
        self.commit(&[(name, &text.replacen(old, new, 1))]);
    }

    /// The benchmarks that a gate measures, in the order of their names, each with its reason.
    fn reached(&self, flags: &[&str]) -> Vec<String> {
        let report = self.gate_with(&[&["--report=json", "--runs=1"], flags].concat()).json();
        let rows = report["metrics"].as_array().unwrap().iter();
        let describe = |row: &Value| {
            let mut caveats = row["caveats"].as_array().unwrap().iter();
            let reason = caveats.find(|caveat| caveat["kind"] == "reached");
            let reason = reason.map_or("", |caveat| caveat["message"].as_str().unwrap());
            let name = row["benchmark"].as_str().unwrap().split(" (").next().unwrap();
            format!("{name}{}", reason.replace("measured because", ":"))
        };
        let mut reached = Vec::from_iter(rows.filter(|r| r["basis"] != "same_code").map(describe));
        reached.sort();
        reached.dedup();
        reached
    }
}

#[test]
fn a_change_that_reaches_nothing_passes_without_measuring() {
    let sandbox = project(CONFIG);
    sandbox.commit(&[("README.md", "words")]);
    let run = sandbox.gate_with(&["--report=json"]).exits(0);
    let row = run.row("BenchmarkEncode (encode)", "ns/op");
    assert_eq!([&row["verdict"], &row["basis"]], ["no_change", "same_code"]);
    assert_eq!(run.json()["gate"], "pass");
    let comment = sandbox.gate_with(&["--report=markdown"]).exits(0).stdout;
    let first = comment.lines().find(|line| line.contains("Pass")).unwrap();
    assert!(first.contains("this change reaches none of the 2 benchmarks"), "{comment}");
    assert!(
        comment.contains("Spared: 2 rows of 2 benchmarks") && !comment.contains("Encode"),
        "{comment}"
    );
    sandbox.gate_with(&["--all"]).exits(0).reports("BenchmarkEncode").reports("spared");
}

#[test]
fn a_regression_names_the_file_that_reaches_it() {
    let sandbox = project(CONFIG);
    sandbox.commit(&[("Encode", "1100")]);
    sandbox.gate_with(&[]).exits(1).reports(
        "is 10% slower in ns/op. It uses Encode, which differs. 1 of 2 benchmarks is reached.",
    );
}

#[test]
fn a_flag_or_a_key_has_everything_measured() {
    let both = ["BenchmarkDecode", "BenchmarkEncode"];
    assert_eq!(project(CONFIG).reached(&["--no-skip"]), both);
    assert_eq!(project(&format!("skip = false\n{CONFIG}")).reached(&[]), both);
    assert_eq!(project(&format!("{CONFIG}skip = false")).reached(&[]), ["BenchmarkDecode"]);
}

#[test]
fn the_base_itself_is_no_change_to_pass() {
    let run = project(CONFIG).gate_with(&[]).exits(0).reports("--no-skip makes this a noise test");
    assert!(!run.stdout.contains("Pass"));
}

#[test]
fn a_changed_setting_or_lock_file_reaches_its_benchmarks() {
    let sandbox = project(CONFIG);
    sandbox.edit_main("iron.toml", "bench.sh Decode", "bench.sh Decode quickly");
    assert_eq!(sandbox.reached(&[]), ["BenchmarkDecode: its table in iron.toml changed"]);
    sandbox.edit_main("iron.toml", "[[bench]]", "env.MODE = 'slow'\n[[bench]]");
    assert_eq!(sandbox.reached(&[])[1], "BenchmarkEncode: its `env` changed");

    let sandbox = project(CONFIG);
    sandbox.commit(&[("uv.lock", "1")]);
    sandbox.git(&["branch", "-f", "main"]);
    sandbox.commit(&[("uv.lock", "2")]);
    assert_eq!(sandbox.reached(&[])[0], "BenchmarkDecode: uv.lock changed");
}

#[test]
fn a_change_arrives_through_set_up_and_through_what_another_benchmark_writes() {
    let sandbox = project(&format!("{CONFIG}prepare = 'test ! -e slow || true'"));
    sandbox.commit(&[("slow", "")]);
    assert_eq!(sandbox.reached(&[]), ["BenchmarkDecode: it uses slow, which differs"]);

    let config = "[[bench]]\nname = 'reader'\ncommand = 'cat packed || true'\n\
                  [[bench]]\nname = 'writer'\ncommand = 'cp input packed'";
    let sandbox = on_branch(&[("iron.toml", config), ("input", "1"), (".gitignore", "packed")]);
    sandbox.commit(&[("input", "2")]);
    assert_eq!(
        sandbox.reached(&[]),
        [
            "reader: it reads packed, which a reached benchmark writes",
            "writer: it uses input, which differs"
        ]
    );
}

#[test]
fn sides_that_give_other_figures_are_measured_though_no_difference_was_seen() {
    let command = "if [ \"$(pwd -P)\" = \"$(cd $HOME/../project; pwd -P)\" ]; then echo BenchmarkA 1 9 ns/op; \
                   else echo BenchmarkA 1 1 ns/op; fi";
    let sandbox =
        project(&format!("[[bench]]\nname = 'a'\nformat = 'go'\ncommand = '''{command}'''"));
    sandbox.commit(&[("README.md", "words")]);
    assert!(sandbox.reached(&[])[0].contains("its two sides gave different results"));
}

#[test]
fn a_benchmark_that_fails_on_both_sides_is_not_spared() {
    let sandbox = project("[[bench]]\nname = 'a'\ncommand = 'false'");
    sandbox.commit(&[("README.md", "words")]);
    assert_eq!(sandbox.gate_with(&["--report=json"]).row("a", "run")["verdict"], "failed");
}

#[test]
fn a_native_program_is_reached_by_the_functions_and_data_that_each_case_uses() {
    let files = [("iron.toml", PROGRAM_CONFIG), ("kernels.c", PROGRAM), (".gitignore", "kernels")];
    let sandbox = on_branch(&files);
    sandbox.edit_main(
        "kernels.c",
        "volatile",
        "// A comment.\nint cube(int x) { return x * x * x; }\nvolatile",
    );
    assert_eq!(sandbox.reached(&[]), [""; 0]);
    sandbox.edit_main("kernels.c", "300", "310");
    let reached = sandbox.reached(&[]);
    assert!(matches!(&reached[..], [only] if only.contains("look_up, which uses")), "{reached:?}");
    sandbox.edit_main("kernels.c", "1000", "1100");
    sandbox
        .gate_with(&[])
        .exits(1)
        .reports("It runs encode, which changed. 1 of 3 benchmarks is reached.");
}

#[test]
fn shards_spare_rows_and_their_merged_report_counts_them() {
    let sandbox = project(CONFIG);
    sandbox.commit(&[("Decode", "1001")]);
    for shard in ["1", "2"] {
        let run = sandbox.gate_with(&["--report=json", &format!("--shard={shard}/2")]).exits(0);
        sandbox.write(sandbox.home(shard), run.stdout);
    }
    let [one, two] = ["1", "2"].map(|shard| sandbox.home(shard).display().to_string());
    let merged = sandbox.iron(&["merge", &one, &two, "--strict"]).exits(0);
    merged.reports("Pass: no regression. 1 of 2 benchmarks is reached.");
}

#[test]
fn a_spared_result_enters_no_baseline() {
    let sandbox = project(CONFIG);
    sandbox.commit(&[("Decode", "1001")]);
    let file = sandbox.home("candidate.json").display().to_string();
    sandbox.gate_with(&["--json", &file]).exits(0);
    sandbox.iron(&["snap", "--baseline", "--from", &file]).exits(2).says("were spared");
    sandbox.iron(&["snap", "--baseline", "--force", "--from", &file]).exits(0);
    let baseline = sandbox.read(crate::sandbox::BASELINE);
    assert!(baseline.contains("BenchmarkDecode") && !baseline.contains("BenchmarkEncode"));
}

#[test]
fn bisect_does_not_measure_a_commit_that_cannot_reach_its_benchmark() {
    let config = CONFIG.replace("sh bench.sh Encode", "echo >> $HOME/log; sh bench.sh Encode");
    let sandbox = project(&config);
    let commit_notes =
        |from: u32| (from..from + 6).for_each(|n| _ = sandbox.commit(&[("notes", &n.to_string())]));
    commit_notes(0);
    let culprit = sandbox.commit(&[("Encode", "1500")]);
    commit_notes(6);
    let search = |flags: &[&str]| {
        let run = sandbox.iron(&[&["bisect", "main", "-f", "encode"], flags].concat());
        run.reports(&culprit[..7]);
        sandbox.take_log().len()
    };
    assert!(search(&[]) < search(&["--no-skip"]));
}

#[test]
#[ignore = "needs pytest-benchmark"]
fn pytest_cases_are_reached_by_their_functions_and_fixtures() {
    let kernels = "def total(n):\n    return sum(range(n))\n\ndef size():\n    return 2000\n\n\
                   def short():\n    return total(1000)\n";
    let tests = "import pytest, sys, time, kernels\n\n@pytest.fixture(scope='session')\ndef size():\n    return kernels.size()\n\n\
                 def test_a(benchmark, size):\n    benchmark(kernels.total, size)\n\n\
                 def test_b(benchmark):\n    benchmark(kernels.short)\n\n\
                 def test_cut(benchmark):\n    calls = []\n    \
                 benchmark.pedantic(lambda: calls.append(time.sleep(0.05)), rounds=20)\n    \
                 assert len(calls) < 20 or 'iron_reach' not in sys.modules\n\n\
                 def test_c(benchmark, size):\n    benchmark(kernels.total, size + 1)\n";
    let config = "[[bench]]\nname = 'py'\nharness = 'pytest-benchmark'";
    let files = [("iron.toml", config), ("kernels.py", kernels), ("test_it.py", tests)];
    let sandbox = on_branch(&[&files[..], &[(".gitignore", "__pycache__")]].concat());
    sandbox.edit_main("test_it.py", "def test_b", "# A comment.\ndef test_b");
    assert_eq!(sandbox.reached(&[]), [""; 0]);
    sandbox.edit_main("kernels.py", "2000", "2100");
    let reached = sandbox.reached(&[]);
    for case in ["test_a", "test_c"] {
        let wanted = format!("test_it.py::{case}: it runs size in kernels.py, which changed");
        assert!(reached.contains(&wanted), "{reached:?}");
    }
}

#[test]
#[ignore = "needs Go"]
fn a_go_suite_is_sifted_in_batches_and_a_rare_path_is_seen() {
    let mut source = "package sums\n\nimport \"testing\"\n\nvar sink, calls int\n\n\
                      //go:noinline\nfunc rare() int { return 77 }\n\n\
                      func BenchmarkRare(b *testing.B) {\n\tfor i := 0; i < b.N; i++ {\n\
                      \t\tif calls++; calls%5000 == 0 {\n\t\t\tsink += rare()\n\t\t}\n\t}\n}\n"
        .to_owned();
    for number in 0..12 {
        source += &format!(
            "\nfunc Benchmark{number}(b *testing.B) {{\n\tb.Run(\"a|b\", func(b *testing.B) {{\n\
             \t\tfor i := 0; i < b.N; i++ {{\n\t\t\tsink = sink*31 ^ {number}\n\t\t}}\n\t}})\n}}\n"
        );
    }
    let config = "[[bench]]\nname = 'go'\nharness = 'go'";
    let module = ("go.mod", "module sums\n\ngo 1.18\n");
    let sandbox = on_branch(&[("iron.toml", config), module, ("sums_test.go", &source)]);
    sandbox.edit_main("sums_test.go", "77", "78");
    let reached = sandbox.reached(&["--layouts=0"]);
    assert!(matches!(&reached[..], [only] if only.contains("it runs sums.rare")), "{reached:?}");
}

#[test]
#[ignore = "needs Go"]
fn a_case_is_reached_through_what_an_earlier_one_leaves_in_the_process() {
    let source = r#"package sums

import "testing"

var steps = 1

func BenchmarkFirst(b *testing.B) { steps = 100 }

func BenchmarkLater(b *testing.B) { b.ReportMetric(float64(steps), "ns/op") }
"#;
    let config = "[[bench]]\nname = 'go'\nharness = 'go'";
    let module = ("go.mod", "module sums\n\ngo 1.18\n");
    let sandbox = on_branch(&[("iron.toml", config), module, ("sums_test.go", source)]);
    sandbox.edit_main("sums_test.go", "100", "300");
    let reached = sandbox.reached(&["--layouts=0"]);
    assert!(reached[1].contains("it runs after a reached benchmark"), "{reached:?}");
}

#[test]
fn a_server_is_watched_with_its_client() {
    let config = r#"
[[bench]]
name = "api"
prepare = "rm -f answer"
serve = "cp latency next; mv next answer; exec sleep 600"
ready = "test -f answer"
command = "echo BenchmarkGet 1 $(cat answer) ns/op"
format = "go"
"#;
    let sandbox = on_branch(&[("iron.toml", config), ("latency", "100"), (".gitignore", "answer")]);
    sandbox.commit(&[("README.md", "words")]);
    assert_eq!(sandbox.reached(&[]), [""; 0]);
    sandbox.commit(&[("latency", "101")]);
    assert!(sandbox.reached(&[])[0].starts_with("BenchmarkGet: it uses"));
}
