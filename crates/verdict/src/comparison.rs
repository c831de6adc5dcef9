use std::collections::BTreeMap;

use iron_envelope::{CaseId, Caveat, CaveatKind, Envelope, Shard};
use iron_matching::MergeError;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::context::{ContextMatch, Sides};
use crate::decision::{Decision, Gate, decide};
use crate::geomean::{Geomean, geomeans};
use crate::profile::BenchmarkProfile;
use crate::ranking::Ranking;
use crate::row::{Row, Verdict};

/// The verdicts on two snapshots. Serialized, it is the JSON report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self")]
#[schemars(rename = "Comparison")]
#[non_exhaustive]
pub struct Comparison {
    /// The version of the report's format.
    pub schema_version: u32,
    /// The conclusion for the whole suite, in three values.
    pub gate: Gate,
    /// The conclusion for the whole suite, which also says why a gate is undecided.
    /// A report of an earlier release may lack it, and `gate` then implies it.
    #[serde(default = "undecided")]
    pub decision: Decision,
    /// Where the baseline came from.
    pub baseline_path: String,
    /// Where the candidate came from.
    pub candidate_path: String,
    /// What is known of the baseline's snapshot.
    pub baseline_source: Source,
    /// What is known of the candidate's snapshot.
    pub candidate_source: Source,
    /// Which part of a split suite this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The baseline was to be measured live, and did not build or run. That is never a pass.
    #[serde(default)]
    pub base_failed: bool,
    /// Whether the two sides measured the same thing on the same hardware.
    pub context_match: ContextMatch,
    /// Every fact of the context in which the sides differ.
    pub context_differences: BTreeMap<String, Sides>,
    /// The noise floor that an earlier release took from the references. A new report has none.
    pub reference_floor: Option<f64>,
    /// One row for each metric: hot rows first, then the worst.
    pub metrics: Vec<Row>,
    /// One overall change for each metric's name.
    #[serde(default)]
    pub geomean: Vec<Geomean>,
    /// Where the sides are two commands, how they stand in each row.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rankings: Vec<Ranking>,
    /// For each benchmark that iron ran, the name by which `--filter` runs it again.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) cases: BTreeMap<String, String>,
    /// The functions behind the regressions, where those were profiled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub profiles: Vec<BenchmarkProfile>,
    /// Where the time went, if iron measured both sides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<TimeSpent>,
    /// What a reader should know about the whole comparison.
    pub warnings: Vec<Caveat>,
}

/// The time of a live comparison, from the end of its builds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TimeSpent {
    /// How long it took.
    pub seconds: f64,
    /// The fraction of that in which pairs were being timed. The rest is listing, sizing, linking,
    /// starting programs and their set-up.
    pub measuring: f64,
}

fn undecided() -> Decision {
    Decision::Undecided
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// Gives each row its case back, and a report of an earlier release the decision that it lacks.
impl<'de> Deserialize<'de> for Comparison {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut report = Self::deserialize(deserializer)?;
        report.decision = match report.gate {
            Gate::Pass => Decision::Pass,
            Gate::Fail => Decision::Fail,
            Gate::Undecided if report.base_failed => Decision::BaseFailed,
            Gate::Undecided => report.decision,
        };
        for row in &mut report.metrics {
            let label = report.cases.get(&row.benchmark);
            row.case = label.map(|label| CaseId { bench: label.as_str().into(), name: None });
        }
        Ok(report)
    }
}

/// Where and when a snapshot was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Source {
    /// The chip.
    pub device: Option<String>,
    /// The operating system.
    pub os: Option<String>,
    /// The commit that was measured.
    pub git_sha: Option<String>,
    /// The tree had changes that the commit lacks.
    pub dirty: bool,
    /// When it was measured, in RFC 3339.
    #[schemars(with = "Option<String>")]
    pub timestamp: Option<Timestamp>,
}

impl From<&Envelope> for Source {
    fn from(envelope: &Envelope) -> Self {
        Self {
            device: envelope.device.clone(),
            os: envelope.context.get(iron_envelope::context::OS).cloned(),
            git_sha: envelope.git_sha.clone(),
            dirty: envelope.dirty,
            timestamp: envelope.timestamp,
        }
    }
}

impl Comparison {
    /// The newest version of the JSON report, which is the one that this release writes.
    pub const SCHEMA_VERSION: u32 = 1;

    /// Whether a row that gates has this verdict.
    pub fn gates_on(&self, verdict: Verdict) -> bool {
        self.metrics.iter().any(|row| row.gates && row.verdict == verdict)
    }

    /// The reason for [`Decision::NothingJudged`], as a clause.
    pub fn why_nothing_judged(&self) -> &'static str {
        if self.metrics.iter().any(Row::is_incomparable) {
            "the rows that both sides have cannot be compared"
        } else if self.metrics.iter().any(|row| row.verdict == Verdict::Unknown) {
            "no row is known to be better when higher or when lower"
        } else {
            "the two sides have no row in common"
        }
    }

    /// Adds a warning, unless it is there already.
    pub fn warn(&mut self, kind: CaveatKind, message: impl Into<String>) {
        Caveat::new(kind, message).add_to(&mut self.warnings);
    }

    /// Puts the rows in order and decides the gate, after rows have been changed.
    pub fn conclude(&mut self) {
        self.decision = decide(&self.metrics, self.base_failed, self.shard.is_some());
        (self.gate, self.geomean) = (self.decision.into(), geomeans(&self.metrics));
        let case = |row: &Row| row.case.as_ref().map(|c| (row.benchmark.clone(), c.label().into()));
        self.cases = self.metrics.iter().filter_map(case).collect();
        // Sorting comes last, since rows are quickest to read in the order in which they were made.
        self.metrics.sort_by_cached_key(Row::rank);
    }

    /// Joins the reports of all the shards of a suite. One report of a whole suite is kept as it is.
    pub fn merge(mut shards: Vec<Self>) -> Result<Self, MergeError> {
        let parts: Vec<_> = shards.iter().map(|report| report.shard).collect();
        if parts.len() > 1 || parts.iter().any(Option::is_some) {
            iron_matching::check_shards(&parts)?;
        }
        shards.sort_by_key(|report| report.shard.map(|shard| shard.index));
        let mut shards = shards.into_iter();
        let mut whole = shards.next().ok_or(MergeError::Empty)?;
        whole.shard = None;
        for mut part in shards {
            let (mine, theirs) = (&whole.candidate_source, &part.candidate_source);
            if mine.git_sha != theirs.git_sha {
                return Err(MergeError::MixedShards);
            }
            if let (Some(one), Some(other)) = (&mine.device, &theirs.device)
                && one != other
            {
                let message = format!("the shards ran on different chips: {one} and {other}");
                whole.warn(CaveatKind::Context, message);
            }
            if let Some((all, own)) = whole.time.as_mut().zip(part.time) {
                let measured = all.seconds * all.measuring + own.seconds * own.measuring;
                all.seconds += own.seconds;
                all.measuring = measured / all.seconds.max(f64::MIN_POSITIVE);
            }
            whole.base_failed |= part.base_failed;
            whole.metrics.append(&mut part.metrics);
            whole.profiles.append(&mut part.profiles);
            whole.context_differences.append(&mut part.context_differences);
            part.warnings.into_iter().for_each(|warning| warning.add_to(&mut whole.warnings));
        }
        whole.conclude();
        Ok(whole)
    }
}
