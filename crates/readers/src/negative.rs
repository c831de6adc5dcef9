//! A time below zero is a harness's mark for an error, or a broken clock. It is never a gain.

use iron_envelope::{Benchmark, Caveat, CaveatKind, Metric, Values, unit};

use crate::source::excerpt;

/// Fails each run that holds a negative time, as if that were not finite.
pub(crate) fn fail_times(result: &mut Benchmark) {
    for metric in result.metrics.iter_mut().filter(|m| has_negative(m) && is_judged_time(m)) {
        match &mut metric.values {
            Values::Runs(runs) => {
                runs.iter_mut().filter(|run| is_negative(run)).for_each(Vec::clear);
            }
            summary => *summary = Values::Runs(vec![Vec::new()]),
        }
        let message = format!("`{}` is negative, which no time can be", excerpt(&metric.name));
        Caveat::new(CaveatKind::Failure, message).add_to(&mut result.caveats);
    }
}

fn is_negative(run: &[f64]) -> bool {
    run.iter().any(|&value| value < 0.0)
}

fn has_negative(metric: &Metric) -> bool {
    match &metric.values {
        Values::Runs(runs) => runs.iter().any(|run| is_negative(run)),
        Values::Summary(summary) => summary.centre < 0.0,
        _ => false,
    }
}

/// Without a unit, the end of a name such as `ttft_p99_ms` states it.
fn is_judged_time(metric: &Metric) -> bool {
    let named = || {
        let (stem, end) = metric.name.rsplit_once('_')?;
        (!stem.ends_with("per") && !matches!(end, "min" | "h" | "day")).then_some(end)
    };
    let is_time = |own| ["s", "s/tok"].iter().any(|time| unit::factor(own, time).is_some());
    !metric.info && metric.unit.as_deref().or_else(named).is_some_and(is_time)
}
