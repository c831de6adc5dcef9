//! Which of many runs no other run beats.
//!
//! ```
//! use iron_envelope::{Benchmark, Envelope, Metric};
//!
//! let file = |path: &str, throughput, latency| {
//!     let result = Benchmark::new("chat")
//!         .with_metric(Metric::from_value("throughput_tok_per_s", throughput))
//!         .with_metric(Metric::from_value("ttft_p99_ms", latency));
//!     (path.to_owned(), Envelope::new(vec![result]))
//! };
//! let files = [file("fast", 900.0, 80.0), file("prompt", 500.0, 20.0), file("neither", 400.0, 90.0)];
//! let ranking = iron_analysis::pareto::rank(&files, &[], &[], &Default::default())?;
//! assert_eq!(Vec::from_iter(ranking.runs.iter().map(|run| run.frontier)), [true, true, false]);
//! # Ok::<(), iron_analysis::pareto::Error>(())
//! ```

mod axes;
mod dominance;
mod error;
mod evidence;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope, context};
use iron_matching::{Params, Works, engine_test, find_param, no_such_param};
use iron_meaning::work;
use iron_verdict::Options;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::axes::Axis;
pub use self::error::Error;
use self::error::MOST_RUNS;
use self::evidence::{Reading, Referee, Rival};

/// Many runs, side by side.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ranking {
    /// The version of this report's JSON.
    pub schema_version: u32,
    /// The metrics that the frontier is over.
    pub metrics: Vec<Axis>,
    /// Every result of every file, in the order given.
    pub runs: Vec<Run>,
    /// What a reader should know.
    pub warnings: Vec<Caveat>,
}

/// One result of one file.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Run {
    /// The file.
    pub path: String,
    /// The result's label.
    pub benchmark: String,
    /// Where the files hold several benchmarks, the one within which it is ranked.
    pub group: Option<String>,
    /// Whether it has every metric. If not, it is listed apart.
    pub ranked: bool,
    /// Whether it is ranked, and no run beats it.
    pub frontier: bool,
    /// Its value for each of the metrics that it has.
    pub metrics: BTreeMap<String, f64>,
    /// The metrics that it lacks: all of them, if it failed.
    pub missing: Vec<String>,
    /// Whether it failed.
    pub failed: bool,
    /// The places in `runs` of the runs that beat it.
    pub dominated_by: Vec<usize>,
    /// How one of those beats it. That one is on the frontier, if any is.
    pub beaten: Option<Defeat>,
    /// The places in `runs` of the frontier's runs that this one, also on it, cannot be told from.
    pub tied_with: Vec<usize>,
    /// Its device, model, engine and quantization, as far as the file states them.
    pub context: BTreeMap<String, String>,
}

/// The run that beats another, and in what.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Defeat {
    /// The place in `runs` of the better run.
    pub by: usize,
    /// The metrics in which it is shown to be better.
    pub metrics: Vec<String>,
}

const SHOWN_CONTEXT: [&str; 5] = [
    context::SUITE_ID,
    context::MODEL_ID,
    context::ENGINE_NAME,
    context::ENGINE_VERSION,
    context::QUANTIZATION_FORMAT,
];

