//! The analyses, through their public interface.

mod calibration;
mod findings;
mod forecast;

use fastrand::Rng;
use iron_envelope::{Benchmark, Better, Metric};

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
