//! What each side of a row measured, and what kind of evidence that is.

use iron_envelope::{Kind, Metric, Values};
use iron_stats::mean;

use crate::row::{Basis, Row};

/// The baseline's and the candidate's, as far as they have one.
pub(crate) type Both<'a, T> = [Option<&'a T>; 2];

/// Fills in what each side measured, with no judgement. The metrics must have one unit.
pub(crate) fn describe(row: &mut Row, metrics: Both<'_, Metric>) {
    row.unit = metrics[0].or(metrics[1]).and_then(|metric| metric.unit.clone());
    row.values = metrics.map(|metric| metric.map(values).unwrap_or_default());
    row.run_counts = metrics.map(|metric| metric.map_or(0, processes));
    [row.baseline, row.candidate] =
        row.values.each_ref().map(|values| (!values.is_empty()).then(|| mean(values)));
}

/// The samples of a lone process, or else one value for each process.
pub(crate) fn values(metric: &Metric) -> Vec<f64> {
    match &metric.values {
        Values::Runs(runs) if runs.len() == 1 && !metric.has_failed() => runs[0].clone(),
        _ => metric.run_values().into_iter().filter(|value| value.is_finite()).collect(),
    }
}

fn processes(metric: &Metric) -> usize {
    match &metric.values {
        Values::Runs(runs) => runs.iter().filter(|run| !run.is_empty()).count(),
        Values::Summary(summary) if summary.processes => summary.count.map_or(1, |n| n as usize),
        Values::Summary(_) => 1,
        _ => 0,
    }
}

fn has_spread(metric: &Metric) -> bool {
    !matches!(metric.values, Values::Runs(_)) || metric.samples().nth(1).is_some()
}

fn is_constant(metric: &Metric) -> bool {
    let first = metric.samples().next();
    match &metric.values {
        Values::Summary(summary) => summary.deviation == 0.0,
        _ => metric.samples().all(|sample| Some(sample) == first),
    }
}

pub(crate) fn is_count(metrics: [&Metric; 2]) -> bool {
    metrics.iter().any(|metric| metric.kind == Kind::Count)
}

/// The basis of two sides, unless they turn out to be live pairs.
pub(crate) fn stored_basis(metrics @ [old, new]: [&Metric; 2]) -> Basis {
    if is_count(metrics) && is_constant(old) && is_constant(new) {
        Basis::Count
    } else if processes(old) > 1 || processes(new) > 1 {
        Basis::Runs
    } else if has_spread(old) || has_spread(new) {
        Basis::Samples
    } else {
        Basis::Point
    }
}
