//! What the search asks of whoever measures.

use iron_verdict::{Basis, DEFAULT_TOLERANCE, Direction, Row, Verdict};
use serde::{Deserialize, Serialize};

use crate::Change;
use crate::estimate::{Estimate, INTERVAL_Z};

/// Compares commits live.
pub trait Measure {
    /// `None` ends the search with what it has, as a spent budget or an interruption does.
    fn compare(&mut self, step: &Step) -> Option<Answer>;
}

/// One comparison of two commits of the graph.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The baseline.
    pub old: usize,
    /// The candidate.
    pub new: usize,
    /// Why, which says how long to measure.
    pub purpose: Purpose,
    /// The rows that are needed. If it is empty, all are.
    pub rows: Vec<RowId>,
}

/// What a comparison is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// Whether there is a loss at all. It goes on until the rows are decided.
    Show,
    /// A rough size, from at most this many pairs.
    Probe(usize),
    /// Whether a commit is to blame. It goes on until the rows are decided.
    Confirm,
}

/// What a comparison gave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// This commit does not build.
    Unbuilt(usize),
    /// Both were built.
    Ran {
        /// The rows that both sides have.
        readings: Vec<Reading>,
        /// The rows that the baseline could not give. Any other row that is absent is the
        /// candidate's fault.
        lacking_in_old: Vec<RowId>,
    },
}

/// The key of a row, which is the same in every comparison.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowId {
    /// The benchmark's label.
    pub benchmark: String,
    /// The metric's name. There is none for the benchmark's checks.
    pub metric: Option<String>,
    /// The `[[bench]]` table that gives the row, and the case's name in its listing.
    pub case: Option<(String, Option<String>)>,
}

impl RowId {
    /// The key of a metric's row.
    pub fn of(row: &Row) -> Self {
        Self { metric: Some(row.name.clone()), ..Self::of_checks(row) }
    }

    /// The key for the checks of the row's benchmark.
    pub fn of_checks(row: &Row) -> Self {
        let case = row.case.as_ref();
        let case = case.map(|case| (case.bench.to_string(), case.name.as_deref().map(Into::into)));
        Self { benchmark: row.benchmark.clone(), metric: None, case }
    }
}

/// One row of one comparison.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub(crate) row: RowId,
    pub(crate) change: Change,
    pub(crate) estimate: Estimate,
    /// The smallest loss that matters, as a log ratio.
    pub(crate) threshold: f64,
    pub(crate) is_regression: bool,
    /// A loss was neither shown nor ruled out.
    pub(crate) is_open: bool,
    pub(crate) is_lower_better: bool,
}

impl Reading {
    /// `None` for a row that was not compared.
    pub fn of(row: &Row) -> Option<Self> {
        use Verdict::{Improvement, Inconclusive, NoChange, Regression};
        let is_spared = row.basis == Some(Basis::SameCode);
        let (old, new) = if is_spared { (0.0, 0.0) } else { row.baseline.zip(row.candidate)? };
        if !matches!(row.verdict, Regression | Inconclusive | NoChange | Improvement) {
            return None;
        }
        let is_lower_better = row.direction != Direction::Higher;
        let sign = if is_lower_better { 1.0 } else { -1.0 };
        // Zero has no logarithm. The inverse hyperbolic sine is defined there, and grows like one.
        let loss = Some(row.severity()).filter(|loss| loss.is_finite());
        let loss = loss.unwrap_or(sign * (new.asinh() - old.asinh()));
        let width = row.interval.map(|[low, high]| high.ln_1p() - low.ln_1p());
        let standard_error = match width {
            Some(width) if width.is_finite() => width / (2.0 * INTERVAL_Z),
            _ if row.verdict == Inconclusive => loss.abs().max(1.0),
            _ => 0.0,
        };
        let exact = row.delta_rel.filter(|_| standard_error == 0.0).map(|delta| [delta; 2]);
        let threshold =
            row.delta_rel.map_or(0.0, |_| row.band.unwrap_or(DEFAULT_TOLERANCE).ln_1p());
        Some(Self {
            row: RowId::of(row),
            change: Change {
                benchmark: row.benchmark.clone(),
                name: row.name.clone(),
                delta_rel: row.delta_rel,
                interval: row.interval.or(exact),
                fails_check: false,
            },
            estimate: Estimate { loss, standard_error },
            threshold,
            is_regression: row.verdict == Regression,
            is_open: row.verdict == Inconclusive && !row.no_slower,
            is_lower_better,
        })
    }

    /// A benchmark's checks, as an exact loss of 1 where only the candidate fails them.
    pub fn of_checks(row: RowId, old_fails: bool, new_fails: bool) -> Self {
        let loss = f64::from(i8::from(new_fails) - i8::from(old_fails));
        Self {
            change: Change {
                benchmark: row.benchmark.clone(),
                name: "check".into(),
                delta_rel: None,
                interval: None,
                fails_check: loss > 0.0,
            },
            row,
            estimate: Estimate { loss, standard_error: 0.0 },
            threshold: 0.0,
            is_regression: loss > 0.0,
            is_open: false,
            is_lower_better: true,
        }
    }

    /// The same row with another loss, such as the part of this one that is left to explain.
    pub(crate) fn with(&self, estimate: Estimate) -> Self {
        let mut other = Self { estimate, ..self.clone() };
        if self.change.delta_rel.is_some() && estimate != self.estimate {
            let sign = if self.is_lower_better { 1.0 } else { -1.0 };
            let relative = |z: f64| (sign * estimate.bound(sign * z)).exp_m1();
            other.change.delta_rel = Some(relative(0.0));
            other.change.interval = Some([-INTERVAL_Z, INTERVAL_Z].map(relative));
        }
        other
    }
}
