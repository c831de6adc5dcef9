//! Noise floors of made-up snapshots, whose truth is known.

use fastrand::Rng;
use iron_analysis::calibrate;
use iron_envelope::{Benchmark, Envelope};
use iron_verdict::{Options, Verdict, compare};

use crate::{named, normal, times};

/// Each row drifts by `between` from one snapshot to the next, and its runs scatter by 2%.
fn snapshot(rng: &mut Rng, size: usize, between: f64) -> Vec<Benchmark> {
    let result = |row: usize| {
        let level = (between * normal(rng)).exp();
        named(&row.to_string(), times(&[(); 5].map(|()| level * (0.02 * normal(rng)).exp())))
    };
    (0..size).map(result).collect()
}

#[test]
fn a_calibrated_floor_holds_for_nineteen_of_twenty_further_pairs_of_snapshots() {
    let mut rng = Rng::with_seed(3);
    let mut day = || Envelope::new(snapshot(&mut rng, 2000, 0.08));
    let baseline =
        calibrate((0..5).map(|_| day()).collect(), &Options::default()).unwrap().baseline;
    let (one, other) = (day(), day());
    let centre = |snapshot: &Envelope, at: usize| snapshot.results[at].metrics[0].centre().unwrap();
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
    // A floor from five snapshots is now and then too narrow, but for under one row in 400.
    let (calibrated, assumed) = (alarms(&baseline), alarms(&one));
    assert!(calibrated < 5 && assumed > 100, "{calibrated} and {assumed}");
}
