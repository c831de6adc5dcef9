//! What the table and the plots of a ranking both show.

use iron_analysis::pareto::{Axis, Run};
use iron_envelope::Better;

/// A run as the report shows it.
pub(super) struct Entry<'a> {
    pub run: &'a Run,
    /// Its place in the ranking's runs.
    pub at: usize,
    /// Its place in the report, from 1.
    pub number: usize,
    /// What tells it from the others.
    pub name: String,
}

pub(super) fn direction(axis: &Axis) -> &'static str {
    if axis.better == Better::Higher { "higher" } else { "lower" }
}
