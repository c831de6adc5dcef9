//! What runs when, and when to stop. It starts no process itself: measuring is behind a trait.

mod ledger;
mod live;
mod plan;
mod rounds;

use std::time::{Duration, Instant};

use iron_envelope::Benchmark;
use iron_verdict::Row;
pub(crate) use ledger::Ledger;
pub use live::{Live, live};
pub use plan::Plan;
pub(crate) use plan::{Job, Part};
pub(crate) use rounds::Rounds;

/// One of the two things that are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    /// The old code.
    Baseline,
    /// The new code.
    Candidate,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Baseline, Self::Candidate];
}

/// Measures one side once. A closure from a [`Side`] to its results is one.
pub trait Measure {
    /// One independent run. A run that goes wrong gives a failed result.
    fn measure(&mut self, side: Side, task: &Task<'_>) -> Vec<Benchmark>;

    /// The time, for budgets and forecasts.
    fn now(&self) -> Instant {
        Instant::now()
    }
}

impl<F: FnMut(Side) -> Vec<Benchmark>> Measure for F {
    fn measure(&mut self, side: Side, _: &Task<'_>) -> Vec<Benchmark> {
        self(side)
    }
}

/// What a run is for.
#[derive(Debug)]
pub struct Task<'a> {
    /// Its results are thrown away, unless it fails.
    pub is_warmup: bool,
    pub(crate) workload: usize,
    /// The benchmarks to run of a harness that can list them.
    pub(crate) parts: Vec<&'a str>,
}

/// Is told how the work is going.
pub type Progress<'a> = dyn FnMut(Event<'_>) + 'a;

/// A step of the work.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something that is not timed has begun, such as a build.
    Preparing(&'a str),
    /// A run, or a pair of them, has begun.
    #[non_exhaustive]
    Running {
        /// The benchmark.
        label: &'a str,
        /// How many have ended.
        done: usize,
        /// How many there will be at most.
        total: usize,
        /// How long the rest will take at most, once that can be told.
        left: Option<Duration>,
    },
    /// A benchmark has failed.
    Failed(Side, &'a Benchmark),
    /// What the first pairs of a live comparison let one expect.
    #[non_exhaustive]
    Forecast {
        /// How many pairs a row can get.
        pairs: usize,
        /// How long the rest will take at most.
        left: Duration,
        /// The relative change that so many pairs could show in the typical row.
        detectable: Option<f64>,
    },
    /// A live comparison has looked whether it can stop.
    #[non_exhaustive]
    Look {
        /// The most pairs that any row has.
        pairs: usize,
        /// The rows that it looked at. Those that are inconclusive go on.
        rows: &'a [Row],
    },
}
