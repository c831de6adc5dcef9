//! Benchmarks that the change cannot reach.

use iron_envelope::Benchmark;
use iron_verdict::Verdict::{Failed, Inconclusive, NoChange, Regression, Unknown};
use iron_verdict::{Basis, Decision};

use crate::{compared, named, paired, pairing, rows, times};

fn spared(mut result: Benchmark) -> Benchmark {
    result.spared = true;
    result
}

#[test]
fn a_spared_benchmark_is_unchanged_whatever_its_figures_are() {
    let side = |time| vec![spared(named("a", times(&[time]))), spared(Benchmark::new("b"))];
    let comparison = compared(side(1.0), side(1.3));
    assert_eq!((comparison.decision, comparison.metrics.len()), (Decision::Pass, 2));
    for row in &comparison.metrics {
        assert_eq!((row.verdict, row.basis), (NoChange, Some(Basis::SameCode)));
        assert_eq!(serde_json::to_value(row).unwrap()["basis"], "same_code");
    }
}

#[test]
fn spared_rows_take_no_share_of_the_allowance_for_false_alarms() {
    let verdict = |mark: fn(Benchmark) -> Benchmark| {
        let suite = |runs: &[f64]| {
            let others = (0..500).map(|i| mark(named(&i.to_string(), times(&[1.0, 1.001, 1.002]))));
            others.chain([named("b", times(runs))]).collect()
        };
        rows(suite(&[100.0, 104.0, 96.0]), suite(&[115.0, 119.6, 110.4]))[0].verdict
    };
    assert_eq!([verdict(spared), verdict(|result| result)], [Regression, Inconclusive]);
}

#[test]
fn a_result_is_spared_only_against_the_other_side_of_its_comparison() {
    let measured = named("a", times(&[1.0]));
    let of_comparison = |id: &str| {
        let mut pairing = pairing(1, 1);
        pairing.id = id.into();
        vec![paired(spared(measured.clone()), &pairing)]
    };
    assert_eq!(rows(of_comparison("one"), of_comparison("one"))[0].verdict, NoChange);
    assert_eq!(rows(of_comparison("one"), of_comparison("other"))[0].verdict, Unknown);
    assert_eq!(rows(vec![measured.clone()], of_comparison("one"))[0].verdict, Unknown);
}

#[test]
fn a_spared_benchmark_still_fails_its_check() {
    let side = |answer: &str| {
        let mut result = spared(Benchmark::new("a"));
        result.checks.insert("answer".into(), answer.into());
        vec![result]
    };
    assert_eq!(rows(side("42"), side("41"))[0].verdict, Failed);
}
