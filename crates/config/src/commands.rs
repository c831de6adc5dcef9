//! What a comparison of two commands runs, and what it reads from their output.

use std::collections::BTreeMap;
use std::time::Duration;

use iron_envelope::{Agreement, Better, Kind};
use iron_readers::Mapping;

use crate::file::{Bench, CheckRule, MetricRule};
use crate::values::{Several, Within};

/// Each command of a race is compared with each other.
const MOST_COMMANDS: usize = 100;

/// A figure that a command prints.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct OutputMetric {
    pub name: String,
    /// Its first group is the number.
    pub regex: String,
    pub better: Option<Better>,
    pub kind: Kind,
    pub percentiles: Vec<f64>,
}

/// A benchmark with only the metrics and checks of these commands.
pub(crate) fn rules(commands: &Commands) -> Result<Bench, String> {
    if !(2..=MOST_COMMANDS).contains(&commands.commands.len()) {
        return Err(format!("give 2 to {MOST_COMMANDS} commands"));
    }
    let within = |relative| Within(Agreement { relative, absolute: 0.0 });
    let mut bench = Bench { agree_within: commands.agree_within.map(within), ..Bench::default() };
    for metric in &commands.metrics {
        let rule = MetricRule {
            regex: Some(metric.regex.clone()),
            better: metric.better,
            kind: Some(metric.kind),
            percentiles: Several::List(metric.percentiles.clone()),
            is_required: true,
            ..MetricRule::default()
        };
        if bench.metrics.insert(metric.name.clone(), rule).is_some() {
            return Err(format!("two metrics are called {}; rename one", metric.name));
        }
    }
    for (name, regex) in &commands.checks {
        let rule = CheckRule { regex: Some(regex.clone()), ..CheckRule::default() };
        if bench.checks.insert(name.clone(), rule).is_some() {
            return Err(format!("two checks are called {name}; rename one"));
        }
    }
    Ok(bench)
}

/// Commands to compare, where there is no `iron.toml`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Commands {
    /// The baseline's command, then the candidate's or the rest of a race.
    pub commands: Vec<String>,
    /// The harness whose rows they give. Without it they are timed.
    pub format: Option<String>,
    /// The mappings that `format` may name.
    pub formats: BTreeMap<String, Mapping>,
    /// Where they write their results, instead of printing them.
    pub output: Option<String>,
    /// Run before each run, and not timed.
    pub prepare: Option<String>,
    /// How long one run may take.
    pub timeout: Option<Duration>,
    /// Built-in figures to judge besides wall time, CPU time and peak memory.
    pub judge: Vec<String>,
    /// The GPU does the work.
    pub gpu: bool,
    /// Figures that they print.
    pub metrics: Vec<OutputMetric>,
    /// Answers that they print, each as its name and a pattern.
    pub checks: Vec<(String, String)>,
    /// The fraction by which the numbers of those answers may differ.
    pub agree_within: Option<f64>,
}
