//! A loss made in `iron.toml` must show, so the base is built and run in its own way.

use crate::sandbox::Sandbox;

const STRICT: [&str; 3] = ["bench", "--strict", "--report=json"];

/// Its time is the product of what the two builds wrote and of two variables.
const SCRIPT: &str = r#"echo "Benchmark$1 1 $(($(cat shared) * $(cat own) * SHARED * OWN)) ns/op""#;

fn config([shared_build, own_build, shared_env, own_env]: [u32; 4]) -> String {
    format!(
        "build = 'echo {shared_build} > shared'\nenv.SHARED = {shared_env}\n{}",
        bench("Old", &format!("build = 'echo {own_build} > own'\nenv.OWN = {own_env}"))
    )
}

fn bench(name: &str, keys: &str) -> String {
    format!("[[bench]]\nname = '{name}'\nformat = 'go'\ncommand = 'sh bench.sh {name}'\n{keys}\n")
}

fn branch(changed: &str) -> Sandbox {
    let files =
        [("iron.toml", &*config([10; 4])), ("bench.sh", SCRIPT), (".gitignore", "shared\nown")];
    let sandbox = Sandbox::repository(&files);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit(&[("iron.toml", changed)]);
    sandbox
}

#[test]
fn a_loss_in_either_build_or_either_env_fails() {
    for key in 0..4 {
        let mut values = [10; 4];
        values[key] = 15;
        let row = branch(&config(values)).iron(&STRICT).exits(1).row("BenchmarkOld", "ns/op");
        assert_eq!((&row["baseline"], &row["candidate"]), (&10_000.0.into(), &15_000.0.into()));
    }
}

#[test]
fn a_new_benchmark_takes_the_working_trees_build_without_spoiling_the_bases() {
    let added = bench("New", "build = 'echo 10 > own'\nenv.OWN = 10");
    let run = branch(&(config([15, 10, 10, 10]) + &added)).iron(&STRICT).exits(1);
    assert_eq!(run.row("BenchmarkOld (Old)", "ns/op")["verdict"], "regression");
    assert_eq!(run.row("BenchmarkNew (New)", "ns/op")["verdict"], "no_change");
}

#[test]
fn a_branch_that_changes_both_a_build_and_its_command_is_still_compared() {
    let moved = config([10; 4])
        .replace("> own", "> own; touch new")
        .replace("sh bench", "cat new && sh bench");
    let run = branch(&moved).iron(&STRICT).exits(0).reports("built and run in its own way");
    assert_eq!(run.json()["decision"], "pass");
}
