//! Races of several commands, on a made-up machine that drifts.

use std::time::Duration;

use fastrand::Rng;
use iron_envelope::{Benchmark, Better, CaseId, Metric};
use iron_schedule::{Case, Finding, Goal, Group, JobResult, Limits, Plan, Schedule};
use iron_verdict::{Options, Standing, rank};

/// The standings of commands that take these times, each give or take this much `noise`.
fn race(times: &[f64], noise: f64, seed: u64) -> Vec<Standing> {
    let case = |at: usize| Case::new(CaseId { bench: at.to_string().into(), name: None });
    let groups = (0..times.len()).map(|at| Group::plain(vec![case(at)], Limits::LIVE)).collect();
    let (mut plan, options, mut rng) = (Plan::default(), Options::default(), Rng::with_seed(seed));
    plan.seed = Some(seed + 1);
    let budget = plan.whole_budget(None, true);
    let (mut schedule, mut drift) =
        (Schedule::new(groups, Goal::Race(&options), &plan, budget), 1.0);
    while let Some(job) = schedule.next(Duration::ZERO, &mut |_| {}) {
        drift *= 1.001;
        let usual = times[job.cases[0].bench.parse::<usize>().unwrap()];
        let time = usual * drift * (1.0 + noise * (2.0 * rng.f64() - 1.0));
        let metric = Metric::from_value("time", time).with_better(Better::Lower);
        let mut result = JobResult { findings: vec![Finding::default()], ..JobResult::default() };
        result.values.candidate.push(Benchmark::new("work").with_metric(metric));
        schedule.record(&job, result, &mut |_| {});
    }
    let (entrants, duels) = schedule.standings(&options);
    rank(&Vec::from_iter(entrants.iter().map(|own| ("", own))), &duels).remove(0).commands
}

#[test]
fn noise_and_drift_seldom_beat_one_of_several_equal_commands() {
    let has_loser = |&seed: &u64| race(&[1.0; 4], 0.2, seed).iter().any(|own| !own.best);
    assert!((0..60).filter(has_loser).count() <= 1);
}

#[test]
fn the_beaten_stop_while_the_close_ones_go_on() {
    for seed in 0..10 {
        let standings = race(&[2.0, 1.08, 1.0, 3.0], 0.05, seed);
        assert_eq!(
            Vec::from_iter(standings.iter().map(|own| own.best)),
            [false, false, true, false]
        );
        assert!(standings[3].runs <= 10 && standings[3].runs < standings[1].runs, "{standings:?}");
    }
}
