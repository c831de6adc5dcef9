//! Stored comparisons of made-up captures, whose truth is known.

use fastrand::Rng;
use iron_envelope::{Benchmark, Envelope};
use iron_verdict::{Options, Verdict, calibrate, compare};

use crate::{named, normal, rows, times};

/// Each row drifts by `between` from one capture to the next, and its runs scatter by 2%.
fn capture(rng: &mut Rng, size: usize, between: f64, ratio: f64) -> Vec<Benchmark> {
    let result = |row: usize| {
        let level = ratio * (between * normal(rng)).exp();
        named(&row.to_string(), times(&[(); 5].map(|()| level * (0.02 * normal(rng)).exp())))
    };
    (0..size).map(result).collect()
}

#[test]
fn intervals_cover_the_truth_and_suites_seldom_fail_on_unchanged_code() {
    let mut rng = Rng::with_seed(1);
    let suites: Vec<_> = (0..300)
        .map(|_| rows(capture(&mut rng, 20, 0.014, 1.0), capture(&mut rng, 20, 0.014, 1.0)))
        .collect();
    let failed = suites.iter().filter(|rows| rows[0].verdict == Verdict::Regression).count();
    let covered = suites
        .iter()
        .flatten()
        .filter(|row| row.interval.is_some_and(|[low, high]| low <= 0.0 && 0.0 <= high));
    assert!(failed <= 6, "{failed} of 300 suites failed");
    assert!((0.87..0.95).contains(&(covered.count() as f64 / 6000.0)));
}

#[test]
fn a_loss_well_beyond_the_band_is_caught() {
    let mut rng = Rng::with_seed(2);
    let rows = rows(capture(&mut rng, 200, 0.014, 1.0), capture(&mut rng, 200, 0.014, 1.2));
    assert!(rows.iter().filter(|row| row.verdict == Verdict::Regression).count() >= 195);
}

#[test]
fn a_calibrated_floor_holds_for_nineteen_of_twenty_further_pairs_of_captures() {
    let mut rng = Rng::with_seed(3);
    let mut day = || Envelope::new(capture(&mut rng, 2000, 0.08, 1.0));
    let baseline =
        calibrate((0..5).map(|_| day()).collect(), &Options::default()).unwrap().baseline;
    let (one, other) = (day(), day());
    let centre = |capture: &Envelope, at: usize| capture.results[at].metrics[0].centre().unwrap();
    let is_within = |&at: &usize| {
        (centre(&one, at) / centre(&other, at)).ln().abs()
            < baseline.results[at].metrics[0].noise.unwrap().ln_1p()
    };
    assert!((1860..1940).contains(&(0..2000).filter(is_within).count()));
    let alarms = |old| {
        compare(old, &other, &Options::default())
            .metrics
            .iter()
            .filter(|row| row.verdict == Verdict::Regression)
            .count()
    };
    // A floor from five captures is now and then too narrow, but for under one row in 400.
    let (calibrated, assumed) = (alarms(&baseline), alarms(&one));
    assert!(calibrated < 5 && assumed > 100, "{calibrated} and {assumed}");
}
