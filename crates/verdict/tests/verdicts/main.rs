//! Verdicts on stored results.

mod matching;
mod properties;
mod rules;
mod simulations;

use iron_envelope::{Benchmark, Better, Envelope, Metric};
use iron_verdict::{Options, Row, compare};

/// A time with one value for each process.
fn times(runs: &[f64]) -> Metric {
    Metric::from_runs("time", runs.iter().map(|&run| vec![run]).collect())
        .with_better(Better::Lower)
}

fn named(name: &str, metric: Metric) -> Benchmark {
    Benchmark::new(name).with_metric(metric)
}

fn rows(old: Vec<Benchmark>, new: Vec<Benchmark>) -> Vec<Row> {
    compare(&Envelope::new(old), &Envelope::new(new), &Options::default()).metrics
}

fn row(old: Metric, new: Metric) -> Row {
    rows(vec![named("b", old)], vec![named("b", new)]).remove(0)
}
