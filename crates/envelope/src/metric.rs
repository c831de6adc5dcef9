use iron_stats::{mean, median};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::better::Better;
use crate::{Percentile, unit, wire};

/// One figure of a benchmark, with all its runs.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Metric {
    /// Unique within its benchmark.
    pub name: String,
    /// The unit that the source declared; never one guessed from the name.
    pub unit: Option<String>,
    /// Which way is better, where the source says.
    pub better: Option<Better>,
    /// Whether it varies between runs.
    pub kind: Kind,
    /// Recorded for the reader, and left out of comparisons.
    pub info: bool,
    /// What was measured.
    pub values: Values,
    /// The same figure for a reference implementation.
    pub reference: Option<Reference>,
    /// 95% of the time, two snapshots of unchanged code differ by less than this fraction.
    pub noise: Option<f64>,
    /// The smallest relative change that matters, where it is not the comparison's default.
    pub tolerance: Option<f64>,
    /// A difference up to this size, in the metric's unit, is never a change.
    pub resolution: Option<f64>,
    /// Where the tool printed rounded figures, the step of their last digit, in the metric's unit.
    pub print_step: Option<f64>,
    /// Present where it is a percentile of another metric's samples.
    pub percentile: Option<Box<Percentile>>,
}

/// Whether a metric varies between runs of the same code.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// It varies, as a time does.
    #[default]
    Measure,
    /// It is deterministic, so one run is enough.
    Count,
}

/// The evidence that a metric holds.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Values {
    /// One list for each independent process, with that process's samples.
    /// An empty list is a run that gave no finite value.
    Runs(Vec<Vec<f64>>),
    /// All that a tool kept of its samples.
    Summary(Summary),
    /// A value that is not a number.
    Text(String),
}

/// All that a tool kept of its samples.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// The mean of the samples.
    #[serde(alias = "center")]
    pub centre: f64,
    /// The standard deviation of the samples.
    pub deviation: f64,
    /// How many samples there were, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// Each sample was a process of its own.
    #[serde(default, skip_serializing_if = "wire::is_default")]
    pub processes: bool,
}

impl Summary {
    /// A summary of samples from within one process.
    pub fn new(centre: f64, deviation: f64, count: Option<u64>) -> Self {
        Self { centre, deviation, count, processes: false }
    }
}

/// A metric's value for a reference implementation, in the same unit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reference {
    /// One list for each independent process, with that process's samples.
    pub runs: Vec<Vec<f64>>,
    /// A hash of its command. A reference whose command changed is no longer the same code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
}

impl Reference {
    /// A reference with these runs. A run with a value that is not finite becomes a failed one.
    pub fn new(runs: Vec<Vec<f64>>) -> Self {
        Self { runs: fail_non_finite(runs), workload: None }
    }

    /// The mean over its runs of each run's mean.
    pub fn centre(&self) -> Option<f64> {
        mean_of_any(&run_means(&self.runs))
    }
}

impl Metric {
    /// A metric from the samples of each process.
    /// A run with a value that is not finite becomes a failed one.
    pub fn from_runs(name: impl Into<String>, runs: Vec<Vec<f64>>) -> Self {
        Self::new(name.into(), Values::Runs(fail_non_finite(runs)))
    }

    /// A metric with a single value. It has failed if that is not finite.
    pub fn from_value(name: impl Into<String>, value: f64) -> Self {
        Self::from_runs(name, vec![vec![value]])
    }

    /// A metric from a summary, or from its centre alone where it has no usable deviation.
    pub fn from_summary(name: impl Into<String>, summary: Summary) -> Self {
        let has_spread = summary.deviation.is_finite()
            && summary.deviation >= 0.0
            && summary.count.is_none_or(|count| count > 1);
        if has_spread && summary.centre.is_finite() {
            Self::new(name.into(), Values::Summary(summary))
        } else {
            Self::from_value(name, summary.centre)
        }
    }

    /// A metric that is not a number.
    pub fn from_text(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::new(name.into(), Values::Text(text.into()))
    }

