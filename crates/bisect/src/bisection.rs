//! What a search answers. Serialized, it is the JSON report.

use serde::{Deserialize, Serialize};

/// The commits to blame for a loss, and what could not be told.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bisection {
    /// The commit at which the search starts.
    pub good: Commit,
    /// The commit at which it ends.
    pub bad: Commit,
    /// How many commits the bad one has that the good one lacks.
    pub commits: usize,
    /// How many live comparisons the answer rests on.
    pub comparisons: usize,
    /// False if the budget ran out or the search was interrupted. Asking again goes on from there.
    pub finished: bool,
    /// The rows in which the bad commit was shown to be worse than the good one.
    pub regressions: Vec<Change>,
    /// The rows in which a loss between the two was neither shown nor ruled out.
    pub inconclusive: Vec<Change>,
    /// One entry for each commit and row in which it is worse than its parent, oldest first.
    pub culprits: Vec<Culprit>,
    /// The losses for which no single commit can be named.
    pub ranges: Vec<Range>,
    /// The commits that were tried and could not be measured, oldest first.
    pub skipped: Vec<Skipped>,
    /// What a reader should know about the whole search.
    pub warnings: Vec<String>,
}

/// A commit as a report names it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Commit {
    /// Its full hash.
    pub commit: String,
    /// The first line of its message.
    pub subject: String,
}

/// How one row differs between two commits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The benchmark's label.
    pub benchmark: String,
    /// The metric's name.
    pub name: String,
    /// The relative change. Null for a failed check, and for a change from zero.
    pub delta_rel: Option<f64>,
    /// The central 90% interval of that change. For an exact count, both ends are the change.
    pub interval: Option<[f64; 2]>,
    /// The newer commit fails a check that the older one passes.
    pub fails_check: bool,
}

/// A commit that was shown to be worse than its parent.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Culprit {
    /// The commit.
    #[serde(flatten)]
    pub commit: Commit,
    /// What it cost. For a merge, a loss that the merged branch had already is left out.
    #[serde(flatten)]
    pub change: Change,
}

/// A loss that lies somewhere among several commits.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Range {
    /// Why no single commit is named.
    pub kind: RangeKind,
    /// The loss.
    #[serde(flatten)]
    pub change: Change,
    /// The commits, oldest first.
    pub commits: Vec<Commit>,
}

/// Why a loss has no single culprit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RangeKind {
    /// Skipped commits hide it.
    Hidden,
    /// It builds up over many commits, and the likeliest of them each cost little or nothing.
    Spread,
    /// The measurements were too noisy or too few.
    Undecided,
}

/// A commit that could not be measured.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The commit.
    #[serde(flatten)]
    pub commit: Commit,
    /// What went wrong. It never holds a program's output.
    pub reason: SkipReason,
}

/// Why a commit was skipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SkipReason {
    /// Its build failed.
    Build,
    /// The benchmark failed in it, or it does not have the benchmark.
    Run,
}
