//! Points that were each measured against a common commit, and so have intervals.

use fastrand::Rng;
use iron_history::ChangeKind::{self, Drift, Step};
use iron_history::{Revision, Series, Timeline};
use iron_verdict::Options;

use crate::{normal, outline, snapshot, time};

/// Each comparison finds the machine at another speed, and reads its ratio with this much error.
fn measure(seed: u64, commits: &[usize], error: f64, cost: impl Fn(usize) -> f64) -> Series {
    let (mut random, options) = (Rng::with_seed(seed), Options::default());
    let mut timeline = Timeline::new(&options);
    for &commit in commits {
        let (speed, ratio) =
            (100.0 + 50.0 * random.f64(), cost(commit) + error * normal(&mut random));
        let [common, candidate] = [speed, speed * ratio].map(time).map(snapshot);
        let mut comparison = iron_verdict::compare(&common, &candidate, &options);
        comparison.metrics[0].interval = Some([-1.645, 1.645].map(|z| ratio - 1.0 + z * error));
        let [first, own] = [0, commit].map(|at| Revision::of_commit(format!("{at:040x}")));
        timeline.add_comparison(&first, own, commit as isize, &comparison, &candidate);
    }
    timeline.analyse().series.remove(0)
}

fn count(kinds: &[ChangeKind], measure: impl Fn(u64) -> Series) -> usize {
    (0..100).filter(|&seed| measure(seed).changes.iter().map(|c| &c.kind).eq(kinds)).count()
}

#[test]
fn fifteen_commits_of_one_per_cent_are_one_drift() {
    let creep = |commit| 1.01f64.powi(commit as i32);
    for commits in [&Vec::from_iter(1..=15)[..], &[2, 4, 6, 9, 11, 13, 15], &[5, 10, 15]] {
        assert_eq!(outline(&measure(0, commits, 0.0, creep)), [(Drift, commits.len(), 16)]);
        assert!(count(&[Drift], |seed| measure(seed, commits, 0.01, creep)) >= 93);
    }
}

#[test]
fn one_costly_commit_is_a_step() {
    let cost = |commit| if commit < 12 { 1.0 } else { 1.1 };
    let commits = [3, 6, 9, 11, 14, 17, 20];
    assert_eq!(outline(&measure(0, &commits, 0.0, cost)), [(Step, 5, 10)]);
    assert!(count(&[Step], |seed| measure(seed, &commits, 0.01, cost)) >= 93);
}

#[test]
fn wide_intervals_and_a_drifting_machine_show_no_change() {
    assert!(count(&[], |seed| measure(seed, &[1, 2, 3, 4, 5, 6, 7], 0.05, |_| 1.0)) >= 95);
}

#[test]
fn a_commit_that_cannot_reach_a_benchmark_is_a_point_at_the_common_level() {
    let options = Options::default();
    let mut timeline = Timeline::new(&options);
    let mut sides = [100.0, 130.0].map(time).map(snapshot);
    sides.iter_mut().for_each(|side| side.results[0].spared = true);
    let comparison = iron_verdict::compare(&sides[0], &sides[1], &options);
    let [first, own] = [0, 1].map(|at| Revision::of_commit(format!("{at:040x}")));
    timeline.add_comparison(&first, own, 1, &comparison, &sides[1]);
    let points = timeline.analyse().series.remove(0).points;
    assert_eq!(Vec::from_iter(points.iter().map(|point| point.value)), [100.0; 2]);
}
