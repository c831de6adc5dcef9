use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use iron_envelope::{Better, CaseId, Caveat, CaveatKind, Method};
use iron_stats::sequential::FIRST_ANALYSIS;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::options::DEFAULT_TOLERANCE;

/// A loss beyond the threshold is called probable from odds of three to one.
const PROBABLE: f64 = 0.75;

/// What iron concludes about one metric. The variants are ordered worst first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The candidate crashed, gave no finite value, broke a check, or is past a limit.
    Failed,
    /// Shown to be worse by more than the threshold.
    Regression,
    /// The evidence cannot tell.
    Inconclusive,
    /// Only in the baseline.
    Missing,
    /// No verdict: the direction is not known, or the two sides cannot be compared.
    Unknown,
    /// Only in the candidate, or failed in the baseline.
    New,
    /// Shown to be inside the threshold.
    NoChange,
    /// Shown to be better by more than the threshold.
    Improvement,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Failed => "failed",
            Self::Regression => "regression",
            Self::Inconclusive => "inconclusive",
            Self::Missing => "missing",
            Self::Unknown => "unknown",
            Self::New => "new",
            Self::NoChange => "no_change",
            Self::Improvement => "improvement",
        })
    }
}

/// What a verdict rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// One value a side.
    Point,
    /// A deterministic count.
    Count,
    /// The samples of one process a side.
    Samples,
    /// Several processes.
    Runs,
    /// Live pairs in random order.
    Paired,
    /// The change cannot reach the benchmark, so it was not measured.
    SameCode,
}

impl Basis {
    /// Whether the verdict comes from a posterior, and so could be a false alarm.
    pub fn has_posterior(self) -> bool {
        matches!(self, Self::Samples | Self::Runs | Self::Paired)
    }
}

/// Which way is better for a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Less is better.
    Lower,
    /// More is better.
    Higher,
    /// Neither the file nor the policy says.
    Unknown,
}

impl From<Option<Better>> for Direction {
    fn from(better: Option<Better>) -> Self {
        match better {
            Some(Better::Lower) => Self::Lower,
            Some(Better::Higher) => Self::Higher,
            None => Self::Unknown,
        }
    }
}

/// How the posterior falls against the threshold. The three add up to one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Probabilities {
    /// Beyond the threshold, on the good side.
    pub better: f64,
    /// Inside the threshold.
    pub equivalent: f64,
    /// Beyond the threshold, on the bad side.
    pub worse: f64,
}

/// Which way the evidence of an inconclusive row leans. The variants are ordered worst first.
/// It chooses words and the order of rows, and never a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outlook {
    /// A loss is likely, but not likely enough to fail a gate.
    ProbablyWorse,
    /// The estimate is a loss, which noise could well have made.
    PossiblyWorse,
    /// Nothing points to a loss, but the data is too noisy to rule one out.
    NoSignOfLoss,
    /// A loss has been ruled out.
    NoSlower,
}

