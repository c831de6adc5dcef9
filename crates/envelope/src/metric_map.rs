//! How a benchmark's metrics are spelled in a file: as an object, by their names.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::metric::fail_non_finite;
use crate::wire::{is_default, unique_entries};
use crate::{Better, Kind, Metric, Percentile, Reference, Summary, Values};

/// One figure of a benchmark. It holds exactly one of `runs`, `summary` and `text`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Metric")]
pub(crate) struct MetricFields {
    /// The unit that the source declared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unit: Option<String>,
    /// Which way is better. Without it, the direction policy decides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    better: Option<Better>,
    /// Whether it varies between runs.
    #[serde(default, skip_serializing_if = "is_default")]
    kind: Kind,
    /// Recorded for the reader, and left out of comparisons.
    #[serde(default, skip_serializing_if = "is_default")]
    info: bool,
    /// One list for each independent process, with that process's samples.
    /// An empty list is a run that gave no finite value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    runs: Option<Vec<Vec<f64>>>,
    /// All that a tool kept of its samples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    summary: Option<Summary>,
    /// A value that is not a number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// The same figure for a reference implementation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reference: Option<Reference>,
    /// 95% of the time, two snapshots of unchanged code differ by less than this fraction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    noise: Option<f64>,
    /// The smallest relative change that matters, where it is not the comparison's default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tolerance: Option<f64>,
    /// A difference up to this size, in the metric's unit, is never a change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    resolution: Option<f64>,
    /// Where the tool printed rounded figures, the step of their last digit, in the metric's unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    print_step: Option<f64>,
    /// Present where it is a percentile of another metric's samples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    percentile: Option<Box<Percentile>>,
}

impl From<&Metric> for MetricFields {
    fn from(metric: &Metric) -> Self {
        let (runs, summary, text) = match &metric.values {
            Values::Runs(runs) => (Some(fail_non_finite(runs.clone())), None, None),
            Values::Summary(_) if metric.has_failed() => (Some(vec![Vec::new()]), None, None),
            Values::Summary(summary) => (None, Some(*summary), None),
            Values::Text(text) => (None, None, Some(text.clone())),
        };
        Self {
            unit: metric.unit.clone(),
            better: metric.better,
            kind: metric.kind,
            info: metric.info,
            runs,
            summary,
            text,
            reference: (metric.reference.clone())
                .map(|reference| Reference { runs: fail_non_finite(reference.runs), ..reference }),
            noise: metric.noise,
            tolerance: metric.tolerance,
            resolution: metric.resolution,
            print_step: metric.print_step,
            percentile: metric.percentile.clone(),
        }
    }
}

/// A metric whose fields agree with each other, and which has yet to be given its name.
#[derive(Deserialize)]
#[serde(try_from = "MetricFields")]
struct Unnamed(Metric);

impl TryFrom<MetricFields> for Unnamed {
    type Error = String;

    fn try_from(fields: MetricFields) -> Result<Self, String> {
        let sizes = [
            ("noise", fields.noise),
            ("tolerance", fields.tolerance),
            ("resolution", fields.resolution),
            ("print_step", fields.print_step),
            ("deviation", fields.summary.map(|summary| summary.deviation)),
        ];
        if let Some((name, _)) = sizes.iter().find(|(_, size)| size.is_some_and(|s| s < 0.0)) {
            return Err(format!("`{name}` must not be negative"));
        }
        let values = match (fields.runs, fields.summary, fields.text) {
            (Some(runs), None, None) => Values::Runs(runs),
            (None, Some(summary), None) => Values::Summary(summary),
            (None, None, Some(text)) => Values::Text(text),
            _ => return Err("a metric needs exactly one of `runs`, `summary` and `text`".into()),
        };
        Ok(Self(Metric {
            unit: fields.unit,
            better: fields.better,
            kind: fields.kind,
            info: fields.info,
            reference: fields.reference,
            noise: fields.noise,
            tolerance: fields.tolerance,
            resolution: fields.resolution,
            print_step: fields.print_step,
            percentile: fields.percentile,
            ..Metric::new(String::new(), values)
        }))
    }
}

pub(crate) fn serialize<S: Serializer>(metrics: &[Metric], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(metrics.iter().map(|metric| (&metric.name, MetricFields::from(metric))))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Metric>, D::Error> {
    let named = |(name, Unnamed(metric))| Metric { name, ..metric };
    let mut metrics: Vec<Metric> = unique_entries(from)?.into_iter().map(named).collect();
    metrics.shrink_to_fit();
    Ok(metrics)
}
