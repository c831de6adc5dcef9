use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Agreement, CaseId, Caveat, CaveatKind, Metric, Pairing, ParamNotes, metric_map, wire};

/// The result of one benchmark. Its key is its name, params and variant.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Benchmark {
    /// The benchmark's name.
    pub name: String,
    /// Tells apart benchmarks of one name, as a Go package does. It is ignored in a comparison
    /// where one side does not state it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// The size of the work, and its settings. Results whose params differ are not compared unasked.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(deserialize_with = "wire::text_map")]
    pub params: BTreeMap<String, String>,
    /// What its reader knows of the params.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub param_notes: Option<Box<ParamNotes>>,
    /// The case that iron ran to get this result. It is not saved.
    #[serde(skip)]
    pub case: Option<CaseId>,
    /// A hash of the command, environment and params.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
    /// How it failed. A reader takes a kind that it does not know as a failure too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub failure: Option<Failure>,
    /// The end of a failed program's output. It may hold secrets, so it is never saved.
    #[serde(skip)]
    pub failure_output: Option<String>,
    /// There is no implementation to measure, or the harness skipped it.
    #[serde(default, skip_serializing_if = "wire::is_default")]
    pub unimplemented: bool,
    /// The change under test cannot reach it, so it was not measured. Any figures that it has come
    /// from one unmeasured run, and are never judged.
    #[serde(default, skip_serializing_if = "wire::is_default")]
    pub spared: bool,
    /// Whether its answer agreed with the reference's, where that was checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correct: Option<bool>,
    /// The figures, by name.
    #[serde(with = "metric_map")]
    #[schemars(with = "BTreeMap<String, metric_map::MetricFields>")]
    pub metrics: Vec<Metric>,
    /// Answers that must be equal in every run and on both sides.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(deserialize_with = "wire::text_map")]
    pub checks: BTreeMap<String, String>,
    /// The checks whose numbers may differ a little.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub agree_within: BTreeMap<String, Agreement>,
    /// Present where the runs were made in live pairs with another file's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pairing: Option<Box<Pairing>>,
    /// What a reader should know about this result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<Caveat>,
}

impl Benchmark {
    /// A result with no figures yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Adds a metric. Names must not repeat within a benchmark.
    #[must_use]
    pub fn with_metric(mut self, metric: Metric) -> Self {
        self.metrics.push(metric);
        self
    }

    /// The metric of this name.
    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.name == name)
    }

    /// The key as people read it: `decode tokens=64`.
    pub fn label(&self) -> String {
        let room = self.variant.as_ref().map_or(0, |variant| variant.len() + 3);
        let mut label = String::with_capacity(self.name.len() + room);
        label.push_str(&self.name);
        for (key, value) in &self.params {
            label.extend([" ", key, "=", value]);
        }
        if let Some(variant) = &self.variant {
            label.extend([" (", variant, ")"]);
        }
        label
    }

    /// Marks the result as failed. `reason` is saved, so it must not quote the program's output.
    pub fn fail(&mut self, failure: Failure, reason: impl Into<String>) {
        self.failure.get_or_insert(failure);
        let kind = match failure {
            Failure::Check | Failure::Incorrect => CaveatKind::Check,
            _ => CaveatKind::Failure,
        };
        Caveat::new(kind, reason).add_to(&mut self.caveats);
    }

    /// How the benchmark as a whole failed, a wrong answer included.
    pub fn failure(&self) -> Option<Failure> {
        self.failure.or((self.correct == Some(false)).then_some(Failure::Incorrect))
    }

    /// Whether it failed as a whole or in any metric.
    pub fn has_failed(&self) -> bool {
        self.failure().is_some()
            || !self.unimplemented && self.metrics.iter().any(Metric::has_failed)
    }
}

/// The way in which a benchmark failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Failure {
    /// The program could not be started.
    Start,
    /// The program exited with a status other than zero.
    Exit,
    /// A signal ended the program.
    Signal,
    /// The program ran past its time limit.
    Timeout,
    /// The harness reported an error for this row.
    Error,
    /// The program gave no result that could be read.
    NoResult,
    /// A check was missing, or changed from one run to the next.
    Check,
    /// The answer differs from the reference's.
    Incorrect,
    /// A kind from a later release.
    #[serde(other)]
    Other,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Start => "it could not be started",
            Self::Exit => "it exited with an error",
            Self::Signal => "a signal ended it",
            Self::Timeout => "it ran out of time",
            Self::Error => "its harness reported an error",
            Self::NoResult => "it gave no result",
            Self::Check => "a check failed",
            Self::Incorrect => "its answer differs from the reference's",
            Self::Other => "it failed",
        })
    }
}
