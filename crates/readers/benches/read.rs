//! How fast the readers are, on input of the size that large suites produce.

// criterion's macros define public functions without documentation.
#![allow(missing_docs)]

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use iron_readers::Reader;

/// Each benchmark with ten repeats of three figures.
fn go(benchmarks: usize) -> String {
    let line = |index: usize| {
        let (name, time) = (index / 10, 1000.0 + (index % 97) as f64 * 0.1);
        format!(
            "BenchmarkCodec/size={name}-8 \t 1000000\t {time:.1} ns/op\t 64 B/op\t 2 allocs/op\n"
        )
    };
    format!(
        "goos: linux\npkg: example.com/codec\n{}",
        String::from_iter((0..benchmarks * 10).map(line))
    )
}

fn readers(criterion: &mut Criterion) {
    let reader = Reader::default();
    let envelope = reader.read_bytes(go(1000).as_bytes(), "go").expect("valid input").to_json();
    let csv = String::from_iter((0..5000).map(|index| format!("kernel {index},{index}.5,us\n")));
    let mut group = criterion.benchmark_group("read");
    for (name, input) in [
        ("go", go(10_000)),
        ("envelope", envelope),
        ("csv", format!("name,value,unit\n{csv}")),
        ("inferencebench", include_str!("../tests/fixtures/inferencebench.json").into()),
    ] {
        group.throughput(Throughput::Bytes(input.len() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                reader.read_bytes(black_box(input.as_bytes()), name).expect("valid input")
            });
        });
    }
    group.finish();
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(1001)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(400));
    targets = readers
}
criterion_main!(benches);
