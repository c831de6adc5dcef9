//! How the time to gather and analyse a history grows with the number of series.
#![allow(missing_docs)]

use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use iron_envelope::{Benchmark, Envelope, Metric, Values};
use iron_history::{History, Revision, Timeline};
use iron_verdict::Options;

const COMMITS: usize = 1000;

/// A third of the series are flat, a third have a step, and a third drift.
fn analyse(series: usize) -> History {
    let mut random = fastrand::Rng::with_seed(1);
    let result =
        |row| Benchmark::new(format!("row{row}")).with_metric(Metric::from_value("t", 1.0));
    let mut snapshot = Envelope::new((0..series).map(result).collect());
    let options = Options::default();
    let mut timeline = Timeline::new(&options);
    for commit in 0..COMMITS {
        let levels =
            [100.0, if commit < 600 { 100.0 } else { 110.0 }, 100.0 + commit as f64 / 50.0];
        for (result, level) in snapshot.results.iter_mut().zip(levels.iter().cycle()) {
            result.metrics[0].values = Values::Runs(vec![vec![level + 10.0 * random.f64()]]);
        }
        timeline.add_snapshot(Revision::of_commit(format!("{commit:040x}")), &snapshot);
    }
    timeline.analyse()
}

fn series_of_1000_commits(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("series_of_1000_commits");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for series in [10, 100, 1000] {
        group.bench_function(BenchmarkId::from_parameter(series), |b| b.iter(|| analyse(series)));
    }
}

criterion_group!(benches, series_of_1000_commits);
criterion_main!(benches);
