use std::time::Duration;

use iron_envelope::Benchmark;
use iron_verdict::Row;

use crate::side::Side;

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
        /// How far a live comparison has got, once every case has had a pair.
        decided: Option<Decided>,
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
    /// The budget is too short to give every benchmark the pairs that can clear it.
    #[non_exhaustive]
    ShortBudget {
        /// About the least budget that would.
        needed: Duration,
    },
    /// A live comparison has made an interim analysis, to see whether it can stop.
    #[non_exhaustive]
    InterimAnalysis {
        /// How many pairs the benchmark has.
        pairs: usize,
        /// The benchmark's rows. Those that are inconclusive go on.
        rows: &'a [Row],
    },
}

/// How many rows of a live comparison no longer keep the gate undecided.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decided {
    /// The rows that are decided.
    pub rows: usize,
    /// All the rows. Figures that restate one measurement count once.
    pub total: usize,
}

/// What has been announced so far.
#[derive(Default)]
pub(crate) struct Announced {
    /// How many pairs every open case had at the last forecast.
    pub pairs: usize,
    pub needed: Duration,
}
