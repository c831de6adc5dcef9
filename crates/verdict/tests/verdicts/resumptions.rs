//! Comparisons that are resumed again and again, by someone who looks at every report.

use std::collections::HashSet;

use fastrand::Rng;
use iron_envelope::Envelope;
use iron_verdict::{Options, Verdict, compare};

use crate::{named, normal, paired, pairing, times};

const COMPARISONS: usize = 2000;
const PAIRS_AT_EACH_REPORT: [usize; 10] = [8, 10, 12, 15, 18, 22, 27, 33, 40, 50];

/// How many comparisons of unchanged code fail in any report, given the sitting that each report
/// counts as. With no tolerance, only the allowance for false alarms keeps noise from failing.
fn false_alarms(sitting_of: fn(u32) -> u32) -> usize {
    let mut rng = Rng::with_seed(1);
    let mut runs = || Vec::from_iter((0..50).map(|_| (0.05 * normal(&mut rng)).exp()));
    let sides = [(); 2].map(|()| Vec::from_iter((0..COMPARISONS).map(|_| runs())));
    let (mut options, mut failed) = (Options::default(), HashSet::new());
    options.tolerance = Some(0.0);
    for (report, pairs) in (1..).zip(PAIRS_AT_EACH_REPORT) {
        let mut pairing = pairing(pairs, 1);
        (pairing.looks, pairing.sitting) = (vec![pairs], sitting_of(report));
        let result = |(at, runs): (usize, &Vec<f64>)| {
            paired(named(&at.to_string(), times(&runs[..pairs])), &pairing)
        };
        let [old, new] = sides
            .each_ref()
            .map(|side| Envelope::new(side.iter().enumerate().map(result).collect()));
        let rows = compare(&old, &new, &options).metrics.into_iter();
        failed
            .extend(rows.filter(|row| row.verdict == Verdict::Regression).map(|row| row.benchmark));
    }
    failed.len()
}

#[test]
fn ten_reports_keep_false_alarms_under_one_in_a_hundred_only_because_they_are_counted() {
    let (counted, each_as_the_first) = (false_alarms(|report| report), false_alarms(|_| 1));
    let bound = COMPARISONS / 100;
    assert!(counted <= bound && each_as_the_first > bound, "{counted} and {each_as_the_first}");
}
