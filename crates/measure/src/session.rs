//! The seam between the runner and whatever runs a benchmark.

use std::path::Path;
use std::time::{Duration, Instant};

use iron_envelope::{Benchmark, CaseId, Clock};
use iron_harness::{Meeting, Purpose, Size};
use iron_process::RunFault;
use iron_process::activity::Window;
use iron_schedule::Plan;

use crate::built::BuiltWorkload;
use crate::rendezvous::Rendezvous;
use crate::tools::Tools;

/// Runs the cases of one workload in one build. It lasts as long as the measurement, so it may keep
/// a worker alive between runs. It knows nothing of sides, the schedule or verdicts.
pub trait Session: Send {
    /// Its cases. There is no listing where the build gave no such program.
    fn list(&mut self, tools: &mut Tools) -> Result<Option<Listing>, RunFault>;

    /// One independent run.
    fn run(&mut self, order: RunOrder<'_>, tools: &mut Tools) -> Result<RunResult, RunFault>;

    /// Ends its workers, since other sessions are to have the machine.
    fn rest(&mut self) {}
}

/// Opens the sessions of a measurement, and tells the time by which they run.
pub trait Sessions {
    fn open<'a>(&self, built: BuiltWorkload<'a>, plan: &'a Plan) -> Box<dyn Session + 'a>;

    fn now(&self) -> Instant {
        Instant::now()
    }
}

/// The cases of a harness.
#[derive(Debug)]
pub struct Listing {
    pub names: Vec<String>,
    /// How long its program takes to start and end.
    pub startup: Duration,
}

/// What one run is to do.
pub struct RunOrder<'a> {
    /// The listed cases that it covers. There are none where the benchmark runs as a whole.
    pub cases: &'a [&'a str],
    pub purpose: Purpose,
    pub size: Size,
    pub clock: Clock,
    /// The program in the layout of this pair.
    pub file: Option<&'a Path>,
    /// The same on both sides of a pair, and another for each pair.
    pub seed: u32,
    /// How many runs the session has had, probes and warm-up aside.
    pub earlier_runs: usize,
    /// How many runs warm up each new server.
    pub(crate) server_warmup: usize,
    /// It may share a process with other runs.
    pub(crate) may_use_worker: bool,
    /// The core that both sides are kept to.
    pub(crate) core: Option<usize>,
    pub(crate) meeting: Option<Meeting<'a>>,
    /// Present where the other side runs at the same time.
    pub(crate) rendezvous: Option<Rendezvous>,
}

/// What one run gave.
#[derive(Debug, Default)]
pub struct RunResult {
    pub results: Vec<Benchmark>,
    /// From its start to its end. There is none where it gave no figures.
    pub whole: Option<Window>,
    /// When its harness was timing, if that says.
    pub windows: Vec<Window>,
    pub max_rss: Option<u64>,
    /// The size that its harness would choose after this run.
    pub next_size: Option<Size>,
}

impl RunResult {
    pub(crate) fn has_failed(&self) -> bool {
        self.results.iter().any(|result| result.failure().is_some())
    }

    /// When this case was being timed, as closely as that is known.
    pub(crate) fn window(&self, case: &CaseId) -> Window {
        let is_own = |window: &&Window| {
            window.case.is_none() || window.case.as_deref() == case.name.as_deref()
        };
        self.windows.iter().find(is_own).or(self.whole.as_ref()).cloned().unwrap_or_default()
    }
}
