//! What the schedule asks of whatever measures, and what it gets back.

use std::time::Duration;

use iron_envelope::{Benchmark, CaseId, Layout, Method};

use crate::method::Obstacle;
use crate::side::{BySide, Side};

/// One run on each side of some cases of one group.
#[derive(Debug, Clone)]
pub struct Job {
    pub task: Task,
    pub cases: Vec<CaseId>,
    /// The sides that run them.
    pub sides: BySide<bool>,
    /// The side that starts, by the toss of a coin.
    pub first: Side,
    /// The clock and the mode. For a probe, they are the ones to try.
    pub method: Method,
    /// The size that the cases' probe chose.
    pub size: usize,
    /// How many pairs the cases have had by this method, which chooses the layout.
    pub earlier_pairs: usize,
    /// The cases' places in the schedule.
    pub(crate) places: Vec<usize>,
}

/// What a job is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// To size the cases' runs, and to look for obstacles to the method. It comes first, once.
    Probe,
    /// Its results are thrown away, unless one fails.
    WarmUp,
    Pair,
}

/// What a job gave.
#[derive(Debug, Default)]
pub struct JobResult {
    /// Of several cases, each result says which is its own, where that can be told.
    pub values: BySide<Vec<Benchmark>>,
    /// What was learnt of each case, in the job's order. It may be empty where nothing was.
    pub findings: Vec<Finding>,
    /// How the programs were laid out, and in how many layouts at most.
    pub layouts: (Layout, usize),
    /// How long it took, without work that later pairs will not repeat, such as linking.
    pub elapsed: Duration,
    /// The time of its check against a plain run, which is such work.
    pub checking: Duration,
}

/// What a job showed of one case.
#[derive(Debug, Clone, Copy, Default)]
pub struct Finding {
    /// Why the job's method could hide a loss.
    pub obstacle: Option<Obstacle>,
    /// From a probe, or with an obstacle that resizes, the runner's own number for the amount of
    /// work in a run. Only cases of one size can share a process.
    pub size: usize,
}
