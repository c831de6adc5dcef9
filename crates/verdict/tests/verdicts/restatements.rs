//! Figures that repeat one measurement.

use iron_envelope::Better::{self, Higher, Lower};
use iron_envelope::{Benchmark, Envelope, Metric};
use iron_verdict::{Decision, Options, Row, Verdict, compare};

use crate::{paired, pairing, rows, times};

fn result(metrics: &[(&str, Better, &[f64])]) -> Benchmark {
    let mut result = Benchmark::new("b");
    for &(name, better, runs) in metrics {
        let mut metric: Metric = times(runs).with_better(better);
        metric.name = name.into();
        result.metrics.push(metric);
    }
    result
}

fn links(rows: &[Row]) -> Vec<(&str, &str)> {
    let mut links =
        Vec::from_iter(rows.iter().filter_map(|r| Some((&*r.name, r.restates.as_deref()?))));
    links.sort_unstable();
    links
}

/// What Go prints for a benchmark of this many bytes.
fn go(bytes: f64, times: &[f64]) -> Benchmark {
    let rates = Vec::from_iter(times.iter().map(|time| (bytes * 1e5 / time).round() / 100.0));
    let times = Vec::from_iter(times.iter().map(|time| time.round()));
    result(&[("MB/s", Higher, &rates), ("ns/op", Lower, &times)])
}

#[test]
fn a_known_rate_has_the_verdict_of_its_time_unless_its_constant_changed() {
    // By itself the rate, which fell by 1.97%, would be inside the tolerance.
    let same = rows(vec![go(4096.0, &[10_000.4])], vec![go(4096.0, &[10_201.3])]);
    assert_eq!(links(&same), [("MB/s", "ns/op")]);
    assert!(same.iter().all(|row| row.verdict == Verdict::Regression));
    let fewer_bytes = rows(vec![go(4096.0, &[10_000.0])], vec![go(4000.0, &[10_000.0])]);
    assert_eq!((links(&fewer_bytes), fewer_bytes[0].verdict), (vec![], Verdict::Regression));
}

#[test]
fn accepting_a_time_accepts_its_rate() {
    let mut options = Options::default();
    options.accept.extend(["ns/op"]);
    let [old, new] = [1000.0, 2000.0].map(|time| Envelope::new(vec![go(64.0, &[time])]));
    assert_eq!(compare(&old, &new, &options).decision, Decision::Pass);
}

#[test]
fn equal_clocks_and_their_rate_are_one_measurement_from_the_first_pair() {
    let side = |real: f64, cpu: f64| {
        let metrics: [(_, _, &[f64]); 3] = [
            ("real_time", Lower, &[real]),
            ("cpu_time", Lower, &[cpu]),
            ("items_per_second", Higher, &[1e9 / cpu]),
        ];
        vec![paired(result(&metrics), &pairing(1, 1))]
    };
    let together = rows(side(5.1, 5.1), side(5.3, 5.3));
    assert_eq!(links(&together), [("cpu_time", "real_time"), ("items_per_second", "real_time")]);
    let in_turns = rows(side(5.101, 5.1), side(5.301, 5.3));
    assert_eq!(links(&in_turns), [("items_per_second", "cpu_time")]);
}

#[test]
fn other_figures_restate_only_where_varying_runs_show_it() {
    let side = |times: &[f64], work: f64, jitter: f64| {
        let rate = |(at, time): (usize, &f64)| work / time * (1.0 + jitter * at as f64);
        let rates = Vec::from_iter(times.iter().enumerate().map(rate));
        let costs = Vec::from_iter(times.iter().map(|time| time * 0.37));
        vec![result(&[("time", Lower, times), ("rate", Higher, &rates), ("cost", Lower, &costs)])]
    };
    let (old, new) = ([1.0131, 1.0572, 0.9813], [1.1127, 1.0731, 1.1519]);
    let both = rows(side(&old, 7.0, 0.0), side(&new, 7.0, 0.0));
    assert_eq!(links(&both), [("cost", "time"), ("rate", "time")]);
    for (work, jitter) in [(7.1, 0.0), (7.0, 0.001)] {
        assert_eq!(
            links(&rows(side(&old, 7.0, 0.0), side(&new, work, jitter))),
            [("cost", "time")]
        );
    }
    for constant in [&[2.0][..], &[2.0; 5]] {
        assert_eq!(links(&rows(side(constant, 7.0, 0.0), side(constant, 7.0, 0.0))), []);
    }
}

#[test]
fn a_restatement_does_not_raise_the_bar_for_the_suite() {
    let detectable = |kept: usize| {
        let mut result = go(4096.0, &[9000.0, 10_000.0, 11_000.0]);
        result.metrics.drain(..2 - kept);
        let suite = vec![result; 50];
        rows(suite.clone(), suite).into_iter().find(|row| row.name == "ns/op").unwrap().detectable
    };
    assert_eq!(detectable(2), detectable(1));
}
