//! A measured loss and its standard error.

use serde::{Deserialize, Serialize};

/// A central 90% interval reaches this many standard errors to each side.
pub(crate) const INTERVAL_Z: f64 = 1.645;

/// The loss is a log ratio, so the losses of successive commits add up. A gain is negative.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Estimate {
    pub loss: f64,
    pub standard_error: f64,
}

impl Estimate {
    pub(crate) fn minus(self, other: Self) -> Self {
        Self {
            loss: self.loss - other.loss,
            standard_error: self.standard_error.hypot(other.standard_error),
        }
    }

    /// The inverse-variance weighted mean of two measurements of one thing.
    pub(crate) fn pooled(self, other: Self) -> Self {
        let (ours, theirs) = (self.standard_error.powi(2), other.standard_error.powi(2));
        if ours + theirs == 0.0 {
            return self;
        }
        Self {
            loss: (self.loss * theirs + other.loss * ours) / (ours + theirs),
            standard_error: (ours * theirs / (ours + theirs)).sqrt(),
        }
    }

    /// The loss, this many standard errors further up.
    pub(crate) fn bound(self, z: f64) -> f64 {
        self.loss + z * self.standard_error
    }
}
