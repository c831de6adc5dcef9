use iron_envelope::{Benchmark, Envelope, Metric, Values};

use crate::{Error, limits};

/// Splits one snapshot into a baseline and a candidate, so that its first row is the baseline of
/// each of the others. This is how the commands of one hyperfine file are compared.
pub fn within(snapshot: &Envelope) -> Result<[Envelope; 2], Error> {
    let (first, others) = match &snapshot.results[..] {
        [first, others @ ..] if !others.is_empty() => (first, others),
        _ => return Err(Error::NothingToCompare),
    };
    check_copies(std::iter::repeat_n(first, others.len()))?;
    let keyed_as = |key: &Benchmark, figures: &Benchmark| {
        let mut row = figures.clone();
        row.name = key.label();
        row.variant = Some(format!("against {}", first.label()));
        row.params.clear();
        row.param_notes = None;
        // The commands differ on purpose, and were not run in pairs with each other.
        (row.workload, row.pairing) = (None, None);
        row
    };
    let [mut baseline, mut candidate] = [snapshot.clone(), snapshot.clone()];
    baseline.results = others.iter().map(|other| keyed_as(other, first)).collect();
    baseline.caveats.clear();
    candidate.results = others.iter().map(|other| keyed_as(other, other)).collect();
    Ok([baseline, candidate])
}

/// Refuses a baseline that would be past the limits, before any of these rows is copied into it.
pub(crate) fn check_copies<'a>(rows: impl Iterator<Item = &'a Benchmark>) -> Result<(), Error> {
    let (mut entries, mut values) = (0, 0);
    for row in rows {
        entries += limits::entries_of_row(row);
        values += row.metrics.iter().map(sample_count).sum::<usize>();
        limits::check_entries(entries)
            .and(limits::check_values(values))
            .map_err(|excess| excess.of("with its first row repeated for each of the others"))?;
    }
    Ok(())
}

fn sample_count(metric: &Metric) -> usize {
    match &metric.values {
        Values::Runs(runs) => runs.iter().map(|run| run.len().max(1)).sum(),
        _ => 1,
    }
}
