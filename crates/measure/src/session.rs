//! The seam between the runner and whatever runs a benchmark.

use std::path::Path;
use std::time::{Duration, Instant};

use iron_envelope::{Benchmark, CaseId, Clock};
use iron_harness::{Meeting, Purpose, Size};
use iron_process::RunFault;
use iron_process::activity::Window;
use iron_schedule::{Cluster, Plan};

use crate::built::BuiltWorkload;
use crate::rendezvous::Rendezvous;
use crate::tools::Tools;

/// Runs the cases of one workload in one build. It may be asked for several runs at once.
/// It knows nothing of sides, the schedule or verdicts.
pub trait Session: Send + Sync {
    /// Its cases. There is no listing where the build gave no such program.
    fn list(&mut self, tools: &mut Tools) -> Result<Option<Listing>, RunFault>;

    /// One independent run.
    fn run(&self, order: RunOrder<'_>, tools: &mut Tools) -> Result<RunResult, RunFault>;
}

/// Opens the sessions of a measurement, and tells the time by which they run.
pub trait Sessions: Sync {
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
    /// The same on both sides of a pair, and another for each pair or worker.
    pub seed: u32,
    /// How many runs the session has had, probes and warm-up aside.
    pub earlier_runs: usize,
    /// How many runs warm up each new server.
    pub(crate) server_warmup: usize,
    /// The cluster whose worker makes it. Without one it has a process of its own.
    pub(crate) worker: Option<Cluster>,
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
    /// How long it took to start its worker.
    pub preparing: Duration,
    /// For each of its cases, the size that its harness would choose after this run.
    pub next_sizes: Vec<Option<Size>>,
}

impl RunResult {
    pub(crate) fn has_failed(&self) -> bool {
        self.results.iter().any(|result| result.failure().is_some())
    }

    /// For how long its harness was timing, as closely as that is known.
    pub(crate) fn timed(&self) -> Duration {
        let known = if self.windows.is_empty() { self.whole.as_slice() } else { &self.windows };
        known.iter().map(Window::length).sum()
    }

    /// When this case was being timed, as closely as that is known.
    pub(crate) fn window(&self, case: &CaseId) -> Window {
        let own = window_of(&self.windows, case.label());
        own.or(self.whole.as_ref()).cloned().unwrap_or_default()
    }
}

pub(crate) fn window_of<'w>(windows: &'w [Window], case: &str) -> Option<&'w Window> {
    windows.iter().find(|window| window.case.as_deref().is_none_or(|own| own == case))
}
