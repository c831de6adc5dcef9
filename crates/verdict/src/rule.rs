//! Rules for some rows: a tolerance of their own, no part in the gate, or an absolute limit.

use std::fmt;

use iron_envelope::{Metric, Values, unit};
use iron_stats::Estimate;

use crate::patterns::Patterns;

/// The chance with which noise may put any row of a suite past its limit.
const SUITE_ALPHA: f64 = 0.01;

/// One `[[rule]]` of `iron.toml`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Rule {
    /// What messages call it.
    pub name: String,
    /// Globs for a benchmark's label or name, or for a metric's name.
    pub rows: Patterns,
    /// Globs for the metrics of those rows; all of them if it is empty.
    pub metrics: Patterns,
    /// The smallest relative change that matters.
    pub tolerance: Option<f64>,
    /// A change in its rows does not gate.
    pub is_exempt: bool,
    /// What the candidate's figure must stay within.
    pub bounds: Vec<Bound>,
}

/// An absolute limit.
#[derive(Debug, Clone, PartialEq)]
pub struct Bound {
    /// It is the most that is allowed, and not the least.
    pub is_max: bool,
    /// Its size, in its unit.
    pub value: f64,
    /// Without one, it fits only a metric that has none.
    pub unit: Option<String>,
}

impl Rule {
    /// How specific its glob for a row is, if it has one. `names` end with the metric's.
    pub(crate) fn closeness(&self, names: &[&str; 3]) -> Option<usize> {
        let of_metric =
            if self.metrics.is_empty() { 0 } else { self.metrics.closest(&names[2..])? };
        Some(self.rows.closest(names)? + of_metric)
    }

    /// Whether it matches the row with this benchmark's label and name, and this metric's name.
    pub fn matches(&self, names: &[&str; 3]) -> bool {
        self.closeness(names).is_some()
    }
}

impl Bound {
    /// Its size in a metric's unit, if the two measure the same thing.
    pub fn in_unit_of(&self, metric: &Metric) -> Option<f64> {
        let factor = match (&self.unit, &metric.unit) {
            (Some(own), Some(theirs)) => unit::factor(own, theirs)?,
            (None, None) => 1.0,
            _ => return None,
        };
        Some(self.value * factor)
    }

    /// Whether the mean of a metric's values is past it, and if so, whether that is more than noise. `tests` is
    /// how many rows share the allowance for false alarms.
    pub(crate) fn is_passed_by(
        &self,
        metric: &Metric,
        values: &[f64],
        tests: usize,
    ) -> Option<bool> {
        let (limit, sign) = (self.in_unit_of(metric)?, if self.is_max { 1.0 } else { -1.0 });
        // Converting a unit can move a value by its last bit.
        let excess_of = |value: f64| sign * (value - limit) - 4.0 * f64::EPSILON * limit.abs();
        let excesses = Vec::from_iter(values.iter().copied().map(excess_of));
        let centre = Some(excess_of(metric.centre()?)).filter(|&excess| excess > 0.0)?;
        let excess = match &metric.values {
            Values::Summary(summary) => {
                let count = summary.count.unwrap_or(3).max(2) as usize;
                let error = summary.deviation / (count as f64).sqrt();
                Estimate { centre, error, degrees_of_freedom: count - 1 }
            }
            _ if excesses.len() == 1 => return Some(true),
            _ => Estimate::mean(&excesses),
        };
        // One wild run would widen a t-test past any use, so the sign test may show it too.
        let alpha = SUITE_ALPHA / (2 * tests) as f64;
        let is_always = excesses.iter().all(|&excess| excess > 0.0)
            && 0.5_f64.powf(excesses.len() as f64) < alpha;
        Some(is_always || excess.centre > excess.margin_of_error(alpha))
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.value)?;
        self.unit.iter().try_for_each(|unit| write!(f, " {unit}"))
    }
}