/// One metric of one benchmark, on both sides. Relative figures are fractions of the baseline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Row {
    /// The benchmark's label, unique to a result even where keys repeat.
    pub benchmark: String,
    /// The metric's name.
    pub name: String,
    /// The unit of both sides: the baseline's, to which the candidate was converted.
    pub unit: Option<String>,
    /// The baseline's mean, or its typical value where the row has an `outliers` caveat.
    pub baseline: Option<f64>,
    /// The same figure of the candidate.
    pub candidate: Option<f64>,
    /// The change. For live pairs it is estimated from the pairs, not from the two means.
    pub delta_abs: Option<f64>,
    /// The relative change. Null from a baseline of zero.
    pub delta_rel: Option<f64>,
    /// For live pairs, the two levels of which the change is the difference: the baseline's mean,
    /// and that mean moved by the change. In other rows they are the two figures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) levels: Option<[Option<f64>; 2]>,
    /// The conclusion.
    pub verdict: Verdict,
    /// The row is inconclusive, but any loss was shown to be under the tolerance. It may be a gain,
    /// and it does not keep the gate undecided.
    #[serde(default)]
    pub no_slower: bool,
    /// The metric of the same benchmark that this one repeats, as a rate repeats its time. The
    /// two have one verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restates: Option<String>,
    /// Whether the verdict counts towards the gate.
    pub gates: bool,
    /// Whether it is one of the rows that matter most.
    pub hot: bool,
    /// Which way is better.
    pub direction: Direction,
    /// The size of the work.
    pub params: BTreeMap<String, String>,
    /// What the verdict rests on. Null where there was nothing to compare.
    pub basis: Option<Basis>,
    /// The clock and mode of live pairs that iron timed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    /// The central 90% of the posterior of the relative change. Null where the values show no spread.
    pub interval: Option<[f64; 2]>,
    /// The relative change within which the sides are practically the same.
    pub band: Option<f64>,
    /// The relative changes, down and up, that a change must pass to count. They are the edges of
    /// `band`, and differ in size because a fall of 50% undoes a rise of 100%.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<[f64; 2]>,
    /// The relative change of the row's reference implementation, where both sides have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference_delta_rel: Option<f64>,
    /// The noise floor that was applied, measured or assumed.
    pub noise_floor: Option<f64>,
    /// How the posterior falls against the threshold.
    pub probabilities: Option<Probabilities>,
    /// The smallest relative change that this data could have shown.
    pub detectable: Option<f64>,
    /// About how many runs a side would decide an inconclusive row.
    pub runs_needed: Option<usize>,
    /// How many processes each side had.
    pub run_counts: [usize; 2],
    /// Each side's values in the order measured: one for each process, or, where it had only one
    /// process, that one's samples.
    pub values: [Vec<f64>; 2],
    /// What a reader should know about this row.
    pub caveats: Vec<Caveat>,
    /// The checks of its benchmark that differ or are gone, and were not accepted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_checks: Vec<String>,
    /// Where the benchmark stands in the baseline's results and in the candidate's.
    #[serde(skip)]
    pub positions: [Option<u32>; 2],
    /// The case that iron ran to get this row.
    #[serde(skip)]
    pub case: Option<CaseId>,
}

impl Row {
    pub(crate) fn new(benchmark: &str, name: &str) -> Self {
        Self {
            benchmark: benchmark.to_owned(),
            name: name.to_owned(),
            unit: None,
            baseline: None,
            candidate: None,
            delta_abs: None,
            delta_rel: None,
            levels: None,
            verdict: Verdict::Unknown,
            no_slower: false,
            restates: None,
            gates: true,
            hot: false,
            direction: Direction::Unknown,
            params: BTreeMap::new(),
            basis: None,
            method: None,
            interval: None,
            band: None,
            threshold: None,
            reference_delta_rel: None,
            noise_floor: None,
            probabilities: None,
            detectable: None,
            runs_needed: None,
            run_counts: [0, 0],
            values: Default::default(),
            caveats: Vec::new(),
            changed_checks: Vec::new(),
            positions: [None, None],
            case: None,
        }
    }

    pub(crate) fn warn(&mut self, kind: CaveatKind, message: impl Into<String>) {
        // Most rows have one caveat, and a large suite has many rows.
        self.caveats.reserve_exact(1);
        Caveat::new(kind, message).add_to(&mut self.caveats);
    }

    pub(crate) fn has(&self, kind: CaveatKind) -> bool {
        self.caveats.iter().any(|caveat| caveat.kind == kind)
    }

    /// Whether it gates and may still be a loss, so that more pairs are worth measuring. A row that
    /// restates another has that row's verdict, so the two are decided together.
    pub fn is_open(&self) -> bool {
        self.gates && self.verdict == Verdict::Inconclusive && !self.no_slower
    }

    /// Whether it gates and could hide a loss: it is open or missing, it cannot be compared, or it
    /// moved far with no known direction.
    pub fn leaves_gate_undecided(&self) -> bool {
        let has_moved = self.verdict == Verdict::Unknown && self.has(CaveatKind::Direction);
        self.is_open()
            || self.gates
                && (self.verdict == Verdict::Missing || self.is_incomparable() || has_moved)
    }

