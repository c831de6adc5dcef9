//! How long judging takes, for each basis.
#![expect(missing_docs, reason = "criterion's macros make public items")]

use criterion::{Criterion, criterion_group, criterion_main};
use iron_envelope::{Benchmark, Envelope, Metric, Pairing};
use iron_verdict::{Options, compare};

fn snapshot(seed: u64, rows: usize, [runs, samples]: [usize; 2], is_paired: bool) -> Envelope {
    let mut noise = fastrand::Rng::with_seed(seed);
    let result = |row| {
        let runs = (0..runs).map(|_| (0..samples).map(|_| 100.0 + 8.0 * noise.f64()).collect());
        let time = Metric::from_runs("time", runs.collect()).with_unit("ns");
        let mut pairing = Pairing::default();
        pairing.order = "AB".repeat(time.run_values().len() / 2);
        let mut result = Benchmark::new(format!("kernel/{row}")).with_metric(time);
        result.pairing = is_paired.then(|| pairing.into());
        result
    };
    Envelope::new((0..rows).map(result).collect())
}

fn judge(criterion: &mut Criterion) {
    for (basis, rows, shape) in [
        ("point", 1000, [1, 1]),
        ("samples", 1000, [1, 10]),
        ("runs", 1000, [5, 10]),
        ("paired", 100, [100, 1]),
    ] {
        let [old, new] = [1, 2].map(|seed| snapshot(seed, rows, shape, basis == "paired"));
        criterion.bench_function(&format!("compare/{basis}"), |bencher| {
            bencher.iter(|| compare(&old, &new, &Options::default()));
        });
    }
}

criterion_group!(benches, judge);
criterion_main!(benches);
