//! What the pool is asked to run, and what it saw.

use std::path::Path;

use iron_envelope::{CaseId, Method};
use iron_harness::{Purpose, Size};
use iron_process::activity::Trace;
use iron_schedule::{BySide, Side};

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
    /// Each side's program in the layout of this pair.
    pub files: Option<BySide<&'a Path>>,
}

/// What each side's run gave, and what its threads were seen doing.
pub(crate) type Observed = BySide<(RunResult, Trace)>;
