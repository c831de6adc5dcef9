//! The conclusions that a whole suite can come to.

use iron_envelope::CaveatKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::row::{Row, Verdict};

/// The conclusion for a whole suite. The gate, the headline and the exit code all follow from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decision {
    /// Every row that gates is unchanged, better, no slower or new.
    Pass,
    /// A row that gates regressed or failed.
    Fail,
    /// Nothing failed, but a row that gates is inconclusive, is missing or cannot be compared.
    Undecided,
    /// No row could be judged, so a pass would mean nothing.
    NothingJudged,
    /// The baseline was to be measured live and did not build or run, and nothing else failed.
    BaseFailed,
}

/// A [`Decision`] in three values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// Every row that gates is unchanged, better, no slower or new.
    Pass,
    /// A row that gates regressed or failed.
    Fail,
    /// Nothing failed, but a loss has not been ruled out.
    Undecided,
}

impl From<Decision> for Gate {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Pass => Self::Pass,
            Decision::Fail => Self::Fail,
            Decision::Undecided | Decision::NothingJudged | Decision::BaseFailed => Self::Undecided,
        }
    }
}

/// The one place where rows become a conclusion for the whole suite.
pub(crate) fn decide(rows: &[Row], base_failed: bool, is_shard: bool) -> Decision {
    if rows.iter().any(|row| row.gates && row.verdict <= Verdict::Regression) {
        Decision::Fail
    } else if base_failed {
        Decision::BaseFailed
    } else if is_nothing_judged(rows, is_shard) {
        Decision::NothingJudged
    } else if rows.iter().any(Row::leaves_gate_undecided) {
        Decision::Undecided
    } else {
        Decision::Pass
    }
}

fn is_nothing_judged(rows: &[Row], is_shard: bool) -> bool {
    let is_one_sided = |row: &Row| matches!(row.verdict, Verdict::Missing | Verdict::New);
    // The rows that both sides have may all be in other shards.
    if is_shard && rows.iter().all(is_one_sided) {
        return false;
    }
    // Changing a benchmark's command is ordinary work, so it is not treated as a broken set-up.
    let has_new_workload = |row: &Row| row.is_incomparable() && row.has(CaveatKind::Workload);
    rows.iter()
        .all(|row| is_one_sided(row) || row.verdict == Verdict::Unknown && !has_new_workload(row))
}
