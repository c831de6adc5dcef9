//! How often each shape is read rightly, out of 100 noisy histories.

use ChangeKind::{Drift, Step};
use fastrand::Rng;
use iron_history::{ChangeKind, Series};

use crate::{normal, series};

fn simulate(length: usize, noise: f64, level: impl Fn(usize) -> f64) -> Vec<Series> {
    let mut random = Rng::with_seed(7);
    let mut one = || series((0..length).map(|at| level(at) * (noise * normal(&mut random)).exp()));
    (0..100).map(|_| one()).collect()
}

#[track_caller]
fn assert_mostly(histories: &[Series], least: usize, kinds: &[ChangeKind], net: f64) {
    let is_right = |series: &&Series| {
        series.changes.iter().map(|change| &change.kind).eq(kinds)
            && (series.net_change().unwrap() - net).abs() < 0.05
    };
    let right = histories.iter().filter(is_right).count();
    assert!(right >= least, "{right} of 100");
}

#[test]
fn noise_is_rarely_a_change_at_any_length() {
    for length in [2, 4, 6, 12, 30, 300] {
        assert_mostly(&simulate(length, 0.05, |_| 100.0), 93, &[], 0.0);
    }
}

#[test]
fn slow_spells_and_spikes_are_rarely_a_change() {
    let mut random = Rng::with_seed(7);
    let mut spell = 0.0;
    let mut value = || {
        spell = 0.5 * spell + 0.05 * normal(&mut random);
        (1.0 + spell) * if random.f64() < 0.03 { 1.5 + random.f64() } else { 1.0 }
    };
    let changes: usize = (0..100).map(|_| series((0..300).map(|_| value())).changes.len()).sum();
    assert!(changes <= 15, "{changes} false changes in 30,000 commits");
}

#[test]
fn a_step_is_found_and_its_bracket_holds_it() {
    let histories = simulate(150, 0.05, |at| if at < 60 { 100.0 } else { 110.0 });
    assert_mostly(&histories, 90, &[Step], 0.1);
    let holds = |s: &&Series| s.changes.iter().any(|c| c.bracket[0] < 60 && 60 <= c.bracket[1]);
    assert!(histories.iter().filter(holds).count() >= 93);
}

#[test]
fn a_plain_step_is_found_in_a_short_history_and_at_the_end_of_a_long_one() {
    assert_mostly(&simulate(8, 0.01, |at| if at < 4 { 1.0 } else { 1.2 }), 95, &[Step], 0.2);
    assert_mostly(&simulate(100, 0.015, |at| if at < 97 { 1.0 } else { 1.3 }), 92, &[Step], 0.3);
}

#[test]
fn a_loss_that_was_mended_is_two_steps() {
    let level = |at| if (50..60).contains(&at) { 1.3 } else { 1.0 };
    assert_mostly(&simulate(150, 0.02, level), 92, &[Step, Step], 0.0);
}

#[test]
fn two_losses_are_not_a_drift() {
    assert_mostly(&simulate(150, 0.03, |at| 1.0 + 0.1 * (at / 50) as f64), 90, &[Step, Step], 0.2);
}

#[test]
fn a_slope_is_a_drift_and_not_a_staircase() {
    assert_mostly(&simulate(150, 0.03, |at| 1.0 + 0.002 * at as f64), 88, &[Drift], 0.3);
    assert_mostly(&simulate(16, 0.005, |at| 1.01f64.powi(at as i32)), 95, &[Drift], 0.16);
    let ramp = |at: usize| 1.0 + 0.01 * (at.clamp(60, 90) - 60) as f64;
    assert_mostly(&simulate(150, 0.02, ramp), 88, &[Drift], 0.3);
}
