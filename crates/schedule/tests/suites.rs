//! Whole suites on a made-up machine with several cores, whose clock moves only when jobs run.

use std::collections::HashSet;
use std::time::Duration;

use fastrand::Rng;
use iron_envelope::{Benchmark, Better, CaseId, Clock, Metric, Mode};
use iron_schedule::{
    Budget, BySide, Case, Event, Finding, Goal, Group, Job, JobResult, Limits, Live, Obstacle,
    Plan, Schedule, Side, Task, method,
};
use iron_verdict::{Comparison, Decision, Options, Verdict};

const PAIR: Duration = Duration::from_millis(100);

/// A harness whose cases are named by their numbers.
#[derive(Clone, Copy)]
struct Suite {
    cases: usize,
    lanes: usize,
    seconds: u64,
    /// What multiplies the time of the candidate's last case.
    loss: f64,
    /// The deviation of a run, and that of the luck which all runs of a case in one worker share.
    noise: f64,
    luck: f64,
    /// How long it takes to start a cluster of workers, and how many fit in memory.
    startup: Duration,
    room: usize,
    /// Every case whose number is a multiple of this uses all cores.
    parallel: Option<usize>,
}

const QUIET: Suite = Suite {
    cases: 10,
    lanes: 1,
    seconds: 600,
    loss: 1.0,
    noise: 0.003,
    luck: 0.0,
    startup: Duration::ZERO,
    room: 16,
    parallel: None,
};

struct Run {
    comparison: Comparison,
    spent: Duration,
    /// The first budget that was advised, and the time at which it was.
    advice: Option<(Duration, Duration)>,
    /// The cluster of each job, in the order of their starts.
    clusters: Vec<usize>,
    /// The same for the pairs of each case.
    clusters_of_pairs: Vec<Vec<usize>>,
}

fn normal(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
}

impl Suite {
    fn run(self, seed: u64) -> Run {
        let case = |at: usize| CaseId { bench: "b".into(), name: Some(at.to_string().into()) };
        let cases = (0..self.cases).map(|at| Case::new(case(at))).collect();
        let group = Group {
            quietest: method(Clock::Cpu, Mode::Together),
            may_overlap: true,
            may_slice: true,
            has_workers: true,
            least_pair: PAIR / 2,
            ..Group::plain(cases, Limits { most_runs: 400, warmup: 0, budget: None })
        };
        let (mut plan, options, mut rng) =
            (Plan::default(), Options::default(), Rng::with_seed(seed));
        plan.seed = Some(seed);
        let limit = Some(Duration::from_secs(self.seconds));
        let budget = Budget { limit, is_firm: true, lanes: self.lanes };
        let mut schedule = Schedule::new(vec![group], Goal::Comparison(&options), &plan, budget);
        let (mut spent, mut advice, mut clusters) = Default::default();
        let mut clusters_of_pairs = vec![Vec::new(); self.cases];
        let mut running = Vec::<(Duration, Job, JobResult)>::new();
        loop {
            let mut note = |event: Event<'_>| {
                if let Event::ShortBudget { needed, .. } = event {
                    Option::get_or_insert(&mut advice, (needed, spent));
                }
            };
            while let Some(job) = schedule.next(spent, &mut note) {
                assert!(job.is_alone || job.method.mode == Mode::Together);
                for (_, other, _) in &running {
                    assert!(!job.is_alone && !other.is_alone && other.cluster != job.cluster);
                }
                let is_new = !<[usize]>::contains(Vec::as_slice(&clusters), &job.cluster);
                let result = self.result(&job, is_new, seed, &mut rng);
                clusters.push(job.cluster);
                let number: usize = job.cases[0].label().parse().unwrap();
                clusters_of_pairs[number].extend((job.task == Task::Pair).then_some(job.cluster));
                running.push((spent + result.elapsed + result.preparing, job, result));
                assert!(running.len() <= self.lanes);
            }
            running.sort_by_key(|(end, ..)| std::cmp::Reverse(*end));
            let Some((end, job, result)) = running.pop() else { break };
            spent = end;
            schedule.record(&job, result, &mut |_| {});
        }
        Run {
            comparison: Live::from(schedule.results()).compare(&options),
            spent,
            advice,
            clusters,
            clusters_of_pairs,
        }
    }

    fn result(self, job: &Job, is_new: bool, seed: u64, rng: &mut Rng) -> JobResult {
        let (name, preparing) = (job.cases[0].label(), self.startup * u32::from(is_new));
        let number: usize = name.parse().unwrap();
        let result = JobResult { preparing, room: Some(self.room), ..JobResult::default() };
        if job.task == Task::Probe {
            let is_parallel = self.parallel.is_some_and(|each| number.is_multiple_of(each));
            let obstacles = Vec::from_iter(is_parallel.then_some(Obstacle::Parallel));
            return JobResult { findings: vec![Finding { obstacles, size: 0 }], ..result };
        }
        let mut worker = Rng::with_seed(seed << 32 | (job.cluster << 16 | number) as u64);
        let values = BySide::from_fn(|side| {
            let is_slowed = side == Side::Candidate && number + 1 == self.cases;
            let time = (self.noise * normal(rng) + self.luck * normal(&mut worker)).exp();
            let time = Metric::from_value("time", if is_slowed { self.loss * time } else { time });
            vec![Benchmark::new(name).with_metric(time.with_better(Better::Lower))]
        });
        JobResult { values, cluster: Some(job.cluster), elapsed: PAIR, ..result }
    }
}

