//! The result of a live comparison.

use iron_envelope::Envelope;
use iron_verdict::{Comparison, Options, compare};

use crate::side::BySide;

/// Both sides of a live comparison. Saved and compared again, they give the same verdicts.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Live {
    /// The baseline's runs.
    pub baseline: Envelope,
    /// The candidate's runs.
    pub candidate: Envelope,
}

impl From<BySide<Envelope>> for Live {
    fn from(BySide { baseline, candidate }: BySide<Envelope>) -> Self {
        Self { baseline, candidate }
    }
}

impl Live {
    /// The verdicts. A row whose baseline did not run is inconclusive, so that it cannot pass.
    pub fn compare(&self, options: &Options) -> Comparison {
        compare(&self.baseline, &self.candidate, options)
    }
}
