//! Stored comparisons of made-up snapshots, whose truth is known.

use fastrand::Rng;
use iron_envelope::Benchmark;
use iron_verdict::Verdict;

use crate::{named, normal, rows, times};

/// Each row drifts by `between` from one snapshot to the next, and its runs scatter by 2%.
fn snapshot(rng: &mut Rng, size: usize, between: f64, ratio: f64) -> Vec<Benchmark> {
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
        .map(|_| rows(snapshot(&mut rng, 20, 0.014, 1.0), snapshot(&mut rng, 20, 0.014, 1.0)))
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
    let rows = rows(snapshot(&mut rng, 200, 0.014, 1.0), snapshot(&mut rng, 200, 0.014, 1.2));
    assert!(rows.iter().filter(|row| row.verdict == Verdict::Regression).count() >= 195);
}
