//! Directions, units, counts and odd values.

use fastrand::Rng;
use iron_envelope::{Benchmark, Envelope, Kind, Metric};
use iron_history::ChangeKind::{Drift, Step};
use iron_verdict::{Options, Verdict};

use crate::{history, history_with, outline, series, snapshot, time};

const STEP: [f64; 8] = [100.0, 101.0, 99.0, 100.0, 130.0, 131.0, 129.0, 130.0];

fn counts(values: impl IntoIterator<Item = f64>) -> iron_history::Series {
    let count = |value| snapshot(Metric::from_value("n", value).with_kind(Kind::Count));
    history(values.into_iter().map(count)).series.remove(0)
}

#[test]
fn the_verdict_follows_the_direction() {
    let verdict = |options: &Options, unit: &str| {
        let snapshots = STEP.map(|value| snapshot(Metric::from_value("m", value).with_unit(unit)));
        history_with(options, snapshots).series[0].changes[0].verdict
    };
    let mut options = Options::default();
    assert_eq!(verdict(&options, "ms"), Verdict::Regression);
    assert_eq!(verdict(&options, "ops/s"), Verdict::Improvement);
    assert_eq!(verdict(&options, "widgets"), Verdict::Unknown);
    options.higher_is_better.extend(["parse"]);
    assert_eq!(verdict(&options, "ms"), Verdict::Improvement);
}

#[test]
fn the_worst_series_comes_first_and_a_quiet_one_last() {
    let rows = [("quiet", 0.0), ("gain", -1.0), ("small", 0.5), ("large", 1.0)];
    let suite = |value: f64| {
        let row =
            |(name, share)| Benchmark::new(name).with_metric(time(100.0 + (value - 100.0) * share));
        Envelope::new(rows.map(row).into())
    };
    let names: Vec<_> = history(STEP.map(suite)).series.into_iter().map(|s| s.benchmark).collect();
    assert_eq!(names, ["large", "small", "gain", "quiet"]);
}

#[test]
fn a_change_of_unit_is_converted_or_starts_another_series() {
    let units = [("ms", 2.0), ("ms", 2.0), ("us", 2000.0), ("us", 2000.0), ("B", 9.0)];
    let found = history(units.map(|(unit, value)| snapshot(time(value).with_unit(unit))));
    assert!(found.series[0].points.iter().all(|point| (point.value - 2.0).abs() < 1e-9));
    assert_eq!(Vec::from_iter(found.series.iter().map(|s| s.points.len())), [4, 1]);
}

#[test]
fn a_failed_figure_is_left_out_and_counted() {
    let found = history([1.0, f64::NAN, 1.0].map(time).map(snapshot));
    assert_eq!(found.series[0].points.len(), 2);
    assert!(found.caveats[0].message.ends_with("failed: 1"));
}

#[test]
fn steps_under_the_tolerance_count_only_once_they_add_up() {
    let stairs = |length: i32| (0..length).map(|at| 100.0 * 1.015f64.powi(at / 30));
    assert_eq!(outline(&series(stairs(60))), []);
    assert_eq!(outline(&series(stairs(120))), [(Drift, 90, 5)]);
}

#[test]
fn one_point_of_a_count_is_enough() {
    assert_eq!(outline(&counts([100.0, 100.0, 103.0])), [(Step, 2, 3)]);
    assert_eq!(outline(&counts([100.0, 100.0, 101.0])), []);
    assert_eq!(outline(&counts([0.0, 0.0, 1.0, 1.0])), [(Step, 2, i32::MAX)]);
    assert_eq!(outline(&counts((0..16).map(|at| 1.01f64.powi(at)))), [(Drift, 15, 16)]);
}

#[test]
fn any_values_give_finite_changes_in_order() {
    let odd = [0.0, -0.0, 1.0, -1.0, 1.03, 5e-324, 1e-300, 1e300, f64::MAX, f64::MIN];
    let mut random = Rng::with_seed(7);
    for _ in 0..1500 {
        let mut values = Vec::new();
        for _ in 0..random.usize(1..8) {
            let (level, slope) = (odd[random.usize(..odd.len())], random.f64() * 0.02);
            let (length, noise) = (random.usize(1..25), [0.0, 0.1][random.usize(..2)]);
            let share = |at| 1.0 - slope * at as f64 - noise * random.f64();
            values.extend((0..length).map(share).map(|share| level * share));
        }
        for found in [series(values.clone()), counts(values.clone())] {
            assert!(found.changes.is_sorted_by(|a, b| a.at <= b.since), "{values:?}");
            for change in &found.changes {
                let places = [change.bracket[0], change.since + 1, change.at, change.bracket[1]];
                assert!(places.is_sorted() && change.bracket[1] < values.len(), "{values:?}");
                assert!(change.before.is_finite() && change.after.is_finite(), "{values:?}");
            }
        }
    }
}
