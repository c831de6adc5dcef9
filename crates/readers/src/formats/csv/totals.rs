//! A row such as `Total` that only sums up the others, and so would count their change twice.

use iron_envelope::{Benchmark, Metric, Values, unit};

const SUMS: [&str; 7] = ["total", "totals", "sum", "subtotal", "grand total", "overall", "all"];
const MEANS: [&str; 3] = ["average", "avg", "mean"];

/// How far a rounded total may be from the sum of its rounded parts, as a fraction of it.
const ROUNDING: f64 = 0.005;

/// Marks such figures as recorded and not judged, and returns the names of their rows.
pub(super) fn set_aside(results: &mut [Benchmark]) -> Vec<String> {
    let is_named = |row: &Benchmark, names: &[&str]| {
        let name = row.name.trim_matches(|c: char| !c.is_alphanumeric());
        names.iter().any(|known| known.eq_ignore_ascii_case(name))
    };
    let (closing, parts): (Vec<_>, Vec<_>) =
        results.iter_mut().partition(|row| is_named(row, &SUMS) || is_named(row, &MEANS));
    let mut names = Vec::new();
    // Each is checked against every part, so a file of very many is left as it is.
    let most = 10_000_000 / parts.len().max(1);
    for row in closing.into_iter().take(most) {
        let is_mean = is_named(row, &MEANS);
        let is_covered = |part: &&&mut Benchmark| {
            row.params.iter().all(|(name, value)| part.params.get(name) == Some(value))
        };
        let covered = Vec::from_iter(parts.iter().filter(is_covered));
        for total in &mut row.metrics {
            let metrics = covered.iter().filter_map(|part| part.metric(&total.name));
            let values = Vec::from_iter(metrics.filter_map(|part| in_unit_of(total, part)));
            let expected =
                values.iter().sum::<f64>() / if is_mean { values.len() as f64 } else { 1.0 };
            let is_near = |own: f64| (own - expected).abs() <= ROUNDING * own.abs();
            total.info = values.len() > 1 && mean(total).is_some_and(is_near);
            names.extend(total.info.then(|| row.name.clone()));
        }
    }
    names
}

/// A spreadsheet often leaves the total's unit blank.
fn in_unit_of(total: &Metric, part: &Metric) -> Option<f64> {
    let from = part.unit.as_deref().unwrap_or("");
    Some(mean(part)? * unit::factor(from, total.unit.as_deref().unwrap_or(from))?)
}

fn mean(metric: &Metric) -> Option<f64> {
    let Values::Runs(runs) = &metric.values else { return None };
    Some(runs.iter().flatten().sum::<f64>() / runs.iter().flatten().count() as f64)
}
