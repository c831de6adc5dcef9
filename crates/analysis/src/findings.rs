//! The headline findings of one snapshot.

use std::collections::BTreeMap;

use iron_envelope::{Benchmark, Better, Caveat, CaveatKind, Envelope, Kind, Metric, Values};
use iron_matching::Labels;
use iron_meaning::explain_failure;
use iron_stats::{mean, variance};
use iron_verdict::{Options, Source};
use serde::Serialize;

use crate::standing::standing;

/// One snapshot, summed up.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// Where and when it was made.
    pub source: Source,
    /// Its note.
    pub note: Option<String>,
    /// Its circumstances.
    pub context: BTreeMap<String, String>,
    /// How its benchmarks fared.
    pub tally: Tally,
    /// All rows against their references.
    pub reference: Option<ReferenceSummary>,
    /// The hot rows against theirs.
    pub hot_reference: Option<ReferenceSummary>,
    /// One row for each metric: hot rows first, then failed ones, then the worst against its
    /// reference.
    pub metrics: Vec<Figure>,
    /// What a reader should know about the whole snapshot.
    pub warnings: Vec<Caveat>,
}

/// Counts of benchmarks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// All of them.
    pub benchmarks: usize,
    /// Those that failed.
    pub failed: usize,
    /// Those that were skipped or have no implementation.
    pub unimplemented: usize,
    /// Those whose answer was checked against a reference.
    pub checked: usize,
    /// Those whose answer agreed.
    pub correct: usize,
}

/// How some rows stand against their references. 100 is level, and more is better.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ReferenceSummary {
    /// How many rows have a reference.
    pub rows: usize,
    /// How many of them are behind it.
    pub behind: usize,
    /// The plain mean, which a few large wins can lift over many losses.
    pub mean: f64,
    /// The geometric mean, in which a halving cancels a doubling.
    pub geometric_mean: f64,
}

/// One metric of one benchmark.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figure {
    /// The benchmark's label, unique to a result.
    pub benchmark: String,
    /// The metric's name.
    pub name: String,
    /// Its unit.
    pub unit: Option<String>,
    /// The median of the runs.
    pub median: Option<f64>,
    /// The mean of the runs.
    pub mean: Option<f64>,
    /// The standard deviation of the runs, or of a lone run's samples.
    pub deviation: Option<f64>,
    /// The range of the same values, as a fraction of their mean.
    pub spread: Option<f64>,
    /// One value for each process, in the order measured.
    pub runs: Vec<f64>,
    /// The value, where it is not a number.
    pub text: Option<String>,
    /// The reference's mean.
    pub reference: Option<f64>,
    /// How it stands against the reference. 100 is level, and more is better.
    pub percent_of_reference: Option<f64>,
    /// The central 90% of that, where at least three runs each have a run of the reference.
    pub percent_of_reference_interval: Option<[f64; 2]>,
    /// Whether it, or its benchmark, failed.
    pub failed: bool,
    /// Whether it is one of the rows that matter most.
    pub hot: bool,
    /// Whether it is a deterministic count.
    pub count: bool,
    /// Whether it is only recorded, and not judged.
    pub info: bool,
    /// What a reader should know about it.
    pub caveats: Vec<Caveat>,
}

/// Sums up one snapshot. Of the options, it heeds the filter, the hot rows and the directions.
pub fn findings(envelope: &Envelope, options: &Options) -> Findings {
    let (mut labels, mut tally, mut figures) = (Labels::default(), Tally::default(), Vec::new());
    for result in envelope.results.iter().filter(|result| !result.spared) {
        let shown = figures.len();
        figures.extend(figures_of(result, &labels.unique(result.label()), options));
        if figures.len() > shown {
            tally.benchmarks += 1;
            tally.failed += usize::from(result.has_failed());
            tally.unimplemented += usize::from(result.unimplemented);
            tally.checked += usize::from(result.correct.is_some());
            tally.correct += usize::from(result.correct == Some(true));
        }
    }
    let standing = |figure: &Figure| figure.percent_of_reference.unwrap_or(f64::INFINITY);
    figures.sort_by(|a, b| {
        (b.hot, b.failed).cmp(&(a.hot, a.failed)).then(standing(a).total_cmp(&standing(b)))
    });
    let mut warnings = envelope.caveats.clone();
    if envelope.results.iter().any(|result| result.spared) {
        let message = "the benchmarks that were spared are left out, since they were not measured";
        warnings.push(Caveat::new(CaveatKind::Incomplete, message));
    }
    if envelope.partial {
        warnings.push(Caveat::new(CaveatKind::Incomplete, "only part of the suite was measured"));
    }
    Findings {
        source: envelope.into(),
        note: envelope.note.clone(),
        context: envelope.context.clone(),
        tally,
        reference: summarise(figures.iter()),
        hot_reference: summarise(figures.iter().filter(|figure| figure.hot)),
        metrics: figures,
        warnings,
    }
}

