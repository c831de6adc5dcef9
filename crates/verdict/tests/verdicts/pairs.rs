//! Live pairs of made-up timings, whose truth is known.

use fastrand::Rng;
use iron_envelope::{Better, Caveat, CaveatKind, Envelope, Layout, Method, Metric, Pairing};
use iron_verdict::Verdict::{Improvement, Inconclusive, NoChange, Regression};
use iron_verdict::{Basis, Options, Row, compare_so_far};

use crate::{named, normal, paired, pairing, rows, times};

type Runs = [Vec<f64>; 2];

/// Runs that scatter by `noise`, of which the candidate's take `ratio` times as long.
fn runs(rng: &mut Rng, pairs: usize, noise: f64, ratio: f64) -> Runs {
    [1.0, ratio].map(|level| (0..pairs).map(|_| level * (noise * normal(rng)).exp()).collect())
}

fn judged(runs: &Runs, pairing: &Pairing) -> Row {
    let [old, new] = runs.each_ref().map(|side| vec![paired(named("b", times(side)), pairing)]);
    rows(old, new).remove(0)
}

fn judged_so_far(runs: &Runs, pairing: &Pairing) -> Row {
    let side = |side: &Vec<f64>| Envelope::new(vec![paired(named("b", times(side)), pairing)]);
    compare_so_far(&side(&runs[0]), &side(&runs[1]), &Options::default()).metrics.remove(0)
}

fn laid_out(pairs: usize, layout: Layout, layouts: usize) -> Pairing {
    let (mut pairing, mut method) = (pairing(pairs, 20), Method::default());
    (method.layout, method.layouts) = (layout, layouts);
    pairing.method = Some(method);
    pairing
}

fn count(trials: usize, mut happens: impl FnMut() -> bool) -> usize {
    (0..trials).filter(|_| happens()).count()
}

#[test]
fn a_suite_with_two_modes_seldom_fails_at_any_number_of_pairs() {
    let mut rng = Rng::with_seed(1);
    for (suite, gap) in [(1, 1.3), (20, 1.1), (20, 1.3), (20, 1.5)] {
        for pairs in [2, 3, 4, 5, 6, 7, 10] {
            let pairing = pairing(pairs, suite);
            let mut run = || if rng.bool() { gap } else { 1.0 } * (1.0 + rng.f64() / 50.0);
            let mut result = |row: usize| {
                let runs = Vec::from_iter((0..pairs).map(|_| run()));
                paired(named(&row.to_string(), times(&runs)), &pairing)
            };
            let [old, new] = [(); 2].map(|()| (0..200 * suite).map(&mut result).collect());
            let alarms = rows(old, new).iter().filter(|row| row.verdict == Regression).count();
            assert!(alarms <= 4, "{alarms} in 200 suites of {suite}: {pairs} pairs, gap {gap}");
        }
    }
}

#[test]
fn three_steady_pairs_at_twice_the_time_fail_in_any_order_and_suite() {
    let mut rng = Rng::with_seed(2);
    for (suite, noise) in [(1, 0.04), (20, 0.02), (100, 0.01), (1000, 0.003)] {
        for order in ["ABA", "AAA"] {
            let mut pairing = pairing(3, suite);
            pairing.order = order.into();
            for _ in 0..50 {
                let row = judged(&runs(&mut rng, 3, noise, 2.0), &pairing);
                assert_eq!((row.verdict, row.basis), (Regression, Some(Basis::Paired)), "{row:?}");
            }
        }
    }
}

#[test]
fn a_few_pairs_never_clear_a_small_loss() {
    let mut rng = Rng::with_seed(3);
    for pairs in 1..14 {
        for _ in 0..100 {
            let row = judged(&runs(&mut rng, pairs, 0.02, 1.04), &pairing(pairs, 1000));
            assert!(row.verdict != NoChange && !row.no_slower, "{row:?}");
            assert_eq!((row.basis, row.band), (Some(Basis::Paired), Some(0.02)));
        }
    }
}

#[test]
fn one_or_two_pairs_are_inconclusive_however_many_samples_they_have() {
    for (pairs, ratio) in [(1, 3.0), (2, 3.0), (2, 100.0), (2, 0.01), (2, 1.0)] {
        let mut pairing = pairing(pairs, 1);
        pairing.pair_ms = Some(250_000);
        let side = |level: f64| {
            let metric = Metric::from_runs("time", vec![vec![level; 30]; pairs]);
            vec![paired(named("b", metric.with_better(Better::Lower)), &pairing)]
        };
        let row = rows(side(1.0), side(ratio)).remove(0);
        assert!(row.is_open(), "{row:?}");
        assert!(row.caveats[0].message.ends_with("the next pair would take about 4 min"));
    }
}

#[test]
fn a_figure_that_never_varies_is_unchanged_when_the_pairs_end() {
    let runs = [vec![1.0; 3], vec![1.0; 3]];
    assert_eq!(judged(&runs, &pairing(3, 1)).verdict, NoChange);
    assert_eq!(judged_so_far(&runs, &pairing(3, 1)).verdict, Inconclusive);
}

