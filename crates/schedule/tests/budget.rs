//! Where the time of a suite goes, on a made-up machine whose clock moves only when a pair runs.

use std::collections::HashMap;
use std::time::Duration;

use fastrand::Rng;
use iron_envelope::{Benchmark, Better, CaseId, Clock, Metric, Mode};
use iron_schedule::{
    Budget, Case, Finding, Goal, Group, Job, JobResult, Limits, Live, Obstacle, Plan, Schedule,
    Side, Task, method,
};
use iron_verdict::{Comparison, Decision, Options, Row, Verdict};

#[derive(Clone, Copy)]
struct Made {
    name: &'static str,
    seconds: u64,
    /// What multiplies the candidate's time.
    ratio: f64,
    noise: f64,
    /// Its way of timing changes at this pair. Before that, the candidate reads a hundred times
    /// too slow.
    restarts_at: usize,
}

const STEADY: Made = Made { name: "steady", seconds: 1, ratio: 1.0, noise: 0.002, restarts_at: 0 };

struct Machine {
    cases: Vec<Made>,
    pairs: HashMap<&'static str, usize>,
    rng: Rng,
}

impl Machine {
    fn run(&mut self, job: &Job) -> JobResult {
        let mut result = JobResult::default();
        if job.task == Task::Probe {
            return result;
        }
        let made = *self.cases.iter().find(|made| made.name == job.cases[0].label()).unwrap();
        let number = self.pairs.entry(made.name).or_default();
        *number += 1;
        let obstacle = (*number == made.restarts_at).then_some(Obstacle::Waits);
        result.findings.push(Finding { obstacles: Vec::from_iter(obstacle), size: 0 });
        let ratio = if *number < made.restarts_at { 100.0 } else { made.ratio };
        for (side, level) in [(Side::Baseline, 1.0), (Side::Candidate, ratio)] {
            let time = Metric::from_value("time", level * (1.0 + made.noise * self.rng.f64()));
            result.values[side] =
                vec![Benchmark::new(made.name).with_metric(time.with_better(Better::Lower))];
        }
        result.elapsed = Duration::from_secs(made.seconds);
        result
    }
}

fn compare(cases: &[Made], seconds: u64) -> Comparison {
    compare_with_seed(cases, seconds, 1)
}

fn compare_with_seed(cases: &[Made], seconds: u64, seed: u64) -> Comparison {
    let group = |made: &Made| {
        let case = Case::new(CaseId { bench: made.name.into(), name: None });
        let plain = Group::plain(vec![case], Limits { warmup: 0, ..Limits::LIVE });
        Group { quietest: method(Clock::Cpu, Mode::Together), ..plain }
    };
    let (mut plan, options) = (Plan::default(), Options::default());
    plan.seed = Some(seed);
    let (groups, budget) = (cases.iter().map(group).collect(), Duration::from_secs(seconds));
    let mut schedule = Schedule::new(
        groups,
        Goal::Comparison(&options),
        &plan,
        Budget { limit: Some(budget), is_firm: true, lanes: 1 },
    );
    let mut machine =
        Machine { cases: cases.into(), pairs: HashMap::new(), rng: Rng::with_seed(seed) };
    let mut spent = Duration::ZERO;
    while let Some(job) = schedule.next(spent, &mut |_| {}) {
        let result = machine.run(&job);
        spent += result.elapsed;
        schedule.record(&job, result, &mut |_| {});
    }
    Live::from(schedule.results()).compare(&options)
}

fn row<'a>(comparison: &'a Comparison, name: &str) -> &'a Row {
    comparison.metrics.iter().find(|row| row.benchmark == name).unwrap()
}

#[test]
fn a_settled_case_stops_and_a_noisy_one_gets_its_time() {
    let found = compare(&[STEADY, Made { name: "noisy", ratio: 1.005, noise: 0.15, ..STEADY }], 90);
    assert_eq!(row(&found, "steady").run_counts, [14, 14]);
    assert!(row(&found, "noisy").run_counts[0] > 45 || !row(&found, "noisy").is_open());
}

#[test]
fn a_slow_case_cannot_starve_a_quick_one() {
    let found = compare(&[Made { name: "slow", seconds: 20, ..STEADY }, STEADY], 100);
    assert_eq!(row(&found, "steady").verdict, Verdict::NoChange);
    assert_eq!(row(&found, "slow").run_counts, [4, 4]);
}

#[test]
fn a_case_that_cannot_be_settled_in_time_is_given_up_and_says_what_it_needs() {
    let edge = [Made { name: "edge", ratio: 1.02, noise: 0.1, ..STEADY }];
    let rows = (0..40).map(|seed| compare_with_seed(&edge, 22, seed).metrics.remove(0));
    let given_up: Vec<Row> = rows.filter(|row| row.is_open() && row.run_counts[0] < 22).collect();
    assert!(given_up.len() >= 20, "{} of 40", given_up.len());
    for row in given_up {
        assert!(row.runs_needed.is_some_and(|pairs| pairs > row.run_counts[0]), "{row:?}");
        assert!(row.caveats.iter().any(|caveat| caveat.message.contains("a pair takes 1s")));
    }
}

#[test]
fn a_row_that_may_be_a_gain_passes_without_spending_the_budget() {
    let gain = [Made { name: "gain", ratio: 0.98, noise: 0.03, ..STEADY }];
    let mut no_slower = 0;
    for found in (0..20).map(|seed| compare_with_seed(&gain, 600, seed)) {
        assert_eq!(found.decision, Decision::Pass);
        assert!(found.metrics[0].run_counts[0] <= 30);
        no_slower += usize::from(found.metrics[0].no_slower);
    }
    assert!(no_slower >= 15, "{no_slower} of 20");
}

#[test]
fn a_restarted_case_keeps_none_of_its_earlier_pairs() {
    let found = compare(&[Made { restarts_at: 5, ..STEADY }], 600);
    let steady = row(&found, "steady");
    assert!(steady.verdict == Verdict::NoChange && steady.values[1].iter().all(|&time| time < 2.0));
}
