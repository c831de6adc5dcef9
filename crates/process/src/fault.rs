//! A run that gave no figures.

use iron_envelope::{Benchmark, Failure};

use crate::ProcessOutcome;

/// Why a run gave no figures.
#[derive(Debug, Clone)]
pub struct RunFault {
    pub failure: Failure,
    pub reason: String,
    pub output: String,
}

impl RunFault {
    pub fn new(failure: Failure, reason: impl Into<String>) -> Self {
        Self { failure, reason: reason.into(), output: String::new() }
    }

    /// `what` names the command in the reason.
    pub fn of(outcome: &ProcessOutcome, what: &str) -> Result<(), Self> {
        outcome.failure().map_or(Ok(()), |(failure, reason)| {
            Err(Self { failure, reason: format!("{what} {reason}"), output: outcome.tail() })
        })
    }

    pub fn mark(&self, result: &mut Benchmark) {
        result.fail(self.failure, &self.reason);
        result.failure_output = Some(self.output.clone());
    }
}
