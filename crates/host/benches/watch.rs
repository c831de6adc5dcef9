//! What a look at the machine costs, beside starting the cheapest of processes.

use std::process::Command;

use criterion::Criterion;
use iron_host::{Machine, Target, Watch};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let programs = ["/opt/engine".into()];
    let mut watch = Watch::start(Target::Cpu, &[]);
    criterion
        .bench_function("lap", |bencher| bencher.iter(|| watch.lap(&programs)))
        .bench_function("probe", |bencher| {
            bencher.iter(|| Machine::probe(Target::Cpu, &[], ".".as_ref()))
        })
        .bench_function("true", |bencher| bencher.iter(|| Command::new("true").status()))
        .final_summary();
}
