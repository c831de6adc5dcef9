//! Whether one run is shown to be better than another, by the rules that compare two files.

use iron_envelope::{Benchmark, Better, Envelope, Metric, Values};
use iron_verdict::{Basis, Options, Patterns, Verdict, compare};

/// A run that has a value on every axis.
pub(super) struct Rival<'a> {
    pub(super) result: &'a Benchmark,
    readings: Vec<Reading>,
    /// The result with only the metrics of the axes.
    envelope: Envelope,
    /// The share of its requests that it answered.
    answered: f64,
}

/// One run's measurement on one axis.
pub(super) struct Reading {
    /// The value, negated where lower is better.
    gain: f64,
    threshold: f64,
    metric: Metric,
}

impl Reading {
    pub(super) fn new(value: f64, better: Better, threshold: f64, mut metric: Metric) -> Self {
        (metric.better, metric.info) = (Some(better), false);
        Self { gain: if better == Better::Higher { value } else { -value }, threshold, metric }
    }

    fn is_one_value(&self) -> bool {
        matches!(self.metric.values, Values::Runs(_)) && self.metric.samples().count() == 1
    }

    fn is_ahead_of(&self, other: &Self) -> bool {
        let smaller = self.gain.abs().min(other.gain.abs());
        let resolution = [self, other].map(|reading| reading.metric.resolution.unwrap_or(0.0));
        // The allowance keeps a value that lies exactly on the edge inside it.
        let threshold = (self.threshold.max(other.threshold) + 1e-12) * smaller;
        self.gain - other.gain > threshold.max(resolution[0]).max(resolution[1])
    }
}

impl<'a> Rival<'a> {
    pub(super) fn new(result: &'a Benchmark, readings: Vec<Reading>, answered: f64) -> Self {
        let mut alone = Benchmark::new("");
        alone.metrics = readings.iter().map(|reading| reading.metric.clone()).collect();
        alone.pairing = result.pairing.clone();
        Self { result, readings, envelope: Envelope::new(vec![alone]), answered }
    }

    /// Whether its value is better beyond the threshold on some axis, whatever the spread of its
    /// runs.
    pub(super) fn is_ahead_of(&self, other: &Self) -> bool {
        self.readings.iter().zip(&other.readings).any(|(own, theirs)| own.is_ahead_of(theirs))
    }
}

pub(super) struct Referee(Options);

impl Referee {
    pub(super) fn new(options: &Options) -> Self {
        let mut options = options.clone();
        options.filter = Patterns::default();
        Self(options)
    }

    /// A run that looks worse on some axis does not win, even where that loss is not certain. Nor
    /// does one that turned more requests away, since it had less to do.
    pub(super) fn beats(&self, one: &Rival<'_>, other: &Rival<'_>) -> bool {
        one.answered >= other.answered && !other.is_ahead_of(one) && self.is_better(one, other)
    }

    /// Whether, on some axis, `one` is an improvement on `other`.
    pub(super) fn is_better(&self, one: &Rival<'_>, other: &Rival<'_>) -> bool {
        !self.gains(one, other).is_empty()
    }

    /// The metrics in which `one` is an improvement on `other`.
    pub(super) fn gains<'r>(&self, one: &'r Rival<'_>, other: &Rival<'_>) -> Vec<&'r str> {
        let readings = || one.readings.iter().zip(&other.readings);
        let leads = || readings().filter(|(own, theirs)| own.is_ahead_of(theirs));
        let may_be_paired = one.result.pairing.is_some() && other.result.pairing.is_some();
        // Most runs can be told apart, or cannot, without the cost of a comparison.
        if !may_be_paired
            && leads().all(|(own, theirs)| own.is_one_value() && theirs.is_one_value())
        {
            return leads().map(|(own, _)| &*own.metric.name).collect();
        }
        let rows = compare(&other.envelope, &one.envelope, &self.0).metrics;
        let is_gain = |(own, theirs): &(&Reading, &Reading)| {
            let row = rows.iter().find(|row| row.name == own.metric.name);
            // Live pairs need no noise floor, so they can show a lead that is inside the threshold.
            row.is_some_and(|row| {
                row.verdict == Verdict::Improvement
                    && (own.is_ahead_of(theirs) || row.basis == Some(Basis::Paired))
            })
        };
        readings().filter(is_gain).map(|(own, _)| &*own.metric.name).collect()
    }
}