#[test]
fn four_lanes_take_a_third_of_the_time_or_less() {
    let [one, four] = [1, 4].map(|lanes| Suite { lanes, ..QUIET }.run(1));
    assert_eq!([one.comparison.decision, four.comparison.decision], [Decision::Pass; 2]);
    assert!(four.spent * 3 <= one.spent, "{:?} and {:?}", one.spent, four.spent);
}

#[test]
fn work_that_needs_every_core_gets_slices_with_nothing_beside_it() {
    let found = Suite { lanes: 4, parallel: Some(3), ..QUIET }.run(1).comparison;
    let is_sliced = |row: &&iron_verdict::Row| row.method.unwrap().mode == Mode::Slices;
    assert_eq!(
        (found.decision, found.metrics.iter().filter(is_sliced).count()),
        (Decision::Pass, 4)
    );
}

#[test]
fn a_slow_start_is_paid_for_a_few_workers_and_a_quick_one_for_every_pair() {
    let workers =
        |startup| HashSet::<_>::from_iter(Suite { startup, ..QUIET }.run(1).clusters).len();
    assert_eq!([Duration::from_secs(4), PAIR / 10].map(workers), [8, 14]);
}

#[test]
fn a_case_does_not_spend_its_pairs_on_one_worker_while_another_is_starting() {
    for (cases, lanes, room) in [(1, 2, 16), (3, 2, 16), (10, 4, 16), (3, 2, 2)] {
        let run = Suite { cases, lanes, room, startup: Duration::from_secs(4), ..QUIET }.run(1);
        for clusters in run.clusters_of_pairs {
            let first = &clusters[..10];
            let uses = |cluster| first.iter().filter(|&other| other == cluster).count();
            assert!(first.iter().all(|cluster| uses(cluster) <= 2), "{cases} cases: {clusters:?}");
        }
    }
}

#[test]
fn workers_that_fill_the_memory_are_never_needed_again_once_others_have_started() {
    let run = Suite { lanes: 4, room: 1, startup: Duration::from_secs(4), ..QUIET }.run(1);
    assert!(run.clusters.is_sorted() && run.clusters.last() >= Some(&7));
    assert_eq!(run.comparison.decision, Decision::Pass);
}

#[test]
fn a_budget_too_short_for_one_round_is_kept_is_no_pass_and_names_one_that_is_enough() {
    let run = Suite { cases: 100, seconds: 5, ..QUIET }.run(1);
    assert!(run.spent <= Duration::from_secs(5));
    let rows = &run.comparison.metrics;
    assert!(rows.len() == 100 && rows.iter().all(|row| row.verdict == Verdict::Inconclusive));
    let (needed, when) = run.advice.unwrap();
    assert!(when.is_zero() && needed > Duration::from_secs(70));
    let advised = run.comparison.warnings[0].message.rsplit(' ').next().unwrap();
    let seconds = advised.trim_end_matches('s').parse().unwrap();
    assert_eq!(Suite { cases: 100, seconds, ..QUIET }.run(1).comparison.decision, Decision::Pass);
}

#[test]
fn a_loss_of_15_per_cent_is_decided_where_there_is_no_time_to_clear_the_rest() {
    let suite = Suite { cases: 100, seconds: 30, loss: 1.15, noise: 0.03, lanes: 2, ..QUIET };
    for seed in 0..20 {
        let worst = suite.run(seed).comparison.metrics.remove(0);
        assert_eq!((&*worst.benchmark, worst.verdict), ("99", Verdict::Regression), "seed {seed}");
    }
}

#[test]
fn neither_favouring_suspects_nor_lucky_workers_raise_false_alarms() {
    let hurried = Suite { seconds: 5, noise: 0.08, lanes: 2, ..QUIET };
    let lucky = Suite { seconds: 30, noise: 0.01, luck: 0.05, startup: 20 * PAIR, ..hurried };
    for (suite, trials) in [(hurried, 300), (lucky, 100)] {
        let fails = |&seed: &u64| suite.run(seed).comparison.decision == Decision::Fail;
        let failures = (0..trials).filter(fails).count() as u64;
        assert!(failures <= trials / 100, "{failures} of {trials}");
    }
}
