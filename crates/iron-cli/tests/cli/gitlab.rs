//! `iron init --gitlab`, and its real script with stand-ins for the runner and the API.

mod runner;
mod server;

use runner::{Runner, TOKEN};
use server::OWN_USER;

use crate::action::project;
use crate::action::release::Release;
use crate::action::setup::{of_every_harness, source};
use crate::sandbox::{Run, Sandbox};

const PIPELINE: &str = ".gitlab-ci.yml";
const TEMPLATE: &str = ".gitlab/iron/template.yml";

/// A merge request from the branch `topic` into `main`.
fn merge_request(origin: Sandbox, changes: &[(&str, &str)]) -> Runner {
    origin.iron(&["init", "--gitlab"]).exits(0);
    origin.commit(&[]);
    origin.git(&["checkout", "-qb", "topic"]);
    origin.commit(changes);
    Runner::new(origin)
}

#[test]
fn a_regression_is_reported_in_every_form_from_one_measurement() {
    let runner = merge_request(project(), &[("a", "200")]);
    let job = runner.job(&[]).exits(1).leads_with("1 regression");
    assert!(matches!(&job.not_passed()[..], [test] if test.starts_with("failure: ")));
    assert_eq!(job.clone.read_json(".iron-ci/report/report.json")["gate"], "fail");
    assert_eq!(job.clone.git(&["status", "--porcelain"]), "");
    assert_eq!(runner.gitlab.state().tokens, [""; 0]);

    let job = runner.job(&[("IRON_ARGS", "--accept '*A *' --accept *A")]).exits(0);
    assert_eq!(job.not_passed(), [""; 0]);
}

#[test]
fn fail_on_reaches_the_junit_file() {
    let origin = project();
    origin.commit(&[("iron.toml", &origin.read("iron.toml").replace("BenchmarkB", "BenchmarkB&"))]);
    let runner = merge_request(origin, &[("b", "101")]);
    for (args, code, element) in [("", 0, "skipped"), ("--fail-on missing", 1, "failure")] {
        let tests = runner.job(&[("IRON_ARGS", args)]).exits(code).not_passed();
        assert!(matches!(&tests[..], [test] if test.starts_with(element)), "{tests:?}");
    }
}

#[test]
fn the_base_is_the_commit_that_the_pipeline_builds_on() {
    let mut runner = merge_request(project(), &[]);
    let origin = &runner.origin;
    let left_at = origin.git(&["rev-parse", "main"]);
    for _ in 0..12 {
        origin.commit(&[]);
    }
    // This loss is the target branch's own.
    origin.git(&["checkout", "-q", "main"]);
    let tip = origin.commit(&[("b", "300")]);
    for (is_merged_result, base) in [(false, left_at), (true, tip)] {
        runner.is_merged_result = is_merged_result;
        let job = runner.job(&[]).exits(0);
        assert!(job.markdown().contains(&base[..7]), "{}", job.markdown());
        let commits = job.clone.git(&["rev-list", "--count", "--no-merges", &format!("{base}..")]);
        assert_eq!(commits, "13");
    }
}

#[test]
fn an_error_is_never_a_green_widget() {
    let origin = project();
    origin.commit(&[("build.sh", "echo a secret; exit 1")]);
    let runner = merge_request(origin, &[("build.sh", "")]);
    for (variable, cause) in [
        (("IRON_ARGS", ""), "base"),
        (("IRON_ARGS", "--accept 'open"), "quote"),
        (("IRON_WORKING_DIRECTORY", "absent"), "no folder absent"),
    ] {
        let job = runner.job(&[variable]).exits(2).leads_with("no verdict");
        let markdown = job.markdown();
        assert!(markdown.contains(cause) && !markdown.contains("a secret"), "{markdown}");
        assert!(job.not_passed().contains(&"error: gate".into()));
    }
}

#[test]
#[ignore = "needs curl and jq"]
fn a_later_push_updates_its_own_note_on_a_later_page() {
    let origin = project();
    let seen = origin.home("seen");
    origin.commit(&[("build.sh", &format!("env >> {seen:?}"))]);
    let runner = merge_request(origin, &[("a", "200")]);
    let marker = "<!-- iron: iron -->";
    let mut notes = vec![(OWN_USER + 1, format!("{marker} I wrote this myself")); 130];
    notes[3] = (OWN_USER, "<!-- iron: iron-arm -->".into());
    runner.gitlab.state().notes = notes.clone();

    let first = runner.job(&[TOKEN]).exits(1);
    notes.push((OWN_USER, format!("{marker}\n\n{}", first.markdown())));
    assert_eq!(runner.gitlab.state().notes, notes, "{}", first.run.stderr);
    runner.origin.commit(&[("a", "100")]);
    notes[130].1 = format!("{marker}\n\n{}", runner.job(&[TOKEN]).exits(0).markdown());
    assert_eq!(runner.gitlab.state().notes, notes);
    assert!(runner.gitlab.state().tokens.iter().all(|sent| sent == TOKEN.1));
    let seen = std::fs::read_to_string(seen).unwrap();
    assert!(seen.contains("PATH=") && !seen.contains(TOKEN.1), "{seen}");

    runner.job(&[(TOKEN.0, "expired")]).exits(0).run.says("the note was not written");
    assert_eq!(runner.gitlab.state().notes, notes);
}

