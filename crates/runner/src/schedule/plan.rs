use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use iron_envelope::Shard;
use iron_verdict::Patterns;

use crate::config::file::{Bench, File};

const DEFAULT_RUNS: usize = 5;
const DEFAULT_MAX_RUNS: usize = 100;
const DEFAULT_WARMUP: usize = 1;
const DEFAULT_LIVE_BUDGET: Duration = Duration::from_secs(10 * 60);

/// How much to measure. What is set here overrides `iron.toml`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Plan {
    /// Exactly this many runs a side.
    pub runs: Option<usize>,
    /// At most this many runs a side; in a live comparison, 100 unless it is set.
    pub max_runs: Option<usize>,
    /// How many runs are thrown away first; 1 unless it is set.
    pub warmup: Option<usize>,
    /// No run past the third starts that would end later; in a live comparison that may stop
    /// early, 10 minutes unless it is set.
    pub budget: Option<Duration>,
    /// Only these benchmarks run; all of them if it is empty.
    pub filter: Patterns,
    /// Only this part of the suite runs.
    pub shard: Option<Shard>,
    /// Everything runs once, and only counts and checks are judged.
    pub counts_only: bool,
    /// Fixes the coin that orders each pair.
    pub seed: Option<u64>,
    /// Once this is set, the current run is ended and what has been measured is returned.
    pub stop: Arc<AtomicBool>,
}

/// One benchmark or harness, as far as the schedule is concerned.
#[derive(Debug)]
pub(crate) struct Job {
    pub workload: usize,
    pub label: String,
    pub parts: Vec<Part>,
    /// How many parts one process runs.
    pub batch: usize,
    pub most_runs: usize,
    pub warmup: usize,
    pub budget: Option<Duration>,
}

/// What can be run, and settled, by itself.
#[derive(Debug)]
pub(crate) struct Part {
    /// Absent where it is the whole job.
    pub name: Option<String>,
    /// Which sides have it.
    pub sides: [bool; 2],
    /// A stored comparison has nominated it, so it goes first.
    pub is_suspect: bool,
}

impl Plan {
    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// The flags, then the benchmark's keys, then the file's, then the defaults.
    pub(crate) fn job(&self, bench: &Bench, file: &File, is_live: bool) -> Job {
        let max_runs = self.max_runs.or(bench.max_runs.or(file.max_runs).map(usize::from));
        let runs = bench.runs.or(file.runs).map_or(DEFAULT_RUNS, usize::from);
        let most_runs = match self.runs {
            _ if self.counts_only => 1,
            Some(fixed) => fixed,
            None if is_live => max_runs.unwrap_or(DEFAULT_MAX_RUNS),
            None => runs.min(self.max_runs.unwrap_or(runs)),
        };
        let warmup = self.warmup.or(bench.warmup).or(file.warmup).unwrap_or(DEFAULT_WARMUP);
        Job {
            workload: 0,
            label: String::new(),
            parts: vec![Part { name: None, sides: [true; 2], is_suspect: false }],
            batch: 1,
            most_runs: most_runs.max(1),
            warmup: if self.counts_only { 0 } else { warmup },
            budget: bench.budget.map(|time| time.0).filter(|_| self.runs.is_none()),
        }
    }

    pub(crate) fn whole_budget(&self, file: &File, is_live: bool) -> Option<Duration> {
        let usual = file.budget.map(|time| time.0).or(is_live.then_some(DEFAULT_LIVE_BUDGET));
        self.budget.or(usual.filter(|_| self.runs.is_none()))
    }
}
