//! Live comparisons on a made-up machine, whose clock moves only when something runs.

mod common;

use std::time::Duration;

use fastrand::Rng;
use iron_envelope::{Benchmark, Better, Kind, Metric};
use iron_schedule::{Event, Plan, Side, live};
use iron_verdict::{Gate, Options, Row, Verdict};

use crate::common::simulate;

/// What multiplies a run's time, given how many runs came before it.
type Noise = fn(&mut Rng, usize) -> f64;

fn normal(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
}

const STEADY: Noise = |rng, _| (0.01 * normal(rng)).exp();

const NOISES: [(&str, Noise); 5] = [
    ("drift", |rng, run| {
        (0.004 * run as f64 + 0.2 * (run as f64 / 9.0).sin() + 0.03 * normal(rng)).exp()
    }),
    ("outliers", |rng, _| {
        (0.03 * normal(rng)).exp() * if rng.f64() < 0.1 { 2.0 + 8.0 * rng.f64() } else { 1.0 }
    }),
    ("two modes", |rng, _| (0.01 * normal(rng)).exp() * if rng.f64() < 0.3 { 1.3 } else { 1.0 }),
    ("ties", |rng, _| (20.0 + 0.8 * normal(rng)).round() / 20.0),
    ("the second of a pair is faster", |rng, run| {
        (0.02 * normal(rng)).exp() * if run % 2 == 0 { 1.1 } else { 1.0 }
    }),
];

struct Machine {
    rng: Rng,
    noise: Noise,
    /// What multiplies the candidate's time, given its run's number.
    loss: fn(usize) -> f64,
    rows: usize,
    runs: usize,
}

impl Machine {
    fn new(seed: u64, noise: Noise, loss: fn(usize) -> f64, rows: usize) -> Self {
        Self { rng: Rng::with_seed(seed), noise, loss, rows, runs: 0 }
    }

    fn compare(&mut self, mut plan: Plan) -> (Gate, Vec<Row>) {
        plan.seed = Some(self.rng.u64(..));
        let live = simulate(&mut |side| self.measure(side), &plan, |_| {}, &mut |_| {});
        let comparison = live.compare(&Options::default());
        (comparison.gate, comparison.metrics)
    }

    fn measure(&mut self, side: Side) -> Vec<Benchmark> {
        let loss = if side == Side::Candidate { (self.loss)(self.runs / 2) } else { 1.0 };
        let result = |row: usize| {
            let time = Metric::from_value("time", loss * (self.noise)(&mut self.rng, self.runs));
            Benchmark::new(row.to_string()).with_metric(time.with_better(Better::Lower))
        };
        let results = (0..self.rows).map(result).collect();
        self.runs += 1;
        results
    }
}

#[test]
fn unchanged_code_almost_never_fails_whatever_the_noise() {
    for (name, noise) in NOISES {
        let gates =
            (0..200).map(|seed| Machine::new(seed, noise, |_| 1.0, 4).compare(Plan::default()).0);
        let failures = gates.filter(|&gate| gate == Gate::Fail).count();
        assert!(failures <= 2, "{name}: {failures} of 200 suites failed");
    }
}

#[test]
fn intervals_cover_the_true_loss_nine_times_in_ten() {
    let mut plan = Plan::default();
    plan.runs = Some(30);
    for (name, noise) in NOISES {
        let rows =
            (0..100).flat_map(|seed| Machine::new(seed, noise, |_| 1.1, 4).compare(plan.clone()).1);
        let covers = |row: &Row| {
            row.interval.is_some_and(|[low, high]| low - 1e-9 <= 0.1 && 0.1 <= high + 1e-9)
        };
        let covered = rows.filter(covers).count();
        assert!(covered >= 330, "{name}: {covered} of 400 intervals");
    }
}

#[test]
fn a_loss_of_a_fifth_is_caught_whatever_the_noise() {
    for (name, noise) in NOISES {
        let rows = (0..25)
            .flat_map(|seed| Machine::new(seed, noise, |_| 1.2, 4).compare(Plan::default()).1);
        let caught = rows.filter(|row| row.verdict == Verdict::Regression).count();
        assert!(caught >= 98, "{name}: {caught} of 100");
    }
}

#[test]
fn a_loss_of_half_on_a_steady_benchmark_is_settled_within_ten_pairs() {
    for seed in 0..100 {
        let (gate, rows) = Machine::new(seed, STEADY, |_| 1.5, 3).compare(Plan::default());
        assert!(gate == Gate::Fail && rows[0].run_counts[0] <= 10, "seed {seed}: {:?}", rows[0]);
    }
}

#[test]
fn a_loss_in_one_run_of_seven_is_not_called_no_change() {
    for seed in 0..100 {
        let (_, rows) = Machine::new(seed, STEADY, |run| if run % 7 == 3 { 2.0 } else { 1.0 }, 1)
            .compare(Plan::default());
        assert!(rows[0].verdict == Verdict::Regression || rows[0].is_open(), "seed {seed}");
    }
}

#[test]
fn the_budget_is_kept_and_foretold() {
    let wild: Noise = |rng, _| normal(rng).exp();
    // From 14 pairs on, so wild a case could be given up before the budget ends it.
    for (seconds, pairs) in [(26, 12), (6, 2)] {
        let mut plan = Plan::default();
        (plan.budget, plan.seed) = (Some(Duration::from_secs(seconds)), Some(1));
        let mut foretold = None;
        let mut note = |event: Event<'_>| {
            if let Event::Forecast { pairs, .. } = event {
                foretold = Some(pairs);
            }
        };
        let mut machine = Machine::new(1, wild, |_| 1.0, 1);
        let live = simulate(&mut |side| machine.measure(side), &plan, |_| {}, &mut note);
        assert_eq!(
            (live.candidate.results[0].metrics[0].run_values().len(), foretold),
            (pairs, Some(pairs))
        );
        assert!(live.candidate.caveats[0].message.contains("budget"));
    }
}

#[test]
fn a_count_needs_one_pair() {
    let mut runs = 0;
    let mut count = |side| {
        runs += 1;
        let reads = Metric::from_value("reads", if side == Side::Baseline { 100.0 } else { 103.0 });
        vec![
            Benchmark::new("b")
                .with_metric(reads.with_kind(Kind::Count).with_better(Better::Lower)),
        ]
    };
    let mut plan = Plan::default();
    plan.warmup = Some(0);
    let gate =
        live(&mut count, &plan, &Options::default(), &mut |_| {}).compare(&Options::default()).gate;
    assert_eq!((gate, runs), (Gate::Fail, 2));
}

#[test]
fn a_warm_up_that_takes_the_whole_budget_is_the_one_pair() {
    let mut plan = Plan::default();
    plan.budget = Some(Duration::from_secs(1));
    let mut machine = Machine::new(1, STEADY, |_| 1.0, 1);
    let (gate, rows) = machine.compare(plan);
    assert_eq!((gate, rows[0].run_counts, machine.runs), (Gate::Undecided, [1, 1], 2));
}
