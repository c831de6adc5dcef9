//! Users pay the mean, so a loss in a minority of samples or runs is no pass.

use fastrand::Rng;
use iron_envelope::{Better, CaveatKind, Metric, Summary};
use iron_verdict::Verdict::{Improvement, NoChange, Regression};
use iron_verdict::{Gate, Row};

use crate::{compared, named, normal, paired, pairing, row, rows, times};

/// Times that scatter by 0.5%, of which every `period`-th is `factor` times as long.
fn uneven(rng: &mut Rng, count: usize, period: usize, factor: f64) -> Vec<f64> {
    let level = |at: usize| if at % period == period / 2 { factor } else { 1.0 };
    (0..count).map(|at| level(at) * (0.005 * normal(rng)).exp()).collect()
}

fn live(old: Metric, new: Metric, pairs: usize) -> Row {
    let [old, new] = [old, new].map(|metric| vec![paired(named("b", metric), &pairing(pairs, 1))]);
    rows(old, new).remove(0)
}

fn stops_a_pass(row: &Row) -> bool {
    row.verdict == Regression || row.leaves_gate_undecided()
}

#[test]
fn a_few_slow_samples_in_each_run_are_a_regression() {
    let mut rng = Rng::with_seed(1);
    for (period, factor) in [(3, 2.0), (10, 10.0), (100, 50.0)] {
        let [old, new] = [1.0, factor].map(|factor| {
            let runs = (0..20).map(|_| uneven(&mut rng, 300, period, factor)).collect();
            Metric::from_runs("time", runs).with_better(Better::Lower)
        });
        assert_eq!(row(old.clone(), new.clone()).verdict, Regression);
        assert_eq!(live(old, new, 20).verdict, Regression);
    }
}

#[test]
fn a_few_slow_runs_are_no_pass_as_a_time_or_as_a_rate() {
    let mut rng = Rng::with_seed(2);
    for (pairs, period, factor) in [(20, 4, 2.0), (30, 10, 10.0), (70, 7, 2.0), (100, 20, 5.0)] {
        let sides = [1.0, factor].map(|factor| uneven(&mut rng, pairs, period, factor));
        let rate = |side: &Vec<f64>| {
            times(&Vec::from_iter(side.iter().map(|time| time.recip()))).with_better(Better::Higher)
        };
        for [old, new] in [sides.each_ref().map(|side| times(side)), sides.each_ref().map(rate)] {
            for row in [row(old.clone(), new.clone()), live(old, new, pairs)] {
                assert!(stops_a_pass(&row), "one in {period}: {row:?}");
            }
        }
    }
}

#[test]
fn enough_slow_runs_are_a_regression_even_if_the_typical_one_is_faster() {
    let new = Vec::from_iter((0..100).map(|i| if i % 4 == 0 { 3.0 } else { 0.99 }));
    assert_eq!(live(times(&[1.0; 100]), times(&new), 100).verdict, Regression);
}

#[test]
fn a_tool_s_median_does_not_clear_a_row_whose_mean_rose() {
    let side = |mean: f64| {
        let mut beside = Metric::from_value("mean", mean).with_unit("ms");
        beside.info = true;
        vec![named("b", times(&[1.0]).with_unit("ms")).with_metric(beside)]
    };
    assert_eq!(compared(side(1.1), side(1.1)).gate, Gate::Pass);
    assert_eq!(compared(side(1.1), side(4.0)).gate, Gate::Undecided);
}

#[test]
fn samples_and_their_own_summary_are_the_same() {
    let samples = uneven(&mut Rng::with_seed(3), 5000, 5, 3.0);
    let deviation = iron_stats::variance(&samples).sqrt();
    let summary = Summary::new(iron_stats::mean(&samples), deviation, Some(5000));
    let summary = Metric::from_summary("time", summary).with_better(Better::Lower);
    let row = row(Metric::from_runs("time", vec![samples]), summary);
    assert_eq!((row.verdict, row.delta_rel), (NoChange, Some(0.0)));
}

#[test]
fn the_change_lies_within_its_interval_and_agrees_with_the_verdict() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..500 {
        let pairs = rng.usize(3..40);
        let [old, new] = [(); 2].map(|()| {
            let (period, factor) = (rng.usize(1..6), 0.5 + 2.0 * rng.f64());
            times(&uneven(&mut rng, pairs, period, factor))
        });
        for row in [row(old.clone(), new.clone()), live(old, new, pairs)] {
            let (change, [low, high]) = (row.delta_rel.unwrap(), row.interval.unwrap());
            assert!(low <= change && change <= high, "{row:?}");
            assert!(row.verdict != Regression || low > 0.0, "{row:?}");
            assert!(row.verdict != Improvement || high < 0.0, "{row:?}");
        }
    }
}

#[test]
fn typical_values_decide_only_what_the_blurred_means_point_to() {
    let judged = |typical: f64, stray: f64| {
        let side = |typical: f64, stray: f64| times(&[vec![typical; 19], vec![stray]].concat());
        row(side(1.0, 3.0), side(typical, stray))
    };
    for (typical, verdict) in [(1.0, NoChange), (1.2, Regression), (0.8, Improvement)] {
        let row = judged(typical, 3.0);
        assert_eq!(row.verdict, verdict);
        assert!(row.caveats.iter().any(|caveat| caveat.kind == CaveatKind::Outliers));
        assert!((row.candidate.unwrap() / row.baseline.unwrap() - typical).abs() < 1e-9);
        assert!((row.delta_rel.unwrap() + 1.0 - typical).abs() < 1e-9);
    }
    assert!(judged(1.0, 5.0).is_open() && judged(0.8, 12.0).is_open());
    assert_ne!(judged(1.1, 1.1).verdict, Regression);
}
