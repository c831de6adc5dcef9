//! How a function and its cost are shown, in a table and in a flame graph alike.

use iron_verdict::{BenchmarkProfile, Cost};

use crate::number::quantity;

/// The name of a function of C++ or Rust can have thousands of characters of type arguments.
pub(super) const LONGEST_NAME: usize = 160;

pub(super) fn amount(cost: f64, profile: &BenchmarkProfile) -> String {
    quantity(cost, Some(&profile.unit))
}

/// The benchmark, and what was profiled of it unless that is its CPU cost.
pub(super) fn title(profile: &BenchmarkProfile) -> String {
    let kind = if profile.cost == Cost::Cpu { "" } else { ", memory" };
    format!("{}{kind}", profile.benchmark)
}

/// What the root of a flame graph stands for.
pub(super) fn whole(profile: &BenchmarkProfile) -> &'static str {
    if profile.cost == Cost::PeakHeap { "the heap at its peak" } else { "one iteration" }
}

/// What follows an amount.
pub(super) fn per(profile: &BenchmarkProfile) -> &'static str {
    if profile.cost == Cost::PeakHeap { "at the peak" } else { "an iteration" }
}
