use std::collections::{HashMap, HashSet};

use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope, Metric, Values};
use iron_matching::{Works, engine_test};

use crate::{Error, limits};

/// A warning names no more rows than this.
const MOST_NAMED: usize = 3;

/// Splits one snapshot into a baseline and a candidate, so that the first row of each work is the
/// baseline of the others. Where no two rows did one work, as in a file of hyperfine's, each is a
/// command of its own, and all are compared with the first.
pub fn within(snapshot: &Envelope) -> Result<[Envelope; 2], Error> {
    let (results, works) = (&snapshot.results, Works::of(&snapshot.results, &[]));
    let (mut firsts, mut pairs) = (HashMap::new(), Vec::new());
    for (at, row) in results.iter().enumerate() {
        let first = *firsts.entry(works.work_of(row)).or_insert(at);
        pairs.extend((first != at).then_some([&results[first], row]));
    }
    if pairs.is_empty() && results.iter().all(|row| engine_test(row).is_none()) {
        pairs.extend(results.iter().skip(1).map(|other| [&results[0], other]));
    }
    if pairs.is_empty() {
        return Err(match results.len() {
            ..2 => Error::NothingToCompare,
            _ => Error::Sweep(
                "no two rows are of one test; measure two or more settings in one file".into(),
            ),
        });
    }
    check_copies(pairs.iter().map(|[first, _]| *first))?;
    let keyed_as = |[first, key]: [&Benchmark; 2], figures: &Benchmark| {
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
    baseline.results = pairs.iter().map(|&pair| keyed_as(pair, pair[0])).collect();
    baseline.caveats.clear();
    candidate.results = pairs.iter().map(|&pair| keyed_as(pair, pair[1])).collect();
    // A row that failed must fail the gate, whether or not it can be compared.
    let compared =
        HashSet::<_>::from_iter(pairs.iter().flatten().map(|&row| std::ptr::from_ref(row)));
    let alone =
        Vec::from_iter(results.iter().filter(|&row| !compared.contains(&std::ptr::from_ref(row))));
    candidate.results.extend(alone.iter().filter(|row| row.has_failed()).map(|&row| row.clone()));
    candidate.caveats.extend(left_out(&alone, "no other row did the same work"));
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

pub(crate) fn left_out(rows: &[&Benchmark], reason: &str) -> Option<Caveat> {
    let named = Vec::from_iter(rows.iter().take(MOST_NAMED).map(|row| row.label())).join(", ");
    let rest = match rows.len() {
        0 => return None,
        1..=MOST_NAMED => String::new(),
        count => format!(" and {} more", count - MOST_NAMED),
    };
    let message = format!("not compared, because {reason}: {named}{rest}");
    Some(Caveat::new(CaveatKind::Incomplete, message))
}
