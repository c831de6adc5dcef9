//! The GitHub action's real script, with stand-ins for the runner and the API.

mod cache;
mod comment;
pub(crate) mod release;
mod runner;
mod server;
pub(crate) mod setup;

use std::fs;

use runner::{Runner, TOKEN};

use crate::junit;
use crate::sandbox::Sandbox;

const STRICT: (&str, &str) = ("strict", "true");
/// With no comment, gh is not needed.
const QUIET: (&str, &str) = ("comment", "false");

/// Only counts are judged, so the verdicts do not depend on the machine.
const CONFIG: &str = r#"
build = "sh build.sh"
runs = 2

[[bench]]
name = "first one"
command = "sed 's/.*/BenchmarkA 1 & B\\/op/' a"
format = "go"

[[bench]]
name = "second"
command = "sed 's/.*/BenchmarkB 1 & B\\/op/' b"
format = "go"
"#;

const FILES: [(&str, &str); 4] =
    [("iron.toml", CONFIG), ("build.sh", ""), ("a", "100"), ("b", "100")];

pub(crate) fn project() -> Sandbox {
    Sandbox::repository(&FILES)
}

fn pull_request(origin: Sandbox, changes: &[(&str, &str)]) -> Runner {
    origin.git(&["branch", "topic"]);
    let runner = Runner::new(origin);
    push(&runner, changes);
    runner
}

/// Commits to the pull request, and makes its merge commit as GitHub does.
fn push(runner: &Runner, changes: &[(&str, &str)]) {
    let (origin, base) = (&runner.origin, &runner.base);
    origin.git(&["checkout", "-q", "topic"]);
    origin.commit(changes);
    origin.git(&["checkout", "-q", "--detach", base]);
    origin.git(&["merge", "-q", "--no-ff", "-m", "merge", "topic"]);
    origin.git(&["update-ref", "refs/pull/7/merge", "HEAD"]);
    origin.git(&["checkout", "-q", base]);
}

#[test]
fn a_regression_fails_only_a_strict_job() {
    let runner = pull_request(project(), &[("a", "200")]);
    let job = runner.job(&[QUIET]).ends(false, "1").leads_with("1 regression");
    let job = job.reports("measured live").reports("informs only");
    assert!(job.log.contains("::warning") && !job.log.contains("::error"), "{}", job.log);

    let clone = runner.check_out();
    let job = runner.job_in(&clone, &[QUIET, STRICT, ("budget", "5m")]).ends(true, "1");
    assert_eq!(clone.read_json(&job.values["outputs.report"])["gate"], "fail");
    assert_eq!(clone.git(&["status", "--porcelain"]), "");
    assert_eq!(junit::not_passed(&clone.read(&job.values["outputs.junit"])).len(), 1);
}

#[test]
fn a_merge_queue_is_judged_against_the_entry_ahead() {
    let mut runner = pull_request(project(), &[("a", "200")]);
    runner.base = runner.origin.git(&["rev-parse", "refs/pull/7/merge"]);
    push(&runner, &[("notes", "")]);
    runner.event[0] = "merge_group";
    runner.job(&[QUIET, STRICT]).ends(false, "0").leads_with("Pass");
}

#[test]
fn a_shallow_clone_gets_every_commit_of_the_pull_request() {
    let runner = pull_request(project(), &[]);
    runner.origin.git(&["checkout", "-q", "topic"]);
    for _ in 0..12 {
        runner.origin.commit(&[]);
    }
    push(&runner, &[]);
    let clone = runner.check_out();
    runner.job_in(&clone, &[QUIET]).ends(false, "0");
    assert_eq!(clone.git(&["rev-list", "--count", "--no-merges", "origin/main..HEAD"]), "14");
}