#[test]
#[ignore = "needs curl and sha256sum"]
fn iron_comes_from_a_release_or_from_its_source() {
    let mut runner = merge_request(project(), &[]);
    runner.has_iron = false;
    assert!(runner.job(&[]).exits(2).markdown().contains("IRON_SOURCE"));

    let release = Release::of_iron();
    let job = runner.job(&[("IRON_SOURCE", &release.url)]).exits(0);
    assert!(!job.run.stderr.contains("Compiling"));
    release.damage();
    runner.job(&[("IRON_SOURCE", &release.url)]).exits(2).run.says("not the expected one");

    let source = source();
    let variables = [("IRON_SOURCE", &*format!("file://{}", source.folder.display()))];
    let job = runner.job(&variables).exits(0);
    assert!(job.run.stderr.contains("Compiling"));
    assert!(!runner.job_in(job.clone, &variables).exits(0).run.stderr.contains("Compiling"));
}

#[test]
fn init_never_replaces_the_users_pipeline() {
    let sandbox = project();
    sandbox.write(PIPELINE, "mine");
    let run = sandbox.iron(&["init", "--gitlab", "--force"]).exits(0);
    run.says("left as it is").says(&format!("local: {TEMPLATE}")).says("extends: .iron");
    sandbox.write(TEMPLATE, "edited");
    sandbox.iron(&["init", "--gitlab"]).exits(2).says(TEMPLATE).says("--force");
    assert_eq!([PIPELINE, TEMPLATE].map(|name| sandbox.read(name)), ["mine", "edited"]);
    sandbox.iron(&["init", "--gitlab", "--github"]).exits(2);
    sandbox.iron(&["init", "--source", "https://example.com/iron"]).exits(2).says("--gitlab");
}

#[test]
fn a_subfolder_and_a_source_reach_the_job_as_they_are() {
    let (mut origin, project) = (Sandbox::repository(&[]), project());
    for name in ["iron.toml", "build.sh", "a", "b"] {
        origin.write(format!("my: $app/{name}"), project.read(name));
    }
    origin.folder.push("my: $app");
    origin.iron(&["init", "--gitlab", "--source", "https://example.com/$iron #1"]).exits(0);
    origin.folder.pop();
    assert!(origin.read(TEMPLATE).ends_with("IRON_SOURCE: \"https://example.com/$$iron #1\"\n"));
    origin.commit(&[]);
    origin.git(&["checkout", "-qb", "topic"]);
    origin.commit(&[("my: $app/a", "200")]);
    Runner::new(origin).job(&[]).exits(1);
}

#[test]
#[ignore = "needs check-jsonschema"]
fn the_written_files_and_the_manuals_fit_gitlabs_schema() {
    let sandbox = of_every_harness();
    sandbox.iron(&["init", "--gitlab", "--source", "https://example.com/iron"]).exits(0);
    assert!(
        ["golang-go", "uv sync", "pnpm install"]
            .iter()
            .all(|own| sandbox.read(PIPELINE).contains(own))
    );
    let manual = std::fs::read_to_string(crate::generated::repository_file("docs/ci.md")).unwrap();
    let example = manual.split("```yaml\n").find(|block| block.starts_with("include:")).unwrap();
    sandbox.write("example.yml", example.split("```").next().unwrap());
    let args = ["--builtin-schema", "vendor.gitlab-ci", PIPELINE, TEMPLATE, "example.yml"];
    Run::of(sandbox.command("check-jsonschema").args(args)).exits(0);
}

#[test]
fn the_bases_build_is_kept_for_the_next_job() {
    let origin = project();
    let log = origin.home("builds");
    origin.commit(&[("build.sh", &format!("case $PWD in *.iron/*) echo base >> {log:?};; esac"))]);
    let runner = merge_request(origin, &[("a", "200")]);
    let first = runner.job(&[]).exits(1);
    runner.job_in(first.clone, &[]).exits(1);
    assert_eq!(std::fs::read_to_string(log).unwrap(), "base\n");
}

#[test]
#[ignore = "needs curl and jq"]
fn a_merge_request_with_no_change_can_go_without_a_note() {
    let runner = merge_request(project(), &[("notes", "")]);
    runner.job(&[TOKEN, ("IRON_NOTE", "changes")]).exits(0);
    assert_eq!(runner.gitlab.state().notes, []);
    runner.origin.commit(&[("a", "200")]);
    runner.job(&[TOKEN, ("IRON_NOTE", "changes")]).exits(1);
    assert_eq!(runner.gitlab.state().notes.len(), 1);
}
