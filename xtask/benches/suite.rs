//! A criterion suite of 60 benchmarks. `cargo xtask accuracy` gates commits that change it.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::hint::black_box;

use criterion::{BenchmarkId, Criterion};

/// A commit with a loss of 5% raises this by one.
const MIXING_ROUNDS: usize = 20;

type Kernel = fn(&[u32]) -> usize;

const KERNELS: [(&str, Kernel); 10] = [
    ("mix", mix),
    ("sum", |values| values.iter().map(|&value| value as usize).sum()),
    ("rises", |values| values.windows(2).filter(|two| two[0] < two[1]).count()),
    ("gcd", |values| values.iter().map(|&value| gcd(value, 360_360) as usize).sum()),
    ("digits", |values| values.iter().map(|value| value.max(&1).ilog10() as usize).sum()),
    ("reverse", |values| black_box(values.iter().rev().collect::<Vec<_>>()).len()),
    ("sort", sort),
    ("tree", |values| black_box(values.iter().collect::<BTreeSet<_>>()).len()),
    ("tally", tally),
    ("print", print),
];

/// It is never timed. Every commit changes its size, which moves the code that is linked after it.
#[inline(never)]
fn untimed() {
    black_box(0_u64);
}

#[inline(never)]
fn mix(values: &[u32]) -> usize {
    let round = |state: usize| {
        values
            .iter()
            .fold(state, |state, &v| (state ^ v as usize).rotate_left(5).wrapping_mul(31_337))
    };
    (0..black_box(MIXING_ROUNDS)).fold(1, |state, _| round(state))
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn sort(values: &[u32]) -> usize {
    let mut copy = values.to_vec();
    copy.sort_unstable();
    black_box(copy).len()
}

fn tally(values: &[u32]) -> usize {
    let mut counts: HashMap<u32, u32> = HashMap::new();
    values.iter().for_each(|value| *counts.entry(value % 256).or_default() += 1);
    counts.len()
}

fn print(values: &[u32]) -> usize {
    let mut text = String::new();
    values.iter().for_each(|value| _ = write!(text, "{value},"));
    text.len()
}

fn main() {
    untimed();
    let mut criterion = Criterion::default().configure_from_args();
    for size in [8_u32, 32, 128, 512, 2048, 8192] {
        let values: Vec<u32> = (0..size).map(|at| at.wrapping_mul(2_654_435_761) >> 8).collect();
        for (name, kernel) in KERNELS {
            let id = BenchmarkId::new(name, size);
            criterion
                .bench_with_input(id, &values, |b, values| b.iter(|| kernel(black_box(values))));
        }
    }
}
