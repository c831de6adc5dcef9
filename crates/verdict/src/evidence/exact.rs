//! The evidence of figures that are taken at their word: counts, and one value a side.

use iron_stats::Scale;

use super::goal::Goal;
use crate::claims::{Claims, Evidence};
use crate::limits::{Limits, exceeds};
use crate::row::Row;

/// Any difference beyond the limits is a change, and any other is none.
pub(super) fn weigh(row: &mut Row, limits: Limits) -> Evidence {
    let goal = Goal::new(row, limits);
    goal.show_threshold(row, limits);
    row.noise_floor = limits.floor;
    if let Some([down, _]) = &mut row.threshold {
        // On single values the tolerance is a share of the baseline both ways, and not a ratio.
        *down = down.min(-limits.tolerance);
    }
    Evidence::of(match goal.change(row.candidate > row.baseline) {
        _ if !has_moved(row, limits) => Claims::UNCHANGED,
        Claims::GAIN => Claims::GAIN | Claims::NO_SLOWER,
        loss => loss,
    })
}

pub(super) fn has_moved(row: &Row, limits: Limits) -> bool {
    let (base, candidate) = (row.baseline.unwrap_or(0.0), row.candidate.unwrap_or(0.0));
    let (difference, floor) = ((candidate - base).abs(), limits.floor.unwrap_or(0.0));
    let is_beyond_floor = match Scale::fitting(&row.values) {
        Scale::Log => exceeds((candidate / base).ln().abs(), floor.ln_1p()),
        // As a ratio, a move to, from or through zero is beyond any floor.
        Scale::Linear(_) => base * candidate <= 0.0 || exceeds(difference, floor * base.abs()),
    };
    // Converting a unit can move a value by its last bit, which a tolerance of zero must not see.
    let share = limits.tolerance.max(4.0 * f64::EPSILON);
    is_beyond_floor && exceeds(difference, limits.resolution.max(share * base.abs()))
}
