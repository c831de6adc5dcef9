//! A metric that is one percentile of another's samples.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Caveat, CaveatKind};

/// What a metric is a percentile of. Each of its runs holds that percentile of one process's samples.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Percentile {
    /// The name of the metric that has the samples.
    pub of: String,
    /// The per cent of the samples that lie below it.
    pub rank: f64,
    /// The fewest samples that any run had.
    pub samples: usize,
}

impl Percentile {
    /// The percentile `rank` of the metric `of`.
    pub fn new(of: impl Into<String>, rank: f64, samples: usize) -> Self {
        Self { of: of.into(), rank, samples }
    }

    /// The caveat for runs that were too short to have even one sample beyond the percentile.
    pub fn shortfall(&self) -> Option<Caveat> {
        const ROUNDING: f64 = 1e-6;
        let Self { of, rank, samples } = self;
        let needed = (100.0 / rank.min(100.0 - rank) - ROUNDING).ceil();
        ((*samples as f64) < needed).then(|| {
            let message = format!(
                "too few samples for p{rank}: it needs {needed} of {of} in each run, and a run \
                 had {samples}"
            );
            Caveat::new(CaveatKind::FewSamples, message)
        })
    }
}