/// Ranks every result of these files, each given with its path, by these metrics. With none, it
/// takes throughput against latency, energy and cost, where the runs have them. `by` names the
/// params to choose between, which in one file are otherwise its settings.
pub fn rank(
    files: &[(String, Envelope)],
    metrics: &[String],
    by: &[String],
    options: &Options,
) -> Result<Ranking, Error> {
    let all = || files.iter().flat_map(|(_, file)| &file.results);
    let known = all().flat_map(Params::known_params).collect();
    if let Some(name) = by.iter().find(|name| find_param(&known, name).is_none()) {
        return Err(Error::NoSuchParam(no_such_param(&known, name)));
    }
    let works = Works::of(all(), by);
    let is_choice = files.len() == 1 || !by.is_empty();
    let work_of = |result: &Benchmark| match is_choice || engine_test(result).is_some() {
        true => works.work_of(result),
        false => result.label(),
    };
    let differ = |two: &[Benchmark]| {
        let is_grid = is_choice && (two[0].workload.is_some() || !by.is_empty());
        two[0].name != two[1].name || is_grid && work_of(&two[0]) != work_of(&two[1])
    };
    let is_grouped = files.iter().any(|(_, file)| file.results.windows(2).any(differ));
    let (mut runs, mut results) = (Vec::new(), Vec::new());
    for (path, file) in files {
        let measured = file.results.iter().filter(|result| !result.spared);
        for result in measured.filter(|r| options.filter.keeps(&[&r.label(), &r.name])) {
            runs.push(Run::new(path, file, result, is_grouped.then(|| work_of(result))));
            results.push(result);
        }
    }
    if runs.is_empty() {
        return Err(Error::NoRuns);
    }
    let mut warnings = Vec::new();
    let mut axes = axes::choose(&results, metrics, options, &mut warnings)?;

    let mut groups: BTreeMap<_, (Vec<usize>, Vec<Rival<'_>>)> = BTreeMap::new();
    for (at, (run, result)) in runs.iter_mut().zip(&results).enumerate() {
        let readings = run.read(result, &mut axes, options);
        warnings.extend(run.dropped_requests(result));
        if run.ranked {
            let (places, rivals) = groups.entry(run.group.clone()).or_default();
            places.push(at);
            rivals.push(Rival::new(result, readings, ok_rate(result).unwrap_or(1.0)));
        }
    }
    if groups.len() > 1 && groups.values().all(|(places, _)| places.len() == 1) {
        let message = "each benchmark is ranked by itself; to compare those of one file with each \
                       other, use `iron diff --within FILE`";
        warnings.push(Caveat::new(CaveatKind::Incomplete, message));
    }
    let referee = Referee::new(options);
    let mut has_unproven_lead = false;
    for (places, rivals) in groups.into_values() {
        if places.len() > MOST_RUNS {
            return Err(Error::TooMany(places.len()));
        }
        let mut shortfalls = BTreeMap::new();
        let victors = dominance::beaten_by(rivals.len(), |a, b| {
            if a == b || !referee.beats(&rivals[a], &rivals[b]) {
                return false;
            }
            let Some(why) = work::shortfall([rivals[b].result, rivals[a].result]) else {
                return true;
            };
            shortfalls.entry(places[a]).or_insert((places[b], why));
            false
        });
        for (one, (other, why)) in shortfalls {
            let [one, other] =
                [one, other].map(|at| format!("{} ({})", runs[at].path, runs[at].benchmark));
            let message = format!("{one} is not said to beat {other}, because {why}");
            warnings.push(Caveat::new(CaveatKind::Incomplete, message));
        }
        for ((&at, own), beaten_by) in places.iter().zip(&rivals).zip(&victors) {
            runs[at].frontier = beaten_by.is_empty();
            runs[at].dominated_by = beaten_by.iter().map(|&other| places[other]).collect();
            let best = beaten_by.iter().min_by_key(|&&other| victors[other].len());
            runs[at].beaten = best.map(|&best| Defeat {
                by: places[best],
                metrics: referee.gains(&rivals[best], own).into_iter().map(String::from).collect(),
            });
        }
        let frontier =
            Vec::from_iter(places.into_iter().zip(&rivals).filter(|(at, _)| runs[*at].frontier));
        for (next, &(one_at, one)) in (1..).zip(&frontier) {
            for &(other_at, other) in &frontier[next..] {
                if !referee.is_better(one, other) && !referee.is_better(other, one) {
                    runs[one_at].tied_with.push(other_at);
                    runs[other_at].tied_with.push(one_at);
                    has_unproven_lead |= one.is_ahead_of(other) || other.is_ahead_of(one);
                }
            }
        }
    }
    if has_unproven_lead {
        let message = "some runs differ by more than the threshold, but their own spread could explain \
                       that; more runs of each, or `iron ab`, may tell them apart";
        warnings.push(Caveat::new(CaveatKind::Undecided, message));
    }
    let mut suites =
        runs.iter().filter(|r| r.ranked).filter_map(|r| r.context.get(context::SUITE_ID));
    if let Some((one, other)) = suites.next().and_then(|a| Some((a, suites.find(|&b| a != b)?))) {
        let message = format!("the runs are of different suites, such as {one} and {other}");
        warnings.push(Caveat::new(CaveatKind::Context, message));
    }
    Ok(Ranking { schema_version: 1, metrics: axes, runs, warnings })
}

impl Run {
    fn new(path: &str, file: &Envelope, result: &Benchmark, group: Option<String>) -> Self {
        let facts = SHOWN_CONTEXT.iter().filter_map(|&key| Some((key, file.context.get(key)?)));
        let facts = facts.chain(file.device.iter().map(|device| ("device", device)));
        Self {
            path: path.into(),
            benchmark: result.label(),
            group,
            ranked: false,
            frontier: false,
            metrics: BTreeMap::new(),
            missing: Vec::new(),
            failed: result.failure().is_some(),
            dominated_by: Vec::new(),
            beaten: None,
            tied_with: Vec::new(),
            context: facts.map(|(key, value)| (key.into(), value.clone())).collect(),
        }
    }

    /// Takes its values, and widens each axis's threshold to its own.
    fn read(&mut self, result: &Benchmark, axes: &mut [Axis], options: &Options) -> Vec<Reading> {
        let mut readings = Vec::with_capacity(axes.len());
        for axis in axes {
            let metric = axes::usable(result).find(|metric| metric.name == axis.name);
            let metric = metric.and_then(|metric| match (&metric.unit, &axis.unit) {
                (Some(_), Some(unit)) => metric.converted_to(Some(unit)),
                _ => Some(metric.clone()),
            });
            let Some((value, metric)) = metric.and_then(|m| Some((m.centre()?, m))) else {
                self.missing.push(axis.name.clone());
                continue;
            };
            let threshold = options.stored_threshold(&metric);
            axis.band = axis.band.max(threshold);
            self.metrics.insert(axis.name.clone(), value);
            readings.push(Reading::new(value, axis.better, threshold, metric));
        }
        self.ranked = self.missing.is_empty();
        readings
    }

    fn dropped_requests(&self, result: &Benchmark) -> Option<Caveat> {
        let rate = ok_rate(result).filter(|&rate| self.ranked && rate < 1.0)?;
        let message = format!(
            "{} answered only {}% of its requests, and its figures leave out the rest",
            self.path,
            (rate * 1000.0).floor() / 10.0
        );
        Some(Caveat::new(CaveatKind::Incomplete, message))
    }
}

fn ok_rate(result: &Benchmark) -> Option<f64> {
    result.metric("ok_rate")?.centre()
}