#[test]
fn the_chips_baseline_is_used_where_there_is_one() {
    let origin = project();
    origin.iron(&["snap", "--baseline", "--force"]).exits(0);
    origin.commit(&[]);
    let runner = pull_request(origin, &[("notes", "")]);
    let job = runner.job(&[QUIET, STRICT]).ends(false, "0").reports("test-chip-9.json");
    assert!(!job.log.contains("building the base"), "{}", job.log);
    push(&runner, &[("a", "200")]);
    runner.job(&[QUIET, STRICT]).ends(true, "1").leads_with("1 regression");
}

#[test]
fn a_shallow_clone_is_deepened_to_the_commit_that_was_merged_into() {
    let origin = project();
    for _ in 0..12 {
        origin.commit(&[]);
    }
    origin.git(&["branch", "topic"]);
    // Neither this change nor those after the merge are the pull request's.
    let merged_into = origin.commit(&[("b", "300")]);
    let runner = Runner::new(origin);
    push(&runner, &[("notes", "")]);
    let clone = runner.check_out();
    runner.job_in(&clone, &[QUIET, STRICT]).ends(false, "0").reports(&merged_into[..7]);
    assert_eq!(clone.git(&["rev-parse", "--is-shallow-repository"]), "true");

    for _ in 0..60 {
        runner.origin.commit(&[("b", "50")]);
    }
    runner.job(&[QUIET, STRICT]).ends(false, "0").reports(&merged_into[..7]);

    let clone = runner.check_out();
    clone.commit(&[("made-by-an-earlier-step", "")]);
    runner.job_in(&clone, &[QUIET, STRICT]).ends(false, "0").reports(&merged_into[..7]);
}

#[test]
fn a_trailer_on_an_early_commit_of_the_pull_request_is_fetched() {
    let runner = pull_request(project(), &[("a", "200")]);
    runner.origin.git(&["checkout", "-q", "topic"]);
    runner.origin.git(&["commit", "-q", "--amend", "-m", "Slow down", "-m", "Iron-Accept: *"]);
    (0..3).for_each(|_| push(&runner, &[]));
    runner.job(&[QUIET, STRICT]).ends(false, "0").reports("Iron-Accept");
}

#[test]
fn a_base_that_does_not_build_or_run_is_no_pass() {
    let origin = project();
    origin.commit(&[("build.sh", "echo a secret; exit 1")]);
    let runner = pull_request(origin, &[("build.sh", "")]);
    let job = runner.job(&[QUIET]).ends(false, "2").leads_with("no verdict").reports("base");
    assert!(job.log.contains("a secret") && !job.summary.contains("a secret"), "{}", job.summary);
    runner.job(&[QUIET, STRICT]).ends(true, "2");

    let origin = project();
    origin.git(&["rm", "-q", "b"]);
    origin.commit(&[]);
    let runner = pull_request(origin, &[("b", "100")]);
    runner.job(&[QUIET, STRICT]).ends(true, "2").leads_with("no verdict").reports("second");
}

#[test]
fn a_wrong_input_is_named() {
    let runner = pull_request(project(), &[]);
    for (input, cause) in [
        (("base", "absent"), "cannot fetch the branch absent"),
        (("base", "*"), "name a branch"),
        (("working-directory", "absent"), "working-directory"),
        (("comment-key", "a --> b"), "comment-key"),
        (("shard", "2"), "I/N"),
        (("budget", "soon"), "--budget"),
        (("args", "--accept 'open"), "quote"),
        (("merge", "true"), "no shard"),
    ] {
        runner.job(&[QUIET, input]).ends(false, "2").leads_with("no verdict").reports(cause);
    }
    // A gate that was meant to be on must not be off in silence.
    runner.job(&[QUIET, ("strict", "yes")]).ends(true, "2").reports("true or false");
}

#[test]
fn arguments_reach_iron_as_words() {
    let runner = pull_request(project(), &[("a", "200")]);
    let args = "--accept '*A *' --accept *A\n--hot \"$(touch ran)\" --hot `touch` --hot ;";
    let clone = runner.check_out();
    runner.job_in(&clone, &[QUIET, STRICT, ("args", args)]).ends(false, "0");
    assert!(!clone.path("ran").exists());
}

