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
    /// How many pairs the cases have had by this method.
    pub earlier_pairs: usize,
    /// Jobs of one group that have the same number here get the same layout and workers.
    pub cluster: Cluster,
    /// No other job runs meanwhile.
    pub is_alone: bool,
    /// The cases' places in the schedule, each with how often it had been restarted.
    pub(crate) places: Vec<(usize, usize)>,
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
    pub layout: Layout,
    /// There is none where the pair shared neither a layout nor a process with any other.
    pub cluster: Option<Cluster>,
    /// How long it took, without work that later pairs will not repeat.
    pub elapsed: Duration,
    /// How long it took to link its layout and to start its workers.
    pub preparing: Duration,
    /// How many of the group's pairs, or clusters of workers, fit in memory at once.
    pub room: Option<usize>,
    /// The group's runs have turned out to need a process each.
    pub has_lost_workers: bool,
}

/// Pairs that share a layout or a process share its luck, and so are not independent.
pub type Cluster = usize;

/// What a job showed of one case.
#[derive(Debug, Clone, Default)]
pub struct Finding {
    /// Why the job's method could hide a loss. Each applies to the method that the last one leaves.
    pub obstacles: Vec<Obstacle>,
    /// From a probe, or with an obstacle that resizes, the runner's own number for the amount of
    /// work in a run. Only cases of one size can share a process.
    pub size: usize,
}
