use iron_envelope::{Benchmark, Envelope, Metric, Values};

use crate::{Error, limits};

/// Splits one capture into a baseline and a candidate, so that its first row is the baseline of
/// each of the others. This is how the commands of one hyperfine file are compared.
pub fn within(capture: &Envelope) -> Result<[Envelope; 2], Error> {
    let (first, others) = match &capture.results[..] {
        [first, others @ ..] if !others.is_empty() => (first, others),
        _ => return Err(Error::NothingToCompare),
    };
    let copies = |each: usize| each.saturating_mul(others.len());
    limits::check_entries(copies(limits::entries_of_row(first)))
        .and(limits::check_values(copies(first.metrics.iter().map(sample_count).sum())))
        .map_err(|excess| excess.of("with its first row repeated for each of the others"))?;
    let keyed_as = |key: &Benchmark, figures: &Benchmark| {
        let mut row = figures.clone();
        row.name = key.label();
        row.variant = Some(format!("against {}", first.label()));
        row.params.clear();
        // The commands differ on purpose, and were not run in pairs with each other.
        (row.workload, row.pairing) = (None, None);
        row
    };
    let [mut baseline, mut candidate] = [capture.clone(), capture.clone()];
    baseline.results = others.iter().map(|other| keyed_as(other, first)).collect();
    baseline.caveats.clear();
    candidate.results = others.iter().map(|other| keyed_as(other, other)).collect();
    Ok([baseline, candidate])
}

fn sample_count(metric: &Metric) -> usize {
    match &metric.values {
        Values::Runs(runs) => runs.iter().map(|run| run.len().max(1)).sum(),
        _ => 1,
    }
}