fn figures_of(result: &Benchmark, label: &str, options: &Options) -> Vec<Figure> {
    let mut caveats = result.caveats.clone();
    caveats
        .extend(explain_failure(result).map(|message| Caveat::new(CaveatKind::Failure, message)));
    let placeholder = [Metric::from_text("run", if result.unimplemented { "skipped" } else { "" })];
    let metrics = if result.metrics.is_empty() { &placeholder } else { result.metrics.as_slice() };
    let figure = |metric: &Metric| {
        let names = [label, &result.name, &metric.name];
        let failed = result.failure().is_some() || metric.has_failed() && !result.unimplemented;
        let shortfall = metric.percentile.as_ref().and_then(|percentile| percentile.shortfall());
        options.filter.keeps(&names).then(|| Figure {
            benchmark: label.to_owned(),
            failed,
            hot: options.hot.finds(&names),
            caveats: caveats.iter().cloned().chain(shortfall).collect(),
            ..figure_of(metric, options.direction_in(&names, metric).filter(|_| !failed))
        })
    };
    // A reader keeps the name of a value that is not a number, and leaves its text blank.
    let is_blank =
        |metric: &Metric| matches!(&metric.values, Values::Text(text) if text.is_empty());
    metrics
        .iter()
        .filter(|metric| result.metrics.is_empty() || !is_blank(metric))
        .filter_map(figure)
        .collect()
}

fn figure_of(metric: &Metric, better: Option<Better>) -> Figure {
    let finite = |value: f64| value.is_finite().then_some(value);
    let runs = metric.run_values();
    let (deviation, spread) = match &metric.values {
        Values::Runs(all) if all.len() == 1 => dispersion(&all[0]),
        Values::Summary(summary) => (summary.deviation, f64::NAN),
        _ => dispersion(&runs),
    };
    let (median, reference) = (metric.median(), metric.reference.as_ref().and_then(|r| r.centre()));
    let standing = better.filter(|_| !metric.info).and_then(|better| standing(metric, better));
    Figure {
        name: metric.name.clone(),
        unit: metric.unit.clone(),
        median,
        mean: median.and_then(|_| finite(mean(&runs))),
        deviation: finite(deviation),
        spread: finite(spread),
        runs,
        text: if let Values::Text(text) = &metric.values { Some(text.clone()) } else { None },
        reference,
        percent_of_reference: standing.as_ref().map(|standing| standing.percent),
        percent_of_reference_interval: standing.and_then(|standing| standing.interval),
        count: metric.kind == Kind::Count,
        info: metric.info,
        ..Figure::default()
    }
}

/// The standard deviation, and the range over the mean. Neither is a number for a single value.
fn dispersion(values: &[f64]) -> (f64, f64) {
    if values.len() < 2 {
        return (f64::NAN, f64::NAN);
    }
    let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().fold(values[0], pick);
    let range = extreme(f64::max) - extreme(f64::min);
    (variance(values).sqrt(), if range == 0.0 { 0.0 } else { range / mean(values).abs() })
}

fn summarise<'a>(figures: impl Iterator<Item = &'a Figure>) -> Option<ReferenceSummary> {
    let percents: Vec<f64> = figures.filter_map(|figure| figure.percent_of_reference).collect();
    let logs: f64 = percents.iter().map(|percent| percent.ln()).sum();
    (!percents.is_empty()).then(|| ReferenceSummary {
        rows: percents.len(),
        behind: percents.iter().filter(|&&percent| percent < 100.0).count(),
        mean: mean(&percents),
        geometric_mean: (logs / percents.len() as f64).exp(),
    })
}
