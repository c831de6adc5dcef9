//! What the gate answers.

use iron_envelope::{Caveat, CaveatKind, Envelope};
use iron_schedule::{BySide, Live};
use iron_verdict::Comparison;

use crate::build::Built;
use crate::error::{Error, short};
use crate::status::{Policy, Status};

/// The verdicts, and the measurements behind them.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The verdicts, with the one [`Decision`](iron_verdict::Decision) that follows from them.
    pub comparison: Comparison,
    /// What that decision means under the policy.
    pub status: Status,
    /// Both sides of the live run, if there was one.
    pub live: Option<Live>,
    /// The candidate's runs, where it was measured by itself.
    pub snapshot: Option<Envelope>,
    /// The base did not build or run. The verdicts that could be had stand, but are no pass.
    pub base_error: Option<Error>,
}

impl Outcome {
    /// The outcome of verdicts that needed no measuring, such as the merged reports of shards.
    pub fn of(comparison: Comparison, policy: &Policy) -> Self {
        let status = policy.status(&comparison);
        Self { comparison, status, live: None, snapshot: None, base_error: None }
    }

    pub(crate) fn with_measurements(self, sides: BySide<Envelope>, built: Built) -> Self {
        match built.baseline {
            Some(_) => {
                let base_error = failure_of_base(&self.comparison, &sides.baseline);
                Self { live: Some(sides.into()), base_error, ..self }
            }
            None => Self { snapshot: Some(sides.candidate), base_error: built.base_error, ..self },
        }
    }
}

/// The first run of the baseline that failed and was not accepted, in words.
fn failure_of_base(comparison: &Comparison, baseline: &Envelope) -> Option<Error> {
    let gating = comparison.metrics.iter().filter(|row| row.gates && comparison.base_failed);
    let mut results = gating.filter_map(|row| baseline.results.get(row.positions[0]? as usize));
    let (result, failure) = results.find_map(|result| Some((result, result.failure()?)))?;
    let is_reason = |own: &&Caveat| matches!(own.kind, CaveatKind::Failure | CaveatKind::Check);
    let reason = result
        .caveats
        .iter()
        .find(is_reason)
        .map_or(failure.to_string(), |own| own.message.clone());
    let output = result.failure_output.as_ref().filter(|output| !output.is_empty());
    let output = output.map(|output| format!("; its output ends:\n{output}")).unwrap_or_default();
    let commit = match &baseline.git_sha {
        Some(commit) => short(commit).to_owned(),
        None => format!("`{}`", comparison.baseline_path),
    };
    Some(Error::Base { commit, cause: format!("{}: {reason}{output}", result.label()) })
}
