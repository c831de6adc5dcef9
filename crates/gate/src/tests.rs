//! The whole gate, on sessions that invent their timings by a clock of their own.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;
use iron_config::{Commands, Config};
use iron_envelope::{Benchmark, Better, Failure, Metric};
use iron_measure::{BuiltWorkload, Listing, RunOrder, RunResult, Session, Sessions, Tools};
use iron_process::RunFault;
use iron_schedule::Plan;
use iron_verdict::{Decision, Row, Verdict};
use tempfile::TempDir;

use crate::outcome::Outcome;
use crate::request::{Keep, Request, Source};
use crate::run::run_on;
use crate::settings::Settings;
use crate::status::Status;

const CASES: [&str; 4] = ["decode", "encode", "parse", "sort"];

/// What the machine does to the runs, and what the change does to the candidate's.
#[derive(Clone, Copy)]
struct Script {
    /// The standard deviation of a run's time, as a fraction.
    noise: f64,
    /// What multiplies the time of the candidate's first case.
    loss: f64,
    /// The candidate's first case crashes in the run with this number.
    crashes_in: Option<usize>,
}

const UNCHANGED: Script = Script { noise: 0.01, loss: 1.0, crashes_in: None };

/// Every run takes a second of its clock.
#[derive(Clone)]
struct Machine {
    script: Script,
    state: Arc<Mutex<(Rng, Instant)>>,
}

struct Scripted {
    machine: Machine,
    is_candidate: bool,
    runs_of_first: AtomicUsize,
}

impl Sessions for Machine {
    fn open<'a>(&self, built: BuiltWorkload<'a>, _: &'a Plan) -> Box<dyn Session + 'a> {
        let is_candidate = !built.is_older && &*built.workload.command != "old";
        Box::new(Scripted { machine: self.clone(), is_candidate, runs_of_first: 0.into() })
    }

    fn now(&self) -> Instant {
        self.state.lock().unwrap().1
    }
}

impl Session for Scripted {
    fn list(&mut self, _: &mut Tools) -> Result<Option<Listing>, RunFault> {
        Ok(Some(Listing { names: CASES.map(String::from).into(), startup: Duration::ZERO }))
    }

    fn run(&self, order: RunOrder<'_>, _: &mut Tools) -> Result<RunResult, RunFault> {
        let (script, name) = (self.machine.script, *order.cases.first().unwrap_or(&CASES[0]));
        let (rng, clock) = &mut *self.machine.state.lock().unwrap();
        *clock += Duration::from_secs(1);
        let is_changed = self.is_candidate && name == CASES[0];
        let earlier = self.runs_of_first.fetch_add(is_changed.into(), Ordering::Relaxed);
        if is_changed && script.crashes_in == Some(earlier + 1) {
            return Err(RunFault::new(Failure::NoResult, "it crashed"));
        }
        let normal = (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0;
        let time = (script.noise * normal).exp() * if is_changed { script.loss } else { 1.0 };
        let time = Metric::from_value("time", time).with_better(Better::Lower);
        Ok(RunResult {
            results: vec![Benchmark::new(name).with_metric(time)],
            ..Default::default()
        })
    }
}

/// A repository whose branch is one commit ahead of `main`.
struct Branch {
    folder: TempDir,
    config: Config,
}

impl Branch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("project");
        fs::create_dir(&root).unwrap();
        let keys = "[[bench]]\nname = 'b'\ncommand = 'b {filter}'\nformat = 'go'\nlist = 'b'";
        fs::write(root.join(Config::FILE_NAME), keys).unwrap();
        git(&root, "init -q -b main");
        git(&root, "add -A");
        git(&root, "commit -q -m Begin");
        git(&root, "switch -q -c work");
        fs::write(root.join("code"), "changed").unwrap();
        git(&root, "add -A");
        git(&root, "commit -q -m Change");
        Self { config: Config::find(&root).unwrap().unwrap(), folder }
    }

    fn settings(&self, seed: u64) -> Settings {
        let mut settings = Settings::new(self.folder.path().join("cache"));
        (settings.plan.seed, settings.device) = (Some(seed), Some("chip".into()));
        // Invented sessions run nothing that could be watched.
        settings.plan.no_skip = true;
        settings
    }

    fn gate(&self, script: Script, settings: &Settings) -> Outcome {
        ask(script, &Request::new(&self.config, settings))
    }
}

