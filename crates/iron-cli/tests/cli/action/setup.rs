//! `iron init --github`, and how the action gets an iron.

use std::fs;

use yaml_rust2::{Yaml, YamlLoader};

use super::{CONFIG, QUIET, STRICT, project, pull_request};
use crate::sandbox::{Run, Sandbox};

const WORKFLOW: &str = ".github/workflows/iron.yml";
const ACTION: &str = ".github/actions/iron";

fn inputs(workflow: &str) -> Yaml {
    steps(workflow).last().unwrap()["with"].clone()
}

fn steps(workflow: &str) -> Vec<Yaml> {
    YamlLoader::load_from_str(workflow).unwrap()[0]["jobs"]["benchmarks"]["steps"]
        .clone()
        .into_vec()
        .unwrap()
}

/// A project with every harness, some of them in a folder whose name needs quotes.
pub(crate) fn of_every_harness() -> Sandbox {
    let keys =
        "criterion divan libtest gungraun go pytest-benchmark asv google-benchmark catch2 vitest";
    let table = |key| format!("[[bench]]\nname = '{key}'\nharness = '{key}'\ncwd = 'my: app'\n");
    let config = String::from_iter(keys.split(' ').map(table));
    Sandbox::repository(&[
        ("iron.toml", &config),
        ("pnpm-lock.yaml", ""),
        ("my: app/uv.lock", ""),
        (".gitmodules", ""),
    ])
}

/// A repository that installs as iron does but builds at once: its binary starts the real one.
pub(crate) fn source() -> Sandbox {
    let manifest = "[package]\nname = \"iron-cli\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\
                    [[bin]]\nname = \"iron\"\npath = \"main.rs\"";
    let main = format!(
        "use std::os::unix::process::CommandExt;
         fn main() {{ _ = std::process::Command::new({:?}).args(std::env::args().skip(1)).exec(); }}",
        env!("CARGO_BIN_EXE_iron")
    );
    Sandbox::repository(&[
        ("Cargo.toml", "[workspace]\nmembers = ['crates/*']\nresolver = '3'"),
        ("Cargo.lock", "version = 4\n[[package]]\nname = \"iron-cli\"\nversion = \"0.1.0\"\n"),
        ("crates/iron-cli/Cargo.toml", manifest),
        ("crates/iron-cli/main.rs", &main),
    ])
}

#[test]
fn init_writes_an_action_that_gates() {
    let origin = project();
    origin.iron(&["init", "--github"]).exits(0).says("IRON_SOURCE");
    assert_eq!(origin.read("iron.toml"), CONFIG);
    assert_eq!(inputs(&origin.read(WORKFLOW))["source"].as_str(), Some("${{ vars.IRON_SOURCE }}"));
    origin.commit(&[]);
    let mut runner = pull_request(origin, &[("a", "200")]);
    let clone = runner.check_out();
    runner.action = clone.path(ACTION);
    runner.job_in(&clone, &[QUIET, STRICT]).ends(true, "1");
}

#[test]
fn init_in_a_subfolder_writes_the_workflow_at_the_top() {
    let mut sandbox = Sandbox::repository(&[("my: app/notes", "")]);
    sandbox.folder.push("my: app");
    sandbox.iron(&["init", "--github", "--source", "ssh://git@example.com/iron #1"]).exits(0);
    assert!(sandbox.path("iron.toml").exists());
    let inputs = inputs(&sandbox.read(format!("../{WORKFLOW}")));
    assert_eq!(inputs["working-directory"].as_str(), Some("my: app"));
    assert_eq!(inputs["source"].as_str(), Some("ssh://git@example.com/iron #1"));
}

#[test]
fn init_replaces_only_with_force_and_never_the_config() {
    let sandbox = project();
    sandbox.write(WORKFLOW, "mine");
    sandbox.iron(&["init", "--github"]).exits(2).says(WORKFLOW).says("--force");
    assert_eq!(sandbox.read(WORKFLOW), "mine");
    assert!(!sandbox.path(ACTION).exists());
    sandbox.iron(&["init", "--github", "--force"]).exits(0);
    sandbox.iron(&["init", "--github"]).exits(0);
    assert_eq!(inputs(&sandbox.read(WORKFLOW))["strict"].as_bool(), Some(false));
    assert_eq!(sandbox.read("iron.toml"), CONFIG);
}

