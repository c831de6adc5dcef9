//! A live comparison whose baseline did not run is never a pass.

use foldhash::HashSet;
use iron_envelope::{Benchmark, CaveatKind, Envelope};

use crate::{Comparison, Verdict};

/// Makes a row inconclusive where its baseline failed in the live comparison that also measured
/// the candidate. Pairs that were saved under rule 0 keep the verdicts that they had.
pub(crate) fn mark_rows([baseline, candidate]: [&Envelope; 2], comparison: &mut Comparison) {
    if baseline.results.iter().all(|result| result.failure().is_none()) {
        return;
    }
    // A command that fails early gives no rows, so its result may have no counterpart by name.
    let pairings = candidate.results.iter().filter_map(|result| result.pairing.as_deref());
    let ids: HashSet<&str> = pairings.map(|pairing| pairing.id.as_str()).collect();
    let failed_live = |old: &Benchmark| {
        old.failure().is_some()
            && old.pairing.as_ref().is_some_and(|p| p.rule > 0 && ids.contains(p.id.as_str()))
    };
    for row in &mut comparison.metrics {
        if row.positions[0].is_some_and(|at| failed_live(&baseline.results[at as usize])) {
            comparison.base_failed |= row.gates;
            if row.verdict != Verdict::Failed {
                (row.verdict, row.no_slower) = (Verdict::Inconclusive, false);
            }
        }
    }
    if comparison.base_failed {
        comparison.warn(CaveatKind::Failure, "the baseline did not run, so this is no pass");
    }
}
