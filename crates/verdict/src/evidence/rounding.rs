//! Figures that a tool printed with so few digits that rounding alone could seem a change.
//!
//! - A count that is steady on each side, such as 0 and then 1, is a change. An interim analysis
//!   needs six pairs to say so.
//! - A count that flips between two neighbouring values is `no_change`, unless its mean moved by
//!   more than three quarters of a step. It is then `inconclusive`.
//! - Times that are all the same are `no_change`, and the row's threshold is one whole step, since
//!   no smaller change could show.
//! - Times that all lie within one step, such as 1 ns and then 2 ns, are never a regression or an
//!   improvement. Where they would be one, the row is `inconclusive` and asks for more digits.
//! - Values that span more than one step get the usual test, because their noise evens the rounding
//!   out.

use iron_envelope::{CaveatKind, Metric};
use iron_stats::percent;
use iron_stats::sequential::FIRST_ANALYSIS;

use crate::claims::{Claims, Doubt};
use crate::limits::{Limits, exceeds, finite, larger};
use crate::row::{Basis, Row};
use crate::sides::is_count;

/// A count that flips between two values lies near the edge between them. It has not moved unless
/// the share of the one value has changed by more than this.
const MOST_FLIPS: f64 = 0.75;

/// Two sides whose values are all one of two neighbouring ones. Where the values span more steps,
/// their noise evens the rounding out, and nothing needs to be done about it.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    step: f64,
    are_all_equal: bool,
    pub is_count: bool,
}

impl Rounding {
    /// None where the figures are exact, or where a step is too small to be a change anyway.
    pub(super) fn of(
        row: &Row,
        metrics @ [old, new]: [&Metric; 2],
        limits: Limits,
    ) -> Option<Self> {
        let step = larger(old.print_step, new.print_step)?;
        let values = || row.values.iter().flatten().copied();
        let span = values().reduce(f64::max)? - values().reduce(f64::min)?;
        let matters = step > limits.resolution.max(limits.tolerance * row.baseline?.abs());
        let rounding = Self { step, are_all_equal: span == 0.0, is_count: is_count(metrics) };
        (matters && !exceeds(span, step)).then_some(rounding)
    }

    /// The smallest absolute change that the row's figures could have shown.
    pub(super) fn resolution(self, row: &Row) -> f64 {
        match self.is_count {
            true if row.basis != Some(Basis::Count) => MOST_FLIPS * self.step,
            false if self.are_all_equal => self.step,
            _ => 0.0,
        }
    }

    pub(super) fn doubt(self, row: &Row, is_interim: bool) -> Option<Doubt> {
        if self.are_all_equal {
            None
        } else if is_interim && row.run_counts[0] < FIRST_ANALYSIS {
            let reason = "a rounded figure that flips can look steady in its first few pairs";
            Some(Doubt::new(Claims::all(), CaveatKind::FewRuns, reason))
        } else if row.basis == Some(Basis::Count) {
            None
        } else {
            let size = finite(self.step / row.baseline?.abs()).map(percent);
            let reason = format!(
                "rounding alone can make this difference{}; have the tool print more digits, or \
                 give one iteration more work",
                size.map(|size| format!(": one printed step is {size}")).unwrap_or_default()
            );
            Some(Doubt::new(Claims::CHANGE, CaveatKind::NoiseFloor, reason))
        }
    }
}
