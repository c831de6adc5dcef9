//! A reference implementation is unchanged code, so its movement is the machine's.

use iron_envelope::{Caveat, CaveatKind, Kind, Metric};
use iron_stats::percent;

use crate::row::{Basis, Row};

/// How a row's reference moved, as a fraction. The metrics must have one unit. A reference whose
/// command changed is other code, and its movement means nothing.
pub(crate) fn change([old, new]: [&Metric; 2]) -> Option<f64> {
    let (before, after) = (old.reference.as_ref()?, new.reference.as_ref()?);
    let is_other_code = matches!((&before.workload, &after.workload), (Some(a), Some(b)) if a != b);
    let ratio = after.centre()? / before.centre()?;
    (ratio.is_normal() && ratio > 0.0 && old.kind != Kind::Count && !is_other_code)
        .then_some(ratio - 1.0)
}

/// Says so where the references show that the machine differed between two snapshots.
pub(crate) fn drift_warning(rows: &[Row], tolerance: f64) -> Option<Caveat> {
    let stored = rows.iter().filter(|row| row.basis != Some(Basis::Paired));
    let changes = Vec::from_iter(stored.filter_map(|row| row.reference_delta_rel));
    let moved = changes.iter().filter(|change| change.abs() > tolerance).count();
    (moved > 1).then(|| {
        let message = format!(
            "the references are unchanged code, yet {moved} of {} moved by more than {}; \
             `iron calibrate` measures this machine's noise floor",
            changes.len(),
            percent(tolerance),
        );
        Caveat::new(CaveatKind::NoiseFloor, message)
    })
}
