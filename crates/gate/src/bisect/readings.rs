//! A live comparison, in the terms of the search.

use std::collections::HashSet;

use iron_bisect::{Answer, Purpose, Reading, RowId, Step};
use iron_envelope::{Benchmark, CaseId, CaveatKind, Failure};
use iron_schedule::Live;
use iron_verdict::{Comparison, Row, Verdict};

/// A warning names at most this many benchmarks.
const MOST_NAMED: usize = 5;

/// One try at a step. Each later one measures the cases that crashed in the one before.
pub(super) struct Try {
    pub live: Live,
    pub comparison: Comparison,
}

impl Try {
    pub(super) fn crashed(&self) -> HashSet<CaseId> {
        let results = self.live.baseline.results.iter().chain(&self.live.candidate.results);
        let crashed = results.filter(|result| !result.unimplemented && !has_run(result));
        crashed.filter_map(|result| result.case.clone()).collect()
    }
}

/// The rows of each case's last try.
fn rows(tries: &[Try]) -> impl Iterator<Item = (&Live, &Row)> {
    tries.iter().zip(1..).flat_map(move |(own, number)| {
        let redone = if number < tries.len() { own.crashed() } else { HashSet::new() };
        let stands = move |row: &&Row| row.case.as_ref().is_none_or(|case| !redone.contains(case));
        own.comparison.metrics.iter().filter(stands).map(|row| (&own.live, row))
    })
}

pub(super) fn answer(step: &Step, tries: &[Try]) -> Answer {
    let (mut readings, mut in_old) = (Vec::new(), Vec::new());
    let mut checked = None;
    // Only rows that would fail a gate are searched for. A rate that restates a time is left out,
    // since the search for that time covers it.
    let is_wanted =
        |row: &Row| step.purpose != Purpose::Show || row.gates && row.restates.is_none();
    for (live, row) in rows(tries).filter(|(_, row)| is_wanted(row)) {
        let [old, new] = [(&live.baseline, row.positions[0]), (&live.candidate, row.positions[1])]
            .map(|(side, at)| side.results.get(at? as usize).filter(|result| has_run(result)));
        let Some(old) = old else { continue };
        let checks = RowId::of_checks(row);
        if old.failure().is_none() && row.baseline.is_some() {
            in_old.push(RowId::of(row));
            readings.extend(Reading::of(row));
        }
        let has_checks = |result: &Benchmark| !result.checks.is_empty() || result.correct.is_some();
        if has_checks(old) && checked.replace(checks.clone()).is_none_or(|last| last != checks) {
            in_old.push(checks.clone());
            let differs = row.verdict == Verdict::Failed
                && row.caveats.iter().any(|caveat| caveat.kind == CaveatKind::Check);
            let reading = new.map(|new| {
                let [old_fails, new_fails] = [old, new].map(|result| result.failure().is_some());
                Reading::of_checks(checks, old_fails, new_fails || differs)
            });
            readings.extend(reading.filter(|reading| !readings.contains(reading)));
        }
    }
    let lacking_in_old = match step.purpose {
        Purpose::Show if in_old.is_empty() => rows(tries).map(|(_, row)| RowId::of(row)).collect(),
        _ => step.rows.iter().filter(|row| !in_old.contains(row)).cloned().collect(),
    };
    Answer::Ran { readings, lacking_in_old }
}

/// Whether the benchmark ran to its end. One that gave a wrong answer did, and the commit that made
/// it wrong can be searched for.
fn has_run(result: &Benchmark) -> bool {
    !result.unimplemented && matches!(result.failure(), None | Some(Failure::Incorrect))
}

/// What a reader should know about the comparison of the two ends.
pub(super) fn warnings(tries: &[Try]) -> Vec<String> {
    let has = |row: &Row, kind| row.caveats.iter().any(|caveat| caveat.kind == kind);
    let is_left_out = |row: &&Row| {
        row.baseline.is_some() != row.candidate.is_some() || has(row, CaveatKind::Failure)
    };
    let mut names: Vec<&str> =
        rows(tries).map(|(_, row)| row).filter(is_left_out).map(|row| &*row.benchmark).collect();
    names.sort_unstable();
    names.dedup();
    let more = names.len().saturating_sub(MOST_NAMED);
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    names.truncate(MOST_NAMED);
    let left_out = (!names.is_empty())
        .then(|| format!("the ends do not both have valid figures for {}{more}", names.join(", ")));
    let general = tries.iter().take(1).flat_map(|first| &first.comparison.warnings);
    let general = general.filter(|caveat| caveat.kind != CaveatKind::Failure);
    general.map(|caveat| caveat.message.clone()).chain(left_out).collect()
}
