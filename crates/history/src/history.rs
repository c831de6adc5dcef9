//! What was found in a history.

use std::sync::Arc;

use iron_envelope::Caveat;
use iron_verdict::{Direction, Verdict};
use jiff::Timestamp;

/// Every series of a history, with its changes.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct History {
    /// Where the figures came from, in words.
    pub source: String,
    /// The series, worst first.
    pub series: Vec<Series>,
    /// The revisions that gave no figures.
    pub skipped: Vec<Skipped>,
    /// What a reader should know about the whole history.
    pub caveats: Vec<Caveat>,
}

/// The state of the code that a snapshot measured.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Revision {
    /// The commit, where it is known.
    pub commit: Option<String>,
    /// The first line of the commit's message.
    pub subject: Option<String>,
    /// The commit's first parent, where git has told it.
    pub parent: Option<String>,
    /// When it was committed or, for a result file, when it was measured.
    pub date: Option<Timestamp>,
    /// The result file, where each revision has its own.
    pub file: Option<String>,
}

impl Revision {
    /// A commit, of which nothing else is known yet.
    pub fn of_commit(commit: impl Into<String>) -> Self {
        Self { commit: Some(commit.into()), ..Self::default() }
    }
}

/// A revision that could not be read, built or run.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Skipped {
    /// The revision.
    pub revision: Revision,
    /// Why it gave no figures.
    pub reason: String,
}

/// One metric of one benchmark, through time.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Series {
    /// The benchmark's label.
    pub benchmark: String,
    /// A filter that selects the benchmark: its name, without params or variant.
    pub filter: String,
    /// The params that may change within it.
    pub ignored_params: Vec<String>,
    /// The metric's name.
    pub name: String,
    /// The unit of the first point, to which the others were converted.
    pub unit: Option<String>,
    /// Which way is better.
    pub direction: Direction,
    /// The values, oldest first. There is at least one.
    pub points: Vec<Point>,
    /// The changes that the code may have caused, oldest first.
    pub changes: Vec<Change>,
    /// Where the machine or the context changed, oldest first. No commit is blamed for these.
    pub context_changes: Vec<ContextChange>,
}

impl Series {
    /// All its changes compounded, as a fraction. It is `None` if one of them starts from zero.
    pub fn net_change(&self) -> Option<f64> {
        let ratios = self.changes.iter().map(|change| Some(1.0 + change.delta_rel?));
        Some(ratios.product::<Option<f64>>()? - 1.0)
    }
}

/// One value of a series.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Point {
    /// What was measured.
    pub revision: Arc<Revision>,
    /// The mean of its runs. A live point is the common commit's value times its ratio to that.
    pub value: f64,
    /// The 90% interval of a value that was measured live against the common commit.
    pub interval: Option<[f64; 2]>,
}

/// A move from one level to another.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// Whether it came at once or little by little.
    pub kind: ChangeKind,
    /// The position among the points of the last one at the old level.
    pub since: usize,
    /// The position among the points of the first one at the new level.
    pub at: usize,
    /// The positions of the two points between which the change very likely lies. Where noise blurs
    /// the place of a step, they are further apart than `since` and `at`.
    pub bracket: [usize; 2],
    /// The old level.
    pub before: f64,
    /// The new level.
    pub after: f64,
    /// The relative change. It is `None` from a level of zero.
    pub delta_rel: Option<f64>,
    /// A regression or an improvement, or unknown where the direction is.
    pub verdict: Verdict,
}

/// How a change came about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Between one point and the next.
    Step,
    /// Spread over many points.
    Drift,
}

/// A point that was measured in other circumstances than the one before it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ContextChange {
    /// The position among the points of the first one in the new context.
    pub at: usize,
    /// The facts that changed.
    pub differences: Vec<Difference>,
    /// How far the level moved, judged by the few points on either side.
    pub delta_rel: Option<f64>,
}

/// A fact of the context that changed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The fact, such as `device`.
    pub key: String,
    /// Its old value.
    pub before: String,
    /// Its new value.
    pub after: String,
}

pub(crate) fn relative_change(before: f64, after: f64) -> Option<f64> {
    Some((after - before) / before.abs()).filter(|change| change.is_finite())
}