#[test]
fn init_writes_nothing_that_cannot_work() {
    let sandbox = Sandbox::new();
    sandbox.iron(&["init", "--github"]).exits(2).says("git init");
    sandbox.git(&["init", "-q"]);
    for (source, cause) in [
        ("git@example.com:iron.git", "as a URL"),
        ("https://secret@example.com/iron", "credentials"),
        ("https://example.com/${{ secrets.KEY }}", "expression"),
    ] {
        sandbox.iron(&["init", "--github", "--source", source]).exits(2).says(cause);
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn without_an_iron_the_action_says_what_to_set() {
    let mut runner = pull_request(project(), &[]);
    runner.has_iron = false;
    runner.job(&[QUIET]).ends(false, "2").reports("repository variable IRON_SOURCE");
    let nowhere = format!("file://{}", runner.origin.home("nowhere").display());
    runner.job(&[QUIET, STRICT, ("source", &nowhere)]).ends(true, "2").reports("check source");
}

#[test]
fn iron_is_installed_from_its_source_once_for_each_commit() {
    let source = source();
    source.git(&["tag", "-am", "first", "v1"]);
    let url = format!("file://{}", source.folder.display());
    let mut runner = pull_request(project(), &[]);
    runner.has_iron = false;
    let job = runner.job(&[QUIET, ("source", &url)]).ends(false, "0");
    assert!(job.log.contains("Compiling iron-cli"), "{}", job.log);

    source.commit(&[("crates/iron-cli/main.rs", "no Rust")]);
    let job = runner.job(&[QUIET, ("source", &url), ("source-ref", "v1")]).ends(false, "0");
    assert!(!job.log.contains("Compiling"), "{}", job.log);
    runner.job(&[QUIET, ("source", &url)]).ends(false, "2").reports("cargo could not install");
}

#[test]
fn in_irons_repository_the_action_builds_the_files_around_it() {
    let source = source();
    source.iron(&["init", "--github"]).exits(0);
    fs::remove_dir_all(source.path(".git")).unwrap();
    let mut runner = pull_request(project(), &[]);
    (runner.has_iron, runner.action) = (false, source.path(ACTION));
    runner.job(&[QUIET]).ends(false, "0");
    source.write("crates/iron-cli/main.rs", "no Rust");
    runner.job(&[QUIET]).ends(false, "2").reports("cargo could not install");
}

#[test]
#[ignore = "needs actionlint"]
fn the_written_workflow_and_the_manuals_are_clean_under_actionlint() {
    let mut sandbox = Sandbox::repository(&[("app/notes", "")]);
    sandbox.iron(&["init", "--github"]).exits(0);
    let manual =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/ci.md")).unwrap();
    let example = manual.split("```yaml\n").find(|block| block.starts_with("name:")).unwrap();
    sandbox.write(".github/workflows/shards.yml", example.split("```").next().unwrap());
    Run::of(&mut sandbox.command("actionlint")).exits(0);

    fs::remove_file(sandbox.path("iron.toml")).unwrap();
    sandbox.folder.push("app");
    sandbox.iron(&["init", "--github", "--force", "--source", "https://example.com/iron"]).exits(0);
    Run::of(&mut sandbox.command("actionlint")).exits(0);
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflow_sets_up_every_harness_and_runs_in_a_queue_and_on_the_base_branch() {
    let sandbox = of_every_harness();
    sandbox.git(&["branch", "-m", "master"]);
    sandbox.iron(&["init", "--github"]).exits(0);
    Run::of(&mut sandbox.command("actionlint")).exits(0);
    let workflow = sandbox.read(WORKFLOW);
    let tools = [
        "setup-go",
        "setup-python",
        "setup-node",
        "rustup",
        "uv sync",
        "pnpm install",
        "gungraun-runner",
    ];
    let keys = [
        "libbenchmark-dev",
        "submodules: recursive",
        "merge_group",
        "- \"master\"",
        "timeout-minutes",
    ];
    tools
        .iter()
        .chain(&keys)
        .for_each(|part| assert!(workflow.contains(part), "no {part} in {workflow}"));
}

#[test]
#[ignore = "installs pytest-benchmark with pip"]
fn the_steps_for_a_python_project_leave_a_clean_tree_that_can_be_gated() {
    let sandbox = Sandbox::repository(&[
        ("app/pyproject.toml", "[project]\nname = 'sums'\nversion = '1'\n"),
        ("app/src/sums.py", "def total(): return sum(range(99))\n"),
        ("app/test_sums.py", "import sums\ndef test_total(benchmark): benchmark(sums.total)\n"),
    ]);
    sandbox.iron(&["init", "--github", "--no-build"]).exits(0);
    sandbox.commit(&[]);
    for script in steps(&sandbox.read(WORKFLOW)).iter().filter_map(|step| step["run"].as_str()) {
        // pip needs the user's own settings, which the sandbox hides.
        let mut bash = std::process::Command::new("bash");
        bash.args(["-ec", script])
            .current_dir(&sandbox.folder)
            .env("GITHUB_PATH", sandbox.home("path"));
        assert!(bash.status().unwrap().success(), "{script}");
    }
    let path =
        format!("{}:{}", sandbox.read(sandbox.home("path")).trim(), std::env::var("PATH").unwrap());
    Run::of(sandbox.iron_command(&["bench", "--strict"]).env("PATH", path))
        .exits(0)
        .reports("Same code");
}