fn git(root: &Path, words: &str) {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]);
    assert!(git.args(words.split(' ')).current_dir(root).status().unwrap().success());
}

fn ask(script: Script, request: &Request<'_>) -> Outcome {
    let rng = Rng::with_seed(request.settings.plan.seed.unwrap());
    let machine = Machine { script, state: Arc::new(Mutex::new((rng, Instant::now()))) };
    run_on(&machine, request, &mut |_| {}).unwrap()
}

fn row<'a>(outcome: &'a Outcome, name: &str) -> &'a Row {
    outcome.comparison.metrics.iter().find(|row| row.benchmark == name).unwrap()
}

#[test]
fn unchanged_code_passes_and_noise_never_fails_it() {
    let branch = Branch::new();
    for seed in 0..10 {
        let quiet = branch.gate(UNCHANGED, &branch.settings(seed));
        assert_eq!((quiet.comparison.decision, quiet.status), (Decision::Pass, Status::Success));
        let noisy = branch.gate(Script { noise: 0.1, ..UNCHANGED }, &branch.settings(seed));
        assert_eq!(noisy.status, Status::Success, "seed {seed}");
    }
}

#[test]
fn a_loss_of_five_per_cent_fails_its_own_row_and_no_other() {
    let branch = Branch::new();
    for seed in 0..10 {
        let outcome = branch.gate(Script { loss: 1.05, ..UNCHANGED }, &branch.settings(seed));
        assert_eq!(
            (outcome.comparison.decision, outcome.status),
            (Decision::Fail, Status::Failure)
        );
        let regressed = CASES.map(|name| row(&outcome, name).verdict == Verdict::Regression);
        assert_eq!(regressed, [true, false, false, false], "seed {seed}");
        let change = row(&outcome, CASES[0]).delta_rel.unwrap();
        assert!((0.035..0.065).contains(&change), "seed {seed}: {change}");
    }
}

#[test]
fn one_crash_fails_the_gate_and_the_other_cases_are_still_decided() {
    let branch = Branch::new();
    let outcome = branch.gate(Script { crashes_in: Some(4), ..UNCHANGED }, &branch.settings(1));
    assert_eq!(outcome.status, Status::Failure);
    assert_eq!(row(&outcome, CASES[0]).verdict, Verdict::Failed);
    assert!(CASES[1..].iter().all(|name| !row(&outcome, name).is_open()));
}

#[test]
fn a_budget_that_runs_out_is_kept_and_is_no_pass() {
    let branch = Branch::new();
    let mut settings = branch.settings(1);
    settings.plan.budget = Some(Duration::from_secs(50));
    let outcome = branch.gate(Script { noise: 0.2, loss: 1.05, ..UNCHANGED }, &settings);
    assert_eq!(
        (outcome.comparison.decision, outcome.status),
        (Decision::Undecided, Status::Success)
    );
    let runs: usize = CASES.iter().flat_map(|name| row(&outcome, name).run_counts).sum();
    assert!((40..=50).contains(&runs), "{runs} runs of a second each");
    assert!(outcome.comparison.warnings.iter().any(|warning| warning.message.contains("--budget")));
}

#[test]
fn a_resumed_comparison_keeps_its_pairs_and_finds_the_loss() {
    let folder = tempfile::tempdir().unwrap();
    let (mut commands, saved) = (Commands::default(), folder.path().join("runs"));
    commands.commands = vec!["old".into(), "new".into()];
    let config = Config::of_commands(commands, folder.path()).unwrap();
    let compare = |pairs: usize, keep| {
        let mut settings = Settings::new(folder.path().join("cache"));
        (settings.plan.seed, settings.plan.runs) = (Some(pairs as u64), Some(pairs));
        let mut request = Request::new(&config, &settings);
        (request.baseline, request.keep) = (Source::WorkingTree, Some(keep));
        ask(Script { loss: 1.05, ..UNCHANGED }, &request)
    };
    let (first, second) = (compare(3, Keep::Afresh(&saved)), compare(30, Keep::Resumed(&saved)));
    assert_eq!((first.status, second.status), (Status::Success, Status::Failure));
    let [first, second] = [&first, &second].map(|outcome| &row(outcome, CASES[0]).values[1]);
    assert_eq!((&second[..3], second.len()), (&first[..], 30));
}
