//! The last step of a gate: what a decision means for whoever asked.

use iron_envelope::CaveatKind;
use iron_verdict::{Comparison, Decision, Row, Verdict};

/// What is to fail. The default is that of `--strict`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Policy {
    /// A regression or a failed row fails, and it is an error if nothing could be judged.
    pub strict: bool,
    /// A row that gates with one of these verdicts fails too.
    pub fail_on: Vec<Verdict>,
    /// Under `strict`, every timing is measured live, whatever a stored baseline says.
    pub confirm: bool,
    /// It is an error that no baseline is stored, even where a live run needs none.
    pub needs_baseline: bool,
}

/// How a check should end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Nothing that the policy forbids was found. The decision may still be undecided.
    Success = 0,
    /// Something that it forbids was found, or a benchmark failed as it was measured.
    Failure = 1,
    /// The question could not be answered.
    Error = 2,
}

impl Default for Policy {
    fn default() -> Self {
        Self { strict: true, fail_on: Vec::new(), confirm: true, needs_baseline: false }
    }
}

impl Policy {
    /// The one place where a decision becomes an exit code. It reads only what a JSON report holds,
    /// so a report that is merged or shown again gives the same status.
    pub fn status(&self, comparison: &Comparison) -> Status {
        // Only a row that iron ran has a case, and a failure there counts under any policy.
        let mut measured = comparison.metrics.iter().filter(|row| row.case.is_some());
        let is_measured = measured.clone().next().is_some();
        let is_past_limit = |row: &Row| row.caveats.iter().any(|own| own.kind == CaveatKind::Limit);
        let has_failed_run =
            measured.any(|row| row.gates && row.verdict == Verdict::Failed && !is_past_limit(row));
        // A command that fails is a failed benchmark, but a base commit ought to work.
        let is_commit = comparison.baseline_source.git_sha.is_some();
        match comparison.decision {
            Decision::Fail if self.strict || has_failed_run => Status::Failure,
            Decision::BaseFailed | Decision::NothingJudged if self.strict => Status::Error,
            _ if comparison.base_failed && is_measured && is_commit => Status::Error,
            _ if comparison.base_failed && is_measured => Status::Failure,
            _ if self.fatal_verdict(comparison).is_some() => Status::Failure,
            _ => Status::Success,
        }
    }

    /// The first verdict of `fail_on` that a row has.
    pub fn fatal_verdict(&self, comparison: &Comparison) -> Option<Verdict> {
        self.fail_on.iter().copied().find(|&verdict| comparison.gates_on(verdict))
    }
}