    pub(crate) fn new(name: String, values: Values) -> Self {
        Self {
            name,
            unit: None,
            better: None,
            kind: Kind::Measure,
            info: false,
            values,
            reference: None,
            noise: None,
            tolerance: None,
            resolution: None,
            print_step: None,
            percentile: None,
        }
    }

    /// Sets the unit.
    #[must_use]
    pub fn with_unit(mut self, unit: impl Into<String>) -> Self {
        self.unit = Some(unit.into());
        self
    }

    /// Sets which way is better.
    #[must_use]
    pub fn with_better(mut self, better: Better) -> Self {
        self.better = Some(better);
        self
    }

    /// Sets whether it varies between runs.
    #[must_use]
    pub fn with_kind(mut self, kind: Kind) -> Self {
        self.kind = kind;
        self
    }

    /// One value for each process that gave any: the mean of its samples, since that is what a user
    /// pays. A median would hide a loss in a few slow samples.
    pub fn run_values(&self) -> Vec<f64> {
        match &self.values {
            Values::Runs(runs) => run_means(runs),
            Values::Summary(summary) => vec![summary.centre],
            Values::Text(_) => Vec::new(),
        }
    }

    /// The mean over its runs of each run's mean. This is the figure that comparisons show.
    pub fn centre(&self) -> Option<f64> {
        mean_of_any(&self.run_values())
    }

    /// The median over its runs of each run's median.
    pub fn median(&self) -> Option<f64> {
        match &self.values {
            Values::Runs(runs) => median(&Vec::from_iter(usable(runs).filter_map(median))),
            _ => self.centre(),
        }
    }

    /// Every sample of every run, or the centre of a summary.
    pub fn samples(&self) -> impl Iterator<Item = f64> {
        let (runs, centre) = match &self.values {
            Values::Runs(runs) => (runs.as_slice(), None),
            Values::Summary(summary) => (&[][..], Some(summary.centre)),
            Values::Text(_) => (&[][..], None),
        };
        runs.iter().flatten().copied().chain(centre)
    }

    /// Whether any run gave no finite value, or there is no run.
    pub fn has_failed(&self) -> bool {
        match &self.values {
            Values::Runs(runs) => runs.is_empty() || runs.iter().any(|run| !is_usable(run)),
            Values::Summary(summary) => !(summary.centre + summary.deviation).is_finite(),
            Values::Text(_) => false,
        }
    }

    /// The same metric in another unit, if its own can be converted to that.
    pub fn converted_to(&self, target: Option<&str>) -> Option<Self> {
        let factor = unit::factor(self.unit.as_deref().unwrap_or(""), target.unwrap_or(""))?;
        let scale = |runs: &mut Vec<Vec<f64>>| runs.iter_mut().flatten().for_each(|v| *v *= factor);
        let mut metric = self.clone();
        metric.unit = target.map(str::to_owned);
        metric.resolution = self.resolution.map(|resolution| resolution * factor);
        metric.print_step = self.print_step.map(|step| step * factor);
        match &mut metric.values {
            Values::Runs(runs) => scale(runs),
            Values::Summary(summary) => {
                summary.centre *= factor;
                summary.deviation *= factor;
            }
            Values::Text(_) => {}
        }
        if let Some(reference) = &mut metric.reference {
            scale(&mut reference.runs);
        }
        Some(metric)
    }
}

fn is_usable(run: &[f64]) -> bool {
    !run.is_empty() && run.iter().all(|value| value.is_finite())
}

fn usable(runs: &[Vec<f64>]) -> impl Iterator<Item = &[f64]> {
    runs.iter().map(Vec::as_slice).filter(|run| is_usable(run))
}

fn run_means(runs: &[Vec<f64>]) -> Vec<f64> {
    usable(runs).map(mean).collect()
}

fn mean_of_any(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| mean(values))
}

pub(crate) fn fail_non_finite(mut runs: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    runs.iter_mut().filter(|run| !is_usable(run)).for_each(Vec::clear);
    runs
}
