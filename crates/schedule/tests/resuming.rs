//! Comparisons that are resumed.

mod common;

use std::time::Duration;

use fastrand::Rng;
use iron_envelope::{Benchmark, Better, Metric, Pairing};
use iron_schedule::{BySide, Live, Plan, Schedule, Side, unfold};
use iron_verdict::{Gate, Options};

use crate::common::simulate;

/// Goes on from the `earlier` pairs, while the candidate takes `ratio` times as long, give or take 5%.
fn resumed(rng: &mut Rng, earlier: Option<Live>, ratio: f64, mut plan: Plan) -> Live {
    let earlier = earlier.map(|Live { baseline, candidate, .. }| BySide { baseline, candidate });
    let resume = |schedule: &mut Schedule<'_>| {
        schedule.resume(None, earlier.iter().flat_map(unfold).collect())
    };
    (plan.seed, plan.warmup) = (Some(rng.u64(..)), Some(0));
    let mut measure = |side| {
        let noise = (0.05 * ((0..12).map(|_| rng.f64()).sum::<f64>() - 6.0)).exp();
        let time =
            Metric::from_value("time", if side == Side::Candidate { ratio } else { 1.0 } * noise);
        vec![Benchmark::new("b").with_metric(time.with_better(Better::Lower))]
    };
    simulate(&mut measure, &plan, resume, &mut |_| {})
}

fn pairing(live: &Live) -> &Pairing {
    live.candidate.results[0].pairing.as_ref().unwrap()
}

fn until(pairs: usize) -> Plan {
    let mut plan = Plan::default();
    plan.runs = Some(pairs);
    plan
}

fn fails(live: &Live) -> bool {
    live.compare(&Options::default()).gate == Gate::Fail
}

#[test]
fn a_loss_that_three_pairs_cannot_show_is_caught_once_it_is_resumed() {
    let mut rng = Rng::with_seed(2);
    for plan in [until(20), Plan::default()] {
        let is_caught = |_: &usize| {
            let first = resumed(&mut rng, None, 1.15, until(3));
            !fails(&first) && fails(&resumed(&mut rng, Some(first), 1.15, plan.clone()))
        };
        let caught = (0..30).filter(is_caught).count();
        assert!(caught >= 29, "{caught} of 30");
    }
}

#[test]
fn only_a_resumption_that_could_give_a_verdict_is_counted() {
    let (mut rng, mut saved) = (Rng::with_seed(3), None);
    let numbers = [1, 2, 3, 3, 5, 9].map(|pairs| {
        let live = saved.insert(resumed(&mut rng, saved.clone(), 1.0, until(pairs)));
        assert_eq!(live.candidate.results[0].metrics[0].run_values().len(), pairs);
        pairing(live).sitting
    });
    assert_eq!(numbers, [1, 1, 1, 1, 2, 3]);
}

#[test]
fn a_pair_that_takes_longer_than_the_budget_is_still_added() {
    let mut rng = Rng::with_seed(4);
    let mut first = resumed(&mut rng, None, 1.0, until(3));
    for result in first.baseline.results.iter_mut().chain(&mut first.candidate.results) {
        result.pairing.as_mut().unwrap().pair_ms = Some(3_600_000);
    }
    let mut plan = Plan::default();
    plan.budget = Some(Duration::from_secs(60));
    assert_eq!(pairing(&resumed(&mut rng, Some(first), 1.0, plan)).order.len(), 4);
}
