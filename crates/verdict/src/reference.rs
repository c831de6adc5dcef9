//! A reference implementation is unchanged code, so its movement is measured noise.

use iron_envelope::{Benchmark, Caveat, CaveatKind, Kind, Metric, unit};

use crate::matching::Match;

/// With fewer, the 95th percentile is just the largest value.
const ENOUGH_REFERENCES: usize = 20;

/// The 95th percentile of the references' movement, and a sentence that says so.
pub(crate) fn noise_floor(
    matches: &[Match],
    sides: [&[Benchmark]; 2],
    tolerance: f64,
) -> Option<(f64, Caveat)> {
    let mut moves: Vec<f64> = matches
        .iter()
        .filter_map(|found| Some((&sides[0][found.positions[0]?], &sides[1][found.positions[1]?])))
        .filter(|(old, new)| !crate::result::are_paired(old, new))
        .flat_map(|(old, new)| {
            let referenced = old.metrics.iter().filter(|metric| metric.reference.is_some());
            referenced.filter_map(|metric| ratio(metric, new.metric(&metric.name)?))
        })
        .collect();
    if moves.len() < ENOUGH_REFERENCES {
        return None;
    }
    let moved = moves.iter().filter(|&&ratio| (ratio - 1.0).abs() > tolerance).count();
    moves.iter_mut().for_each(|ratio| *ratio = ratio.max(ratio.recip()) - 1.0);
    moves.sort_unstable_by(f64::total_cmp);
    let floor = moves[(moves.len() * 95).div_ceil(100) - 1];
    let message = format!(
        "the noise floor is {}: the references are unchanged code, yet {moved} of {} moved by more \
         than {}, and one in twenty by more than the floor",
        crate::stats::percent(floor),
        moves.len(),
        crate::stats::percent(tolerance),
    );
    Some((floor, Caveat::new(CaveatKind::NoiseFloor, message)))
}

/// The candidate's reference over the baseline's.
pub(crate) fn ratio(old: &Metric, new: &Metric) -> Option<f64> {
    let factor =
        unit::factor(new.unit.as_deref().unwrap_or(""), old.unit.as_deref().unwrap_or(""))?;
    let ratio = new.reference.as_ref()?.centre()? * factor / old.reference.as_ref()?.centre()?;
    (ratio.is_normal() && ratio > 0.0 && old.kind != Kind::Count && !old.info).then_some(ratio)
}
