//! What a lane is asked to run, and what it saw.

use std::path::Path;
use std::time::Duration;

use iron_envelope::{CaseId, Method, Mode};
use iron_harness::{Purpose, Size};
use iron_process::activity::Trace;
use iron_schedule::{BySide, Cluster, Side};

use crate::session::RunResult;

/// How to run both sides once.
#[derive(Clone, Copy)]
pub(crate) struct PairOrder<'a> {
    pub cases: &'a [CaseId],
    pub sides: BySide<bool>,
    pub first: Side,
    pub purpose: Purpose,
    pub size: Size,
    pub method: Method,
    /// Sides that run together are kept to one core.
    pub shares_core: bool,
    /// Which of the workload's workers make it, where it has any.
    pub cluster: Cluster,
    /// Nothing else is running.
    pub is_alone: bool,
    /// Each side's program in the layout of this pair.
    pub files: Option<BySide<&'a Path>>,
}

impl<'a> PairOrder<'a> {
    /// An ordinary pair of both sides as they were built, with nothing else running.
    pub(crate) fn new(cases: &'a [CaseId], method: Method) -> Self {
        Self {
            cases,
            sides: BySide::from_fn(|_| true),
            first: Side::Baseline,
            purpose: Purpose::Pair,
            size: Size::PAIR,
            method,
            shares_core: true,
            cluster: 0,
            is_alone: true,
            files: None,
        }
    }
}

/// What each side's run gave, and what its threads were seen doing.
pub(crate) type Observed = BySide<(RunResult, Trace)>;

pub(crate) fn has_failed(observed: &Observed) -> bool {
    observed.iter().any(|(run, _)| run.has_failed())
}

/// How long it took both sides to do what `part` times in each, given how they shared the machine.
pub(crate) fn time_of_both(
    observed: &Observed,
    mode: Mode,
    part: impl Fn(&RunResult) -> Duration,
) -> Duration {
    let [baseline, candidate] = Side::BOTH.map(|side| part(&observed[side].0));
    if mode == Mode::Turns { baseline + candidate } else { baseline.max(candidate) }
}

/// The size that suits both sides of the case at this place in the order.
pub(crate) fn size_for_both(observed: &Observed, at: usize) -> Option<Size> {
    observed.iter().filter_map(|(run, _)| *run.next_sizes.get(at)?).reduce(Size::for_both)
}
