//! Percentiles of a metric's samples, each as a metric of its own.

use std::collections::BTreeSet;

use iron_envelope::{Kind, Metric, Percentile, Values};

use crate::file::{Bench, MetricRule};

fn name_of(metric: &str, rank: f64) -> String {
    format!("{metric}_p{rank}")
}

/// Refuses percentiles that could not be had, or whose rows would have the name of another.
pub(super) fn check(bench: &Bench) -> Result<(), String> {
    let mut names: BTreeSet<String> = bench.metrics.keys().cloned().collect();
    for (name, rule) in &bench.metrics {
        for &rank in rule.percentiles.iter() {
            let cause =
                if rule.expr.is_some() || rule.take.is_some() || rule.kind == Some(Kind::Count) {
                    "percentiles need many samples, and a count, `expr` or `take` gives one"
                        .to_owned()
                } else if rank > 0.5 && rank < 1.0 {
                    format!(
                        "a percentile is in per cent; write {} for {rank}",
                        (rank * 1e8).round() / 1e6
                    )
                } else if !(rank > 0.0 && rank < 100.0) {
                    format!("a percentile must be above 0 and below 100, and {rank} is not")
                } else if !names.insert(name_of(name, rank)) {
                    format!("there would be two rows called {}", name_of(name, rank))
                } else {
                    continue;
                };
            return Err(format!("metric {name}: {cause}"));
        }
    }
    Ok(())
}

/// The percentiles that the rule asks for, from the one run that the metric has.
pub(super) fn of(metric: &Metric, rule: &MetricRule) -> Vec<Metric> {
    let mut sorted = match &metric.values {
        Values::Runs(runs) if !rule.percentiles.is_empty() => runs.concat(),
        _ => return Vec::new(),
    };
    sorted.sort_unstable_by(f64::total_cmp);
    let percentile = |&rank: &f64| {
        let mut derived = metric.clone();
        derived.name = name_of(&metric.name, rank);
        derived.values = Values::Runs(vec![Vec::from_iter(interpolate(&sorted, rank))]);
        derived.percentile = Some(Percentile::new(&metric.name, rank, sorted.len()).into());
        derived
    };
    rule.percentiles.iter().map(percentile).collect()
}

/// Linear interpolation between the two nearest samples, which is NumPy's default too.
fn interpolate(sorted: &[f64], rank: f64) -> Option<f64> {
    let position = sorted.len().checked_sub(1)? as f64 * rank / 100.0;
    let (below, above) =
        (sorted[position.floor() as usize], *sorted.get(position.ceil() as usize)?);
    Some(below + (above - below) * position.fract())
}
