use std::hint::black_box;
use std::time::Instant;

use iron_envelope::{Benchmark, Metric};
use iron_runner::{Plan, Side, live};
use iron_verdict::Options;

fn main() {
    let mut measure = |side| {
        let mut keys: Vec<u32> = (0..100_000_u32).map(|n| n.wrapping_mul(2654435761)).collect();
        let began = Instant::now();
        match side {
            Side::Baseline => black_box(&mut keys).sort(),
            Side::Candidate => black_box(&mut keys).sort_unstable(),
        }
        let time = Metric::from_value("time", began.elapsed().as_secs_f64()).with_unit("s");
        vec![Benchmark::new("sort").with_metric(time)]
    };
    let options = Options::default();
    let pairs = live(&mut measure, &Plan::default(), &options, &mut |_| {});
    for row in pairs.compare(&options).metrics {
        println!("{}: {}, within {:?}", row.benchmark, row.verdict, row.interval);
    }
}
