//! Stored snapshots from a machine that does not hold still.

use iron_envelope::{Better, Metric, Reference};
use iron_verdict::Verdict::{Inconclusive, NoChange, Regression};
use iron_verdict::{Decision, Row};

use crate::{compared, named, row, rows, times};

#[test]
fn a_measured_floor_never_clears_a_large_move() {
    for runs in [&[100.0][..], &[100.0, 100.1, 99.9]] {
        let judged = |ratio: f64, tolerance| {
            let mut old = times(runs);
            (old.noise, old.tolerance) = (Some(1e6), tolerance);
            let row = row(old, times(&Vec::from_iter(runs.iter().map(|run| run * ratio))));
            (row.verdict, row.is_open())
        };
        assert_eq!(judged(1.09, None), (NoChange, false));
        assert_eq!(judged(1.2, Some(0.25)), (NoChange, false));
        for ratio in [0.5, 1.11, 20.0] {
            assert_eq!(judged(ratio, None), (Inconclusive, true), "{ratio}");
        }
    }
}

fn against_reference(better: Better, own: f64, reference: f64, floor: Option<f64>) -> Row {
    let side = |own: f64, reference: f64| {
        let value = |time: f64| if better == Better::Lower { time } else { time.recip() };
        let mut metric = times(&[value(own)]).with_better(better);
        (metric.reference, metric.noise) =
            (Some(Reference::new(vec![vec![value(reference)]])), floor);
        metric
    };
    row(side(1.0, 1.0), side(own, reference))
}

#[test]
fn a_reference_can_excuse_a_loss_and_can_do_nothing_else() {
    for better in [Better::Lower, Better::Higher] {
        let verdict =
            |own, reference, floor| against_reference(better, own, reference, floor).verdict;
        assert_eq!(verdict(3.0, 3.1, None), Inconclusive);
        assert_eq!(verdict(3.0, 2.5, Some(0.3)), Inconclusive);
        assert_eq!(verdict(3.0, 2.5, None), Regression);
        assert_eq!(verdict(3.0, 1.0, Some(0.3)), Regression);
        assert_eq!(verdict(1.0, 0.3, None), NoChange);
    }
}

#[test]
fn a_wide_floor_does_not_excuse_a_loss_that_the_reference_hardly_shares() {
    for better in [Better::Lower, Better::Higher] {
        let verdict = |own, reference| against_reference(better, own, reference, Some(1.4)).verdict;
        assert_eq!(verdict(2.5, 1.09), Regression);
        assert_eq!(verdict(2.5, 1.5), Regression);
        assert_eq!(verdict(2.5, 1.7), Inconclusive);
        assert_eq!(against_reference(better, 1.025, 1.01, None).verdict, Inconclusive);
    }
}

fn steady(centre: f64) -> Metric {
    times(&[0.999, 1.0, 1.001].map(|factor| factor * centre))
}

#[test]
fn a_stored_gain_inside_the_floor_is_no_slower_and_passes() {
    let decided = |time| compared(vec![named("b", steady(100.0))], vec![named("b", steady(time))]);
    let gain = decided(96.0);
    assert_eq!((gain.decision, gain.metrics[0].verdict), (Decision::Pass, Inconclusive));
    assert!(gain.metrics[0].no_slower);
    assert_eq!(decided(104.0).decision, Decision::Undecided);
}

#[test]
fn nothing_is_no_slower_where_requests_were_lost() {
    let side = |time, rate| {
        vec![named("b", steady(time)).with_metric(Metric::from_value("ok_rate", rate))]
    };
    for time in [96.0, 50.0] {
        assert!(rows(side(100.0, 1.0), side(time, 0.5))[1].is_open());
    }
}
