//! What `iron init` writes.

use crate::harnesses::criterion_project;
use crate::sandbox::{Run, Sandbox};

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

#[test]
fn a_cargo_project_gets_the_short_form() {
    let sandbox = criterion_project();
    sandbox.iron(&["init", "--no-build"]).exits(0).says("criterion");
    let table = "\n[[bench]]\nname = \"sum\"\nharness = \"criterion\"\ntogether = true\n";
    assert!(sandbox.read("iron.toml").ends_with(table));
}

#[test]
fn an_abandoned_dev_branch_is_not_left_as_the_base() {
    for (date, is_abandoned) in [("2001-01-01T00:00:00Z", true), ("2099-01-01T00:00:00Z", false)] {
        let sandbox = criterion_project();
        let mut commit = sandbox.command("git");
        commit.args(["commit-tree", "-m", "dev", "HEAD^{tree}"]).env("GIT_COMMITTER_DATE", date);
        sandbox.git(&["branch", "dev", Run::of(&mut commit).exits(0).stdout.trim()]);
        sandbox.iron(&["init", "--no-build"]).exits(0);
        assert_eq!(sandbox.read("iron.toml").contains("baseline_ref = \"main\""), is_abandoned);
    }
}

#[test]
#[ignore = "needs go"]
fn a_table_that_gives_no_benchmark_is_commented_out_and_the_others_work() {
    let test = |head: &str, body: &str| {
        format!("{head}package p\nimport \"testing\"\nfunc BenchmarkA(b *testing.B) {{ {body} }}\n")
    };
    let sandbox = Sandbox::repository(&[
        ("go/go.mod", "module m\ngo 1.19\n"),
        (
            "go/tagged/a_test.go",
            &test("//go:build benchmarks\n\n", "for i := 0; i < b.N; i++ { b.Name() }"),
        ),
        ("go/skips/a_test.go", &test("", "b.Skip()")),
        ("go/broken/a_test.go", &test("", "undefined()")),
    ]);
    sandbox
        .iron(&["init"])
        .exits(0)
        .says("go/broken (Go) does not work here")
        .says("2 of its 3 tables");
    sandbox.iron(&["bench", "--runs=1", "--no-diff"]).exits(0).reports("BenchmarkA");

    let skips = "[[bench]]\nname = 'skips'\nharness = 'go'\ncwd = 'go/skips'\n";
    sandbox.commit(&[("iron.toml", &(sandbox.read("iron.toml") + skips))]);
    sandbox.iron(&["bench", "--against=main", "--runs=3"]).exits(0).reports("skips was left out");
}

#[test]
#[ignore = "needs go"]
fn a_table_is_kept_though_its_first_benchmark_crashes() {
    let source = "package p\nimport \"testing\"\nfunc BenchmarkA(b *testing.B) { panic(1) }\n\
                  func BenchmarkB(b *testing.B) { for i := 0; i < b.N; i++ { b.Name() } }\n";
    let sandbox = Sandbox::repository(&[("go.mod", "module m\ngo 1.19\n"), ("a_test.go", source)]);
    sandbox.iron(&["init"]).exits(0).says("with 2 benchmarks");
}