#[test]
fn a_failure_that_the_report_does_not_show_leads_the_summary() {
    let origin = project();
    origin.commit(&[("iron.toml", &CONFIG.replace("BenchmarkB", "BenchmarkB&"))]);
    let runner = pull_request(origin, &[("b", "101")]);
    runner.job(&[QUIET, STRICT]).ends(false, "0");
    let job = runner.job(&[QUIET, STRICT, ("args", "--fail-on missing")]);
    job.ends(true, "1").leads_with("--fail-on");
}

#[test]
fn a_branchs_name_is_never_code() {
    let mut runner = Runner::new(project());
    runner.base = "x/$(touch${IFS}ran)`touch${IFS}ran`\";'@someone<b>|é".into();
    runner.origin.git(&["branch", "topic"]);
    runner.origin.git(&["branch", "-m", &runner.base]);
    push(&runner, &[("a", "200")]);
    let clone = runner.check_out();
    let job = runner.job_in(&clone, &[QUIET]).ends(false, "1").leads_with("1 regression");
    assert!(!clone.path("ran").exists());
    assert!(!job.summary.contains("'@someone<b>"), "{}", job.summary);

    // A title, or the name of the pull request's own branch, is not even read.
    let action = fs::read_to_string(runner.action.join("action.yml")).unwrap();
    assert!([".title", ".body", "head_ref", "head.ref"].iter().all(|name| !action.contains(name)));
}

#[test]
fn the_token_reaches_the_fetch_and_no_build() {
    let origin = project();
    let seen = origin.home("seen");
    origin.commit(&[("build.sh", &format!("{{ env; git config -l; }} >> {seen:?}; true"))]);
    let runner = pull_request(origin, &[]);
    runner.job(&[QUIET]).ends(false, "0");
    let encoded = "eC1hY2Nlc3MtdG9rZW46bWFkZS11cC10b2tlbg==";
    let seen = fs::read_to_string(seen).unwrap();
    assert!(seen.contains("PATH=") && !seen.contains(TOKEN) && !seen.contains(encoded), "{seen}");

    let clone = runner.check_out();
    clone.git(&["remote", "set-url", "origin", &format!("{}/owner/project", runner.github.url)]);
    runner.job_in(&clone, &[QUIET]).ends(false, "2").reports("cannot fetch");
    assert_eq!(runner.github.state().credentials[0], format!("Basic {encoded}"));
}

#[test]
fn the_project_may_be_in_a_subfolder() {
    let origin = Sandbox::repository(&[]);
    FILES.iter().for_each(|(name, text)| origin.write(format!("my app/{name}"), text));
    origin.commit(&[]);
    let runner = pull_request(origin, &[("my app/a", "200")]);
    runner.job(&[QUIET, STRICT, ("working-directory", "my app")]).ends(true, "1");
}

#[test]
fn shards_merge_and_a_missing_one_is_an_error() {
    let runner = pull_request(project(), &[("a", "200"), ("b", "200")]);
    let merge = [QUIET, STRICT, ("merge", "true")];
    runner.job(&[STRICT, ("shard", "1/2")]).ends(true, "1").leads_with("Shard 1/2");
    runner.job(&[("shard", "2/2"), ("comment-key", "other")]).ends(false, "1");
    runner.job(&merge).ends(true, "2").leads_with("no verdict").reports("missing");

    runner.job(&[("shard", "2/2"), ("budget", "soon")]).ends(false, "2");
    runner.job(&merge).ends(true, "2").reports("--budget");

    fs::remove_dir_all(runner.origin.home("store/iron-benchmarks-shard-2")).unwrap();
    runner.job(&[("shard", "2/2")]).ends(false, "1");
    runner.job(&merge).ends(true, "1").leads_with("2 regressions");
}
