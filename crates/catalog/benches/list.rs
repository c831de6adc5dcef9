//! Opening a catalog of 100,000 rows must take about ten times as long as one of 10,000.
#![allow(missing_docs, clippy::print_stdout)]

use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use iron_catalog::{Details, Field, Folder, Intake};
use iron_envelope::{Benchmark, Envelope, Metric};
use jiff::civil::date;
use tempfile::TempDir;

const SIZES: [usize; 2] = [10_000, 100_000];
/// Ten is linear. Comparing every pair of rows would give a hundred.
const LARGEST_RATIO: f64 = 15.0;

/// Four configurations only, so that clusters grow with the catalog. That is the hard case.
fn write_catalog(rows: usize) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..rows {
        let minor = random.u32(..20);
        let level = if (8..12).contains(&minor) { 80.0 } else { 100.0 };
        let samples = (0..5).map(|_| level * (0.9 + 0.2 * random.f64())).collect();
        let metric = Metric::from_runs("throughput", vec![samples]).with_unit("t/s");
        let mut details = Details::default()
            .with_date(date(2026, 1, 1))
            .with(Field::Operator, format!("operator-{}", random.usize(..rows / 20)))
            .with(Field::Runtime, format!("vLLM v0.{minor}.0"))
            .with(Field::Device, format!("RTX {}090", random.u32(2..6)))
            .with(Field::Model, "model-8b")
            .with(Field::Quantization, "fp16");
        for &field in &Field::VERSIONS[1..] {
            details = details.with(field, ["", "1.0", "1.0", "1.0", "2.0"][random.usize(..5)]);
        }
        let file = Envelope::new(vec![Benchmark::new("chat").with_metric(metric)]);
        let (path, text) = Intake::new(&file, None, &details).unwrap().submissions[0].to_file();
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    // `cargo test` runs a benchmark once, to see that it works.
    let is_timed = std::env::args().any(|argument| argument == "--bench");
    let mut group = criterion.benchmark_group("open");
    group.sample_size(10).sampling_mode(SamplingMode::Flat).warm_up_time(Duration::from_millis(1));
    let [small, large] = SIZES.map(|rows| {
        let rows = if is_timed { rows } else { rows / 500 };
        let root = write_catalog(rows);
        let mut fastest = None::<Duration>;
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(BenchmarkId::from_parameter(rows), |bencher| {
            bencher.iter(|| {
                let start = Instant::now();
                let catalog = Folder::new(root.path()).open(date(2026, 6, 1)).unwrap();
                assert_eq!(catalog.rows().len(), rows);
                black_box(catalog.findings());
                fastest = fastest.into_iter().chain([start.elapsed()]).min();
            });
        });
        fastest
    });
    group.finish();
    if let Some((small, large)) = small.zip(large).filter(|_| is_timed) {
        let ratio = large.div_duration_f64(small);
        println!("ten times the rows take {ratio:.1} times as long: {small:.0?} and {large:.0?}");
        assert!(ratio < LARGEST_RATIO, "the time to open a catalog grows faster than its rows");
    }
}
