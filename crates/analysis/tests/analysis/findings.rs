//! Per cent of reference.

use fastrand::Rng;
use iron_analysis::{Figure, findings};
use iron_envelope::{Benchmark, Better, Envelope, Metric, Reference};
use iron_verdict::Options;

use crate::{named, normal, times};

fn figure(own: &[f64], reference: &[f64], better: Better) -> Figure {
    let mut metric = times(own).with_better(better);
    metric.reference = Some(Reference::new(reference.iter().map(|&run| vec![run]).collect()));
    findings(&Envelope::new(vec![named("b", metric)]), &Options::default()).metrics.remove(0)
}

#[test]
fn the_interval_covers_the_truth_and_drift_does_not_widen_it() {
    let mut rng = Rng::with_seed(1);
    for pairs in [3, 5, 20] {
        let (mut covered, mut widths) = (0, 0.0);
        for _ in 0..500 {
            let drift = Vec::from_iter((0..pairs).map(|_| (0.3 * normal(&mut rng)).exp()));
            let [own, reference] = [1.0, 0.31].map(|level| {
                Vec::from_iter(drift.iter().map(|d| level * d * (0.02 * normal(&mut rng)).exp()))
            });
            let [low, high] =
                figure(&own, &reference, Better::Lower).percent_of_reference_interval.unwrap();
            covered += usize::from((low..high).contains(&31.0));
            widths += high - low;
        }
        assert!(covered >= 420 && widths / 500.0 < 3.0, "{pairs} pairs: {covered}, {widths}");
    }
}

#[test]
fn a_rate_is_the_other_way_up_and_runs_without_partners_have_no_interval() {
    let rate = figure(&[31.0, 62.0, 93.0], &[100.0, 200.0, 300.0], Better::Higher);
    assert_eq!(rate.percent_of_reference, Some(31.0));
    for reference in [&[1.0][..], &[1.5, 0.0, 1.5]] {
        let unpaired = figure(&[2.0, 2.0, 2.0], reference, Better::Lower);
        assert_eq!(
            (unpaired.percent_of_reference, unpaired.percent_of_reference_interval),
            (Some(50.0), None)
        );
    }
}

fn with_reference(name: &str, own: f64, reference: f64) -> Benchmark {
    let mut metric = Metric::from_value("throughput", own).with_unit("GB/s");
    metric.reference = Some(Reference::new(vec![vec![reference]]));
    named(name, metric)
}

#[test]
fn findings_give_both_means_and_put_hot_then_worst_rows_first() {
    let results = [("fast", 400.0), ("slow", 25.0), ("level", 100.0)]
        .map(|(name, own)| with_reference(name, own, 100.0));
    let mut options = Options::default();
    options.hot.extend(["lev*"]);
    let found = findings(&Envelope::new(results.into()), &options);
    let summary = found.reference.unwrap();
    assert_eq!((summary.mean, summary.geometric_mean.round(), summary.behind), (175.0, 100.0, 1));
    assert_eq!(
        found.metrics.iter().map(|row| &*row.benchmark).collect::<Vec<_>>(),
        ["level", "slow", "fast"]
    );
    assert_eq!(found.hot_reference.unwrap().rows, 1);
}
