//! Tells whether a case's memory is worth profiling, which takes far longer than running it.

use iron_config::Workload;
use iron_envelope::{Metric, unit};
use iron_harness::OwnProfiler;
use iron_verdict::DEFAULT_TOLERANCE;

use super::profiler::Profiler;
use crate::pair_order::Observed;

/// The profiler for a row of memory that differs between the sides of this pair, if there is one.
/// `for_cpu` is the case's other profiler.
pub(super) fn profiler_for(
    workload: &Workload,
    for_cpu: Profiler,
    observed: &Observed,
) -> Option<Profiler> {
    let [old, new] = [&observed.baseline.0.results, &observed.candidate.0.results];
    let moved = old.iter().zip(new).flat_map(|(old, new)| {
        let has_moved = |own: &&Metric| old.metric(&own.name).is_some_and(|old| differ(old, own));
        new.metrics.iter().filter(|own| !own.info).filter(has_moved)
    });
    let moved = Vec::from_iter(moved);
    let is_size =
        |own: &&Metric| own.unit.as_deref().and_then(|it| unit::factor(it, "B")).is_some();
    let (has_size, has_count) =
        (moved.iter().any(is_size), moved.iter().any(|own| own.name == "allocs/op"));
    match workload.harness().map(|harness| harness.profiling()?.own_profiler) {
        Some(Some(OwnProfiler::Pprof)) if has_size => Some(Profiler::PprofBytes),
        Some(Some(OwnProfiler::Pprof)) if has_count => Some(Profiler::PprofAllocations),
        None if has_size && for_cpu == Profiler::CProfile => Some(Profiler::Tracemalloc),
        None if has_size => Some(Profiler::Dhat),
        _ => None,
    }
}

fn differ(old: &Metric, new: &Metric) -> bool {
    old.centre().zip(new.centre()).is_some_and(|(before, after)| {
        (after - before).abs() > (DEFAULT_TOLERANCE * before).max(new.resolution.unwrap_or(0.0))
    })
}
