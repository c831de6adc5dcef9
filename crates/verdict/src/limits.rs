//! What a difference has to exceed before it counts.

use iron_envelope::Metric;

use crate::options::Options;

/// A change of exactly a limit is inside it, whatever floating-point rounding makes of it.
const FLOAT_ERROR: f64 = 1e-9;

/// No allowance for noise clears a move of more than this.
pub(crate) const LARGE_MOVE: f64 = 0.1;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub tolerance: f64,
    /// The noise floor, where it was measured or stated.
    pub floor: Option<f64>,
    /// The smallest absolute change that counts.
    pub resolution: f64,
}

impl Limits {
    pub(crate) fn of([old, new]: [&Metric; 2], names: &[&str; 3], options: &Options) -> Self {
        let own = options.tolerance_by_rule(names).or(new.tolerance).or(old.tolerance);
        Self {
            tolerance: options.tolerance_of(own),
            floor: options.noise_floor.or(larger(old.noise, new.noise)),
            resolution: larger(old.resolution, new.resolution).unwrap_or(0.0),
        }
    }

    /// Whether a move from `base` by this fraction of it is both large and beyond the tolerance.
    pub(crate) fn is_large(self, fraction: f64, base: f64) -> bool {
        exceeds(fraction, self.tolerance.max(LARGE_MOVE)) && fraction * base.abs() > self.resolution
    }
}

pub(crate) fn exceeds(size: f64, limit: f64) -> bool {
    size > limit * (1.0 + FLOAT_ERROR)
}

pub(crate) fn larger(one: Option<f64>, other: Option<f64>) -> Option<f64> {
    one.into_iter().chain(other).reduce(f64::max)
}

pub(crate) fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
