//! Absolute limits, and the overall change.

use iron_envelope::{Envelope, Metric};
use iron_verdict::{Bound, Options, Rule, Verdict, compare};

use crate::{compared, named, normal, times};

fn under_limit(max: f64, metric: Metric) -> Verdict {
    let (mut options, mut rule) = (Options::default(), Rule::default());
    rule.rows.extend(["b"]);
    rule.bounds.push(Bound { is_max: true, value: max, unit: None });
    options.rules.push(rule);
    let side = Envelope::new(vec![named("b", metric)]);
    compare(&side, &side, &options).metrics[0].verdict
}

#[test]
fn noise_seldom_puts_a_row_past_its_limit_and_a_real_excess_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut failures = |mean: f64| {
        let mut runs = || Vec::from_iter((0..14).map(|_| mean + 3.0 * normal(&mut rng)));
        (0..500).filter(|_| under_limit(100.0, times(&runs())) == Verdict::Failed).count()
    };
    assert!(failures(100.0) <= 8);
    assert!(failures(105.0) >= 490);
}

#[test]
fn one_wild_run_does_not_hide_that_all_are_past_the_limit() {
    let runs = Vec::from_iter([101.0; 13].into_iter().chain([9000.0]));
    assert_eq!(under_limit(100.0, times(&runs)), Verdict::Failed);
}

#[test]
fn a_spared_row_counts_as_unchanged_in_the_geometric_mean() {
    let side = |measured: f64, unmeasured: f64| {
        let mut spared = named("spared", times(&[unmeasured]));
        spared.spared = true;
        vec![named("measured", times(&[measured])), spared, named("zero", times(&[0.0]))]
    };
    let [overall] = &compared(side(1.0, 1.0), side(4.0, 1.3)).geomean[..] else { panic!() };
    assert!(overall.rows == 2 && (overall.delta_rel - 1.0).abs() < 1e-12, "{overall:?}");
}
