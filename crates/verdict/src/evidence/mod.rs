//! What the figures of one row support, by the method that their basis allows.

mod exact;
mod goal;
mod paired;
mod rounding;
mod significance;
mod stored;

use iron_envelope::{CaveatKind, Metric, Pairing};

use self::rounding::Rounding;
use crate::claims::Evidence;
use crate::limits::{Limits, finite};
use crate::row::{Basis, Row};
use crate::sides::{is_count, stored_basis};

/// What all the rows of one comparison are weighed with.
#[derive(Clone, Copy)]
pub(crate) struct Analysis {
    /// Pairs are still being measured, and the question is whether they can stop.
    pub is_interim: bool,
    /// How many rows share the allowance for false alarms, which is the Bonferroni divisor.
    pub tests: usize,
}

/// Weighs a row that has a figure on both sides, and writes the statistics on it.
pub(crate) fn weigh(
    row: &mut Row,
    metrics: [&Metric; 2],
    pairing: Option<&Pairing>,
    mut limits: Limits,
    Analysis { is_interim, tests }: Analysis,
) -> Evidence {
    let (base, candidate) = (row.baseline.unwrap_or(0.0), row.candidate.unwrap_or(0.0));
    row.delta_abs = finite(candidate - base);
    row.delta_rel = finite((candidate - base) / base.abs());

    let has_few_runs = row.run_counts.iter().any(|&runs| runs < Pairing::FEWEST_TO_JUDGE);
    let has_partners = |pairing: &Pairing| {
        let pairs = [pairing.order.len(); 2];
        row.run_counts == pairs && row.values.each_ref().map(Vec::len) == pairs
    };
    let basis = match (stored_basis(metrics), pairing) {
        (Basis::Count, _) => Basis::Count,
        (_, Some(pairing)) if has_few_runs || has_partners(pairing) => Basis::Paired,
        (basis, _) => basis,
    };
    row.basis = Some(basis);
    if matches!(basis, Basis::Count | Basis::Paired) {
        limits.floor = None;
    }
    if basis != Basis::Count && is_count(metrics) {
        let message = "this count varies between runs, so it is judged as a measure";
        row.warn(CaveatKind::VaryingCount, message);
    }
    let rounding = Rounding::of(row, metrics, limits);
    limits.resolution = limits.resolution.max(rounding.map_or(0.0, |found| found.resolution(row)));

    let mut evidence = match (basis, pairing) {
        (Basis::Count, _) => count(row, limits),
        (_, Some(pairing)) if has_few_runs => paired::too_few(row, pairing, limits),
        _ if rounding.is_some_and(|rounding| rounding.is_count) => exact::weigh(row, limits),
        (Basis::Paired, Some(pairing)) => paired::weigh(row, pairing, limits, is_interim, tests),
        // Runs that lost their partners are judged as stored ones, which is sound only once.
        (_, Some(_)) if is_interim => Evidence::default(),
        (Basis::Point, _) => {
            let message = "there is one value a side, so it is judged by the threshold alone";
            row.warn(CaveatKind::SingleSample, message);
            exact::weigh(row, limits)
        }
        _ => stored::weigh(row, metrics, limits, tests),
    };
    if basis == Basis::Paired {
        row.levels = Some([row.baseline, row.delta_abs.and_then(|change| finite(base + change))]);
    }
    let is_early = is_interim && pairing.is_some();
    evidence.doubts.extend(rounding.and_then(|rounding| rounding.doubt(row, is_early)));
    evidence
}

/// A count has no noise, so even a change that is too small to gate is real, and is pointed out.
fn count(row: &mut Row, limits: Limits) -> Evidence {
    if exact::has_moved(row, Limits { tolerance: 0.0, ..limits }) && !exact::has_moved(row, limits)
    {
        let message = "this count is exact and has changed, though within the tolerance";
        row.warn(CaveatKind::ChangedCount, message);
    }
    exact::weigh(row, limits)
}