#[test]
fn a_row_that_an_interim_analysis_decides_stays_decided() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..1500 {
        let pairs = rng.usize(2..40);
        let (noise, ratio) = (0.04 * rng.f64(), (0.3 * normal(&mut rng).powi(3) * rng.f64()).exp());
        let runs = runs(&mut rng, pairs, noise, ratio);
        let pairing = laid_out(pairs, Layout::Shuffled, rng.usize(..10));
        let (early, last) = (judged_so_far(&runs, &pairing), judged(&runs, &pairing));
        assert!(early.verdict == Inconclusive || early.verdict == last.verdict);
        assert!(!early.no_slower || !last.is_open() && last.verdict != Regression);
    }
}

#[test]
fn a_gain_of_about_the_tolerance_is_no_slower_and_such_a_loss_stays_open() {
    let steps =
        |ratio: f64| [vec![1.0; 20], (0..20).map(|i| ratio + 0.001 * f64::from(i - 10)).collect()];
    let gain = judged(&steps(0.981), &pairing(20, 1));
    assert!(gain.verdict == Inconclusive && gain.no_slower && !gain.is_open());
    assert!(gain.runs_needed.unwrap() > 20);
    assert!(judged(&steps(1.02), &pairing(20, 1)).is_open());
    assert_eq!(judged(&steps(0.9), &pairing(20, 1)).verdict, Improvement);

    let rate = |side: &Vec<f64>| {
        vec![paired(named("b", times(side).with_better(Better::Higher)), &pairing(20, 1))]
    };
    let no_slower = |[old, new]: Runs| rows(rate(&old), rate(&new))[0].no_slower;
    assert_eq!([no_slower(steps(1.02)), no_slower(steps(0.981))], [true, false]);
}

/// Each of eight layouts a side has luck of its own, which all its runs share.
fn runs_with_luck(rng: &mut Rng, pairs: usize, luck: f64, ratio: f64) -> Runs {
    let (lucks, mut runs) = (runs(rng, 8, luck, 1.0), runs(rng, pairs, 0.005, ratio));
    for (side, lucks) in runs.iter_mut().zip(lucks) {
        side.iter_mut().zip(lucks.iter().cycle()).for_each(|(run, luck)| *run *= luck);
    }
    runs
}

#[test]
fn the_luck_of_a_few_layouts_is_no_change_however_often_they_run() {
    let alarms = |layouts| {
        let (mut rng, pairing) = (Rng::with_seed(5), laid_out(96, Layout::Shuffled, layouts));
        count(2000, || {
            judged(&runs_with_luck(&mut rng, 96, 0.04, 1.0), &pairing).verdict == Regression
        })
    };
    let (as_units, ignored) = (alarms(8), alarms(0));
    assert!(as_units <= 2 && ignored > 50, "{as_units} and {ignored}");
}

#[test]
fn a_loss_that_holds_across_layouts_is_caught_and_no_loss_is_cleared() {
    let (mut rng, pairing) = (Rng::with_seed(6), laid_out(30, Layout::Shuffled, 8));
    for (ratio, verdict) in [(1.05, Regression), (1.0, NoChange)] {
        let right = count(200, || {
            judged_so_far(&runs_with_luck(&mut rng, 30, 0.005, ratio), &pairing).verdict == verdict
        });
        assert!(right >= 190, "{right} of 200 were {verdict}");
    }
}

#[test]
fn one_lucky_worker_counts_once_however_many_pairs_it_ran() {
    let mut pairing = laid_out(40, Layout::AsBuilt, 0);
    let candidate = |pair: usize| if pair < 9 { 1.0 } else { 1.1 } + 1e-4 * pair as f64;
    let runs = [vec![1.0; 40], (0..40).map(candidate).collect()];
    assert_eq!(judged(&runs, &pairing).verdict, Regression);
    pairing.clusters = (0..40).map(|pair| pair.min(9)).collect();
    assert_ne!(judged(&runs, &pairing).verdict, Regression);
}

#[test]
fn a_shifted_layout_needs_one_per_cent_more_for_a_change_and_clears_no_more() {
    let mut rng = Rng::with_seed(7);
    let mut verdict = |layout, ratio| {
        let row = judged(&runs(&mut rng, 30, 0.001, ratio), &laid_out(30, layout, 0));
        assert_eq!(row.band, Some(0.02));
        row.verdict
    };
    assert_eq!(verdict(Layout::Shuffled, 1.025), Regression);
    let shifted = [1.015, 1.025, 1.035].map(|ratio| verdict(Layout::Shifted, ratio));
    assert_eq!(shifted, [NoChange, Inconclusive, Regression]);
}

#[test]
fn why_a_benchmark_was_given_up_is_said_only_on_its_undecided_rows() {
    let result = |noisy: &[f64]| {
        let mut steady = times(&[1.0; 20]);
        steady.name = "steady".into();
        let mut result = named("b", times(noisy)).with_metric(steady);
        result.caveats.push(Caveat::new(CaveatKind::Undecided, "given up"));
        vec![paired(result, &pairing(20, 2))]
    };
    let all = rows(result(&[1.0; 20]), result(&[0.5, 2.0].repeat(10)));
    assert_eq!(all.iter().filter(|row| row.is_open()).count(), 1);
    for row in all {
        assert_eq!(row.caveats.iter().any(|own| own.message == "given up"), row.is_open());
    }
}