    /// Whether it would have a verdict if its two sides could be compared.
    pub(crate) fn is_incomparable(&self) -> bool {
        self.verdict == Verdict::Unknown && self.basis.is_none() && !self.lacks_direction()
    }

    /// The row of a benchmark that has only checks has no figure, and so needs no direction.
    pub(crate) fn lacks_direction(&self) -> bool {
        self.direction == Direction::Unknown && self.baseline.or(self.candidate).is_some()
    }

    /// Whether it is open only because its live pairs are too few to say which way it leans.
    pub fn has_too_few_pairs(&self) -> bool {
        let is_live =
            self.basis == Some(Basis::Paired) || self.case.is_some() && self.basis.is_none();
        self.is_open()
            && is_live
            && self.run_counts[1] < FIRST_ANALYSIS
            && !self.has(CaveatKind::Failure)
            && self.changed_checks.is_empty()
    }

    /// Which way the row leans, if it is inconclusive.
    pub fn outlook(&self) -> Option<Outlook> {
        if self.verdict != Verdict::Inconclusive {
            return None;
        }
        let (loss, threshold) = (self.severity(), self.band.unwrap_or(DEFAULT_TOLERANCE));
        let excludes_zero = self.interval.is_some_and(|[low, high]| low * high > 0.0);
        let is_likely = excludes_zero || self.probabilities.is_some_and(|p| p.worse >= PROBABLE);
        let is_sizeable = loss > threshold.min(DEFAULT_TOLERANCE).ln_1p();
        // The machine is known to drift by as much, which the row's own runs do not show.
        let may_be_drift = is_sizeable && self.has(CaveatKind::NoiseFloor);
        Some(if self.no_slower {
            Outlook::NoSlower
        } else if self.has_too_few_pairs() {
            Outlook::NoSignOfLoss
        } else if is_sizeable && is_likely && !may_be_drift {
            Outlook::ProbablyWorse
        } else if loss > threshold.ln_1p()
            || may_be_drift
            || self.basis == Some(Basis::Paired) && self.has(CaveatKind::UnevenLoss)
        {
            Outlook::PossiblyWorse
        } else {
            Outlook::NoSignOfLoss
        })
    }

    /// Whether it is an exact count that moved, but too little to be a regression or an improvement.
    pub fn is_count_within_tolerance(&self) -> bool {
        self.verdict == Verdict::NoChange && self.has(CaveatKind::ChangedCount)
    }

    /// How much worse the candidate is, as a log ratio, so that rates and times rank alike.
    /// Negative where it is better; by size alone where the direction is not known.
    pub fn severity(&self) -> f64 {
        let change = match (self.delta_rel, self.delta_abs) {
            (Some(relative), _) => relative.max(-1.0).ln_1p(),
            (None, Some(absolute)) if absolute != 0.0 => f64::INFINITY.copysign(absolute),
            _ => 0.0,
        };
        // Adding zero turns -0 into 0, which a total order would tell apart.
        match self.direction {
            Direction::Lower => change + 0.0,
            Direction::Higher => -change + 0.0,
            Direction::Unknown => change.abs(),
        }
    }

    /// The two levels of which `delta_abs` and `delta_rel` are the difference. They are the means,
    /// except in live pairs, where the second is the baseline's mean moved by the pairs' change.
    pub fn levels(&self) -> [Option<f64>; 2] {
        self.levels.unwrap_or([self.baseline, self.candidate])
    }

    /// Hot rows first, then the worst verdict. Within a verdict, the rows that gate come first,
    /// then the likeliest loss, then the largest.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        // With all but the sign of a negative float flipped, its bits are in its order.
        let bits = self.severity().to_bits() as i64;
        let severity = if bits < 0 { bits ^ i64::MAX } else { bits };
        (!self.hot, self.verdict, !self.gates, self.outlook(), Reverse(severity), self.positions)
    }
}
