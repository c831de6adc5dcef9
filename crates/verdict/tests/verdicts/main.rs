//! Verdicts, through the public interface.

mod acceptance;
mod across;
mod counts;
mod decisions;
mod directions;
mod drift;
mod evidence;
mod limits;
mod matching;
mod means;
mod pairs;
mod properties;
mod restatements;
mod resumptions;
mod rules;
mod saved;
mod simulations;
mod spared;

use fastrand::Rng;
use iron_envelope::{Benchmark, Better, Envelope, Metric, Pairing};
use iron_verdict::{Comparison, Options, Row, compare};

/// A time with one value for each process.
fn times(runs: &[f64]) -> Metric {
    Metric::from_runs("time", runs.iter().map(|&run| vec![run]).collect())
        .with_better(Better::Lower)
}

fn named(name: &str, metric: Metric) -> Benchmark {
    Benchmark::new(name).with_metric(metric)
}

fn normal(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
}

/// Pairs in a suite of `rows` rows.
fn pairing(pairs: usize, rows: usize) -> Pairing {
    let mut pairing = Pairing::default();
    pairing.order = "AB".chars().cycle().take(pairs).collect();
    (pairing.looks, pairing.rows) = (iron_stats::sequential::analyses(100), rows);
    pairing
}

fn paired(mut result: Benchmark, pairing: &Pairing) -> Benchmark {
    result.pairing = Some(pairing.clone().into());
    result
}

fn compared(old: Vec<Benchmark>, new: Vec<Benchmark>) -> Comparison {
    compare(&Envelope::new(old), &Envelope::new(new), &Options::default())
}

fn rows(old: Vec<Benchmark>, new: Vec<Benchmark>) -> Vec<Row> {
    compared(old, new).metrics
}

fn row(old: Metric, new: Metric) -> Row {
    rows(vec![named("b", old)], vec![named("b", new)]).remove(0)
}

fn accepting(pattern: &str, old: Vec<Benchmark>, new: Vec<Benchmark>) -> Comparison {
    let mut options = Options::default();
    options.accept.extend([pattern]);
    compare(&Envelope::new(old), &Envelope::new(new), &options)
}
