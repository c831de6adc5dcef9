//! The reasons not to trust what a row's figures seem to show.

use iron_envelope::{Benchmark, CaveatKind, Metric, Values, unit};
use iron_meaning::{mean_beside, work};
use iron_stats::{harmonic_mean, percent};

use crate::claims::{Claims, Doubt};
use crate::limits::{LARGE_MOVE, Limits};
use crate::row::{Basis, Direction, Row};

/// A loop with nothing in it takes up to this many seconds an iteration.
const EMPTY_LOOP: f64 = 1e-9;

/// A server that drops requests, or cuts its answers short, gets through the rest sooner. And the
/// same time for less work is a loss.
pub(crate) fn other_work(results: [&Benchmark; 2]) -> Option<Doubt> {
    let reason = work::difference(results)?;
    let mut undermined = Claims::GAIN | Claims::NO_SLOWER;
    undermined.set(Claims::UNCHANGED, work::is_smaller(results));
    Some(Doubt::new(undermined, CaveatKind::Incomplete, reason).always_said())
}

/// A wide measured floor shows that the snapshots cannot tell, not that the code is the same.
pub(crate) fn wide_floor(row: &Row, limits: Limits) -> Option<Doubt> {
    let is_wide = row.noise_floor? > LARGE_MOVE;
    (is_wide && limits.is_large(row.delta_rel?.abs(), row.baseline?)).then(|| {
        let reason = "it moved by over 10%, and only its wider noise floor covers that; live pairs \
                      or a quieter machine would decide it";
        Doubt::new(Claims::UNCHANGED, CaveatKind::NoiseFloor, reason)
    })
}

/// A loss may be the machine's if the rest of it is inside the threshold once the movement of the
/// row's own reference is taken out.
///
/// A floor already allows for the machine's drift, so it cannot be added in full to a reference
/// that hardly moved. Beyond the tolerance, the reference must explain at least half of the loss.
pub(crate) fn moved_reference(row: &Row, limits: Limits) -> Option<Doubt> {
    let change = row.reference_delta_rel?;
    let its_loss =
        if row.direction == Direction::Higher { -change.ln_1p() } else { change.ln_1p() };
    let rest = row.band?.ln_1p().min(its_loss.max(limits.tolerance.ln_1p()));
    // Within live pairs, the machine's drift has cancelled already.
    let is_stored = row.basis != Some(Basis::Paired);
    (is_stored && its_loss > 0.0 && row.severity() <= its_loss + rest).then(|| {
        let reason = format!(
            "its reference, which is unchanged code, {} by {} too, so the machine may be the cause",
            if change > 0.0 { "rose" } else { "fell" },
            percent(change.abs()),
        );
        Doubt::new(Claims::LOSS, CaveatKind::NoiseFloor, reason)
    })
}

/// A percentile of too few samples is little more than the most extreme one. If that got worse, the
/// loss is real. If it did not, the percentile is still unknown.
pub(crate) fn short_runs(metrics: [&Metric; 2]) -> Option<Doubt> {
    let percentiles = metrics.iter().filter_map(|metric| metric.percentile.as_deref());
    let caveat = percentiles.min_by_key(|percentile| percentile.samples)?.shortfall()?;
    Some(Doubt::new(Claims::PASSING, caveat.kind, caveat.message).always_said())
}

/// Two kinds of figure hide a few very slow samples: a median, and the plain mean of a rate. A
/// tool's own mean shows them in the first, and the harmonic mean in the second.
pub(crate) fn slow_samples(
    row: &Row,
    results: [&Benchmark; 2],
    metrics: [&Metric; 2],
    limits: Limits,
) -> Option<Doubt> {
    let cost = |side: usize| match (row.direction, &metrics[side].values) {
        (Direction::Higher, Values::Runs(_)) => {
            Some(harmonic_mean(metrics[side].samples())?.recip())
        }
        (Direction::Lower, _) => mean_beside(results[side], &row.name, row.unit.as_deref()),
        _ => None,
    };
    let loss = cost(1)? / cost(0)? - 1.0;
    (limits.is_large(loss, row.baseline?) && loss > row.band?).then(|| {
        let reason = format!("its slowest samples make the mean cost {} higher", percent(loss));
        Doubt::new(Claims::PASSING, CaveatKind::UnevenLoss, reason)
    })
}

/// The compiler has usually removed the work of such a benchmark, so only the loop is timed.
pub(crate) fn too_small(row: &Row) -> Option<Doubt> {
    let longer = row.baseline?.abs().max(row.candidate?.abs());
    (longer * unit::factor(row.unit.as_deref()?, "s")? < EMPTY_LOOP).then(|| {
        let reason = "a time under a nanosecond is too small to be real; check that the compiler \
                      has not removed the work";
        Doubt::new(Claims::CHANGE, CaveatKind::NoiseFloor, reason)
    })
}
