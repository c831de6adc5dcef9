//! Nothing is called unchanged, or changed, without evidence.

use iron_envelope::{Better, Metric};
use iron_verdict::Decision::{self, Fail, Pass, Undecided};

use crate::{compared, named, times};

/// The decision on a benchmark that has these metrics beside an unchanged time.
fn beside_a_steady_row(old: Metric, new: Metric) -> Decision {
    let side = |metric| vec![named("b", times(&[1.0])).with_metric(metric)];
    compared(side(old), side(new)).decision
}

#[test]
fn a_row_with_no_direction_that_moved_far_is_no_pass() {
    let decided = |old, new| {
        let [old, new] = [old, new].map(|value| Metric::from_value("widgets", value));
        beside_a_steady_row(old, new)
    };
    for (old, new) in [(100.0, 1000.0), (100.0, 10.0), (100.0, 120.0), (0.0, 5.0), (5.0, -5.0)] {
        assert_eq!(decided(old, new), Undecided, "{old} to {new}");
    }
    assert_eq!([decided(100.0, 105.0), decided(0.0, 0.0)], [Pass; 2]);
}

#[test]
fn a_figure_that_is_not_finite_fails_only_if_the_baseline_had_one() {
    let decided = |old, new| {
        let metric = |value| Metric::from_value("rows", value).with_better(Better::Lower);
        beside_a_steady_row(metric(old), metric(new))
    };
    assert_eq!(decided(f64::INFINITY, f64::INFINITY), Pass);
    assert_eq!(decided(f64::NAN, f64::NAN), Pass);
    assert_eq!(decided(1.0, f64::INFINITY), Fail);
}

#[test]
fn a_time_too_small_to_be_real_is_no_regression() {
    let decided = |old, new| {
        let [old, new] = [old, new].map(|v| Metric::from_value("ns/op", v).with_unit("ns/op"));
        beside_a_steady_row(old, new)
    };
    assert_eq!([decided(0.25, 0.5), decided(1e-7, 3e-7)], [Undecided; 2]);
    assert_eq!([decided(0.25, 0.25), decided(0.25, 5.0)], [Pass, Fail]);
}
