//! What there is to measure.

use std::time::Duration;

use iron_envelope::{CaseId, Method};

use crate::side::BySide;

/// The smallest thing that can be run and decided by itself.
#[derive(Debug, Clone)]
pub struct Case {
    pub id: CaseId,
    /// The sides that run it.
    pub sides: BySide<bool>,
}

impl Case {
    /// A case that both sides run.
    pub fn new(id: CaseId) -> Self {
        Self { id, sides: BySide::from_fn(|_| true) }
    }
}

/// The cases of one benchmark or harness, which share their limits.
#[derive(Debug, Clone)]
pub struct Group {
    pub cases: Vec<Case>,
    /// How many cases one process may run, where it is no worker.
    pub batch: usize,
    /// Its runs are made by processes that stay alive, each for one run at a time.
    pub has_workers: bool,
    /// Its pairs may run beside others, where they need only one core.
    pub may_overlap: bool,
    pub limits: Limits,
    /// The method of a case that both sides run, unless an obstacle is found.
    pub quietest: Method,
    /// Its sides can be timed by a CPU clock even where they take turns.
    pub has_cpu_clock: bool,
    /// Its clock can leave out the time for which a side is stopped.
    pub may_slice: bool,
    /// The least that one pair can be expected to take, before any has run.
    pub least_pair: Duration,
    /// How long its program took to start and end when it was listed.
    pub startup: Duration,
}

impl Group {
    /// Cases that run one by one, in turns and by the wall clock.
    pub fn plain(cases: Vec<Case>, limits: Limits) -> Self {
        Self {
            cases,
            batch: 1,
            has_workers: false,
            may_overlap: false,
            limits,
            quietest: Method::default(),
            has_cpu_clock: false,
            may_slice: false,
            least_pair: Duration::ZERO,
            startup: Duration::ZERO,
        }
    }
}

/// How much one group may be measured.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The most runs of each case on each side.
    pub most_runs: usize,
    /// How many runs are thrown away first.
    pub warmup: usize,
    /// How long all its runs may take.
    pub budget: Option<Duration>,
}

impl Limits {
    /// What a live comparison may take where nothing else is said.
    pub const LIVE: Self = Self { most_runs: 100, warmup: 1, budget: None };

    /// The same for a snapshot.
    pub const SNAPSHOT: Self = Self { most_runs: 5, ..Self::LIVE };
}
