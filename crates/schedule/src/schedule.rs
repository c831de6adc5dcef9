//! Takes the cases in rotation, so that drift hits them all alike.

use std::collections::VecDeque;
use std::time::Duration;

use iron_analysis::foresee;
use iron_envelope::{
    Benchmark, Caveat, CaveatKind, Envelope, Kind, Method, Metric, Mode, Pairing, Values, median,
};
use iron_stats::sequential;
use iron_verdict::{Options, Row};

use crate::budget::{Budget, FEWEST_RUNS, fair_share};
use crate::case::Group;
use crate::case_state::CaseState;
use crate::event::{Decided, Event, Progress};
use crate::interim::{analyse, tested_rows};
use crate::job::{Job, JobResult, Task};
use crate::method::Obstacle;
use crate::pair::Pair;
use crate::plan::Plan;
use crate::side::{BySide, Side};

const INTERRUPTED: &str = "it was interrupted, so there are fewer runs than planned";
const OUT_OF_TIME: &str = "the time budget ran out before the runs did; raise it with --budget";

/// What the runs are for.
#[derive(Debug, Clone, Copy)]
pub enum Goal<'a> {
    /// Each case gets as many runs as planned.
    Snapshot,
    /// Each case gets pairs until its rows are decided under these options.
    Comparison(&'a Options),
}

/// Names each job with [`Self::next`], and takes its result with [`Self::record`].
pub struct Schedule<'a> {
    plan: &'a Plan,
    goal: Goal<'a>,
    groups: Vec<Group>,
    cases: Vec<CaseState>,
    budget: Budget,
    coin: fastrand::Rng,
    /// Every pair so far. Nothing in it is ever changed or removed.
    record: Vec<Pair>,
    /// How many of those are from before a resumption.
    resumed_at: usize,
    /// What the pairings of all results share.
    pairing: Pairing,
    round: Round,
    is_out_of_time: bool,
}

#[derive(Default)]
struct Round {
    number: usize,
    /// What is still to do in it.
    steps: VecDeque<Step>,
    /// The cases that have had their pair.
    ran: Vec<usize>,
    /// How many runs there will be at most, and how long the rest will take, as of its start.
    outlook: (usize, Option<Duration>),
    decided: Option<Decided>,
}

enum Step {
    /// These cases of one group are due a pair. Those that are alike share a process.
    Run(Vec<usize>),
    /// A process that ran several cases failed, and each has since run alone. Unless one of them
    /// failed again, this failure stands.
    Blame(Vec<usize>, Pair),
}

impl<'a> Schedule<'a> {
    /// `budget` is the time for the whole suite.
    pub fn new(
        mut groups: Vec<Group>,
        goal: Goal<'a>,
        plan: &'a Plan,
        budget: Option<Duration>,
    ) -> Self {
        let mut coin = plan.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
        let mut cases = Vec::new();
        for (at, group) in groups.iter_mut().enumerate() {
            for case in std::mem::take(&mut group.cases) {
                let is_paired = case.sides.baseline && case.sides.candidate;
                let method = if is_paired { group.quietest } else { Method::default() };
                cases.push(CaseState::new(case, at, method, &mut coin));
            }
        }
        let mut pairing = Pairing::default();
        pairing.id = format!("{:016x}", coin.u64(..));
        pairing.across_settings =
            matches!(goal, Goal::Comparison(options) if options.across_settings);
        let limits = groups.iter().map(|group| (group.limits, Duration::ZERO)).collect();
        let budget = Budget { whole: budget, spent: Duration::ZERO, groups: limits };
        let (record, resumed_at, round, is_out_of_time) = Default::default();
        Self {
            plan,
            goal,
            groups,
            cases,
            budget,
            coin,
            record,
            resumed_at,
            pairing,
            round,
            is_out_of_time,
        }
    }

    /// Makes this a comparison of one case that can be resumed, which keeps some of the allowance
    /// for false alarms back. It goes on from the `earlier` pairs, which count towards the plan's
    /// numbers of runs, and keeps the `id` of their comparison.
    pub fn resume(&mut self, id: Option<String>, earlier: Vec<Pair>) {
        let [case] = &mut self.cases[..] else { return };
        let wanted = case.method;
        for mut pair in earlier {
            pair.values.iter_mut().flatten().for_each(|own| own.case = Some(case.case.id.clone()));
            case.change_method(pair.method, &self.record);
            self.record.push(Pair { case: case.case.id.clone(), ..pair });
            case.count_last(&self.record, self.budget.most_runs(case));
        }
        case.method = wanted;
        // Pairs that were too few for a verdict could raise no false alarm, so they are continued.
        let last = self.record.last().map_or(1, |pair| pair.resumption);
        let has_judged = case.runs() >= Pairing::FEWEST_TO_JUDGE;
        self.pairing.sitting = last.saturating_add(has_judged.into());
        self.pairing.id = id.unwrap_or(self.pairing.id.clone());
        self.resumed_at = self.record.len();
    }

    /// Every pair so far.
    pub fn pairs(&self) -> &[Pair] {
        &self.record
    }

    /// The next job, given how much of the budget is `spent`. There is none once all is done.
    pub fn next(&mut self, spent: Duration, progress: &mut Progress<'_>) -> Option<Job> {
        self.budget.spent = spent;
        while !self.plan.is_stopped() {
            match self.round.steps.pop_front() {
                Some(Step::Run(places)) if self.is_affordable(&places) => {
                    let job = self.job_for(places);
                    let ((total, left), decided) = (self.round.outlook, self.round.decided);
                    let (label, done) = (job.cases[0].label(), self.record.len() - self.resumed_at);
                    progress(Event::Running { label, done, total, left, decided });
                    return Some(job);
                }
                Some(Step::Run(places)) => {
                    places.iter().for_each(|&at| self.cases[at].is_open = false);
                    self.is_out_of_time = true;
                }
                Some(Step::Blame(places, pair)) => {
                    if places.iter().all(|&at| self.cases[at].failed.is_empty()) {
                        let own = places.iter().find(|&&at| self.cases[at].case.id == pair.case);
                        self.append(*own.unwrap_or(&places[0]), pair, progress);
                    }
                }
                None => {
                    self.end_round(progress);
                    if !self.begin_round() {
                        break;
                    }
                }
            }
        }
        None
    }

    /// Takes the result of the job that [`Self::next`] last named.
    pub fn record(&mut self, job: &Job, mut result: JobResult, progress: &mut Progress<'_>) {
        if self.plan.is_stopped() {
            return;
        }
        let group = self.cases[job.places[0]].group;
        let has_failed = result.values.iter().flatten().any(|r| r.failure().is_some());
        let is_keyed = result.values.iter().flatten().all(|result| result.case.is_some());
        if job.places.len() > 1 && (has_failed || !is_keyed) {
            if !has_failed {
                self.groups[group].batch = 1;
            }
            return self.run_singly(job, result);
        }
        let mut repeated = Vec::new();
        for (number, &at) in job.places.iter().enumerate() {
            let finding = result.findings.get(number).copied().unwrap_or_default();
            let is_clash = has_failed && job.method.mode == Mode::Together;
            let obstacle = is_clash.then_some(Obstacle::Clash).or(finding.obstacle);
            let (case, has_cpu_clock) = (&mut self.cases[at], self.groups[group].has_cpu_clock);
            case.size = case.size.or(Some(finding.size));
            case.obstacles.extend(obstacle);
            if obstacle.is_some_and(Obstacle::resizes) {
                case.resize(finding.size);
            }
            let left = obstacle.map(|obstacle| obstacle.method_left(job.method, has_cpu_clock));
            case.change_method(left.unwrap_or(job.method), &self.record);
            // A failure counts even in a warm-up.
            if obstacle.is_some() || job.task != Task::Pair && !has_failed {
                repeated.push(at);
                continue;
            }
            let id = case.case.id.clone();
            let is_own = |result: &mut Benchmark| result.case.as_ref().is_none_or(|c| *c == id);
            let values =
                BySide::from_fn(|side| result.values[side].extract_if(.., is_own).collect());
            let pair = self.pair_of(job, &result, values);
            self.append(at, Pair { case: id, ..pair }, progress);
        }
        if !repeated.is_empty() {
            self.round.steps.push_front(Step::Run(repeated));
        }
    }

    /// Each side's results, as they stand if nothing more is measured.
    pub fn results(&self) -> BySide<Envelope> {
        let mut folded = Vec::from_iter(self.cases.iter().map(|case| self.results_of(case)));
        // A case whose method changed may have more rows to test than it had at first.
        let tests =
            self.count_tests(folded.iter().flat_map(|sides| self.tested_rows(sides)).count());
        self.cases.iter().zip(&mut folded).for_each(|(case, sides)| case.review(sides));
        let is_cut_short = self.plan.is_stopped() || self.cases.iter().any(|case| case.is_open);
        let cause =
            is_cut_short.then_some(INTERRUPTED).or(self.is_out_of_time.then_some(OUT_OF_TIME));
        BySide::from_fn(|side| {
            let results = folded.iter_mut().flat_map(|sides| sides[side].results.drain(..));
            let mut envelope = Envelope::new(results.collect());
            for result in &mut envelope.results {
                result.pairing.take_if(|_| matches!(self.goal, Goal::Snapshot));
                result.pairing.iter_mut().for_each(|pairing| pairing.rows = tests);
            }
            envelope.shard = self.plan.shard;
            envelope.partial =
                is_cut_short || self.plan.counts_only || !self.plan.filter.is_empty();
            envelope.caveats.extend(cause.map(|cause| Caveat::new(CaveatKind::Incomplete, cause)));
            envelope
        })
    }

    /// Queues the cases that are due, and tells whether there are any.
    fn begin_round(&mut self) -> bool {
        let has_share = fair_share(&self.cases);
        let is_due =
            |&at: &usize| matches!(self.goal, Goal::Snapshot) || has_share(&self.cases[at]);
        let open = Vec::from_iter((0..self.cases.len()).filter(|&at| self.cases[at].is_open));
        let groups = open.chunk_by(|&one, &next| self.cases[one].group == self.cases[next].group);
        let batches = groups.flat_map(|all| {
            let group = &self.groups[self.cases[all[0]].group];
            all.chunks(if group.is_in_step { all.len() } else { group.batch })
        });
        let due = batches.filter(|batch| batch.iter().any(is_due));
        let steps: VecDeque<Step> = due.map(|batch| Step::Run(batch.to_vec())).collect();

        let (runs_left, left) = self.budget.remaining(&self.cases);
        let sum = |count: fn(&CaseState) -> usize| self.cases.iter().map(count).sum();
        let decided = Decided { rows: sum(|c| c.decided.rows), total: sum(|c| c.decided.total) };
        self.round = Round {
            number: self.round.number + 1,
            steps,
            ran: Vec::new(),
            outlook: (runs_left.saturating_add(self.record.len() - self.resumed_at), left),
            decided: (decided.total > 0).then_some(decided),
        };
        !self.round.steps.is_empty()
    }

    /// A resumed comparison adds at least one pair, however long that takes.
    fn is_affordable(&self, places: &[usize]) -> bool {
        self.record.len() == self.resumed_at
            || self.budget.allows(&Vec::from_iter(places.iter().map(|&at| &self.cases[at])))
    }

    /// The job of the first of these cases and of those that are like it. The others wait.
    fn job_for(&mut self, places: Vec<usize>) -> Job {
        let likeness = |at: usize| {
            let case = &self.cases[at];
            (case.case.sides, case.size, case.method, case.runs())
        };
        let (own, group) = (likeness(places[0]), self.cases[places[0]].group);
        let (mut places, mut rest): (Vec<_>, Vec<_>) =
            places.iter().partition(|&&at| likeness(at) == own);
        rest.extend(places.drain(self.groups[group].batch.min(places.len())..));
        if !rest.is_empty() {
            self.round.steps.push_front(Step::Run(rest));
        }
        let (case, warmups) = (&self.cases[places[0]], &mut self.groups[group].limits.warmup);
        let task = match case.size {
            None => Task::Probe,
            Some(_) if *warmups > 0 => Task::WarmUp,
            Some(_) => Task::Pair,
        };
        *warmups -= usize::from(task == Task::WarmUp);
        Job {
            task,
            cases: places.iter().map(|&at| self.cases[at].case.id.clone()).collect(),
            sides: case.case.sides,
            first: if task == Task::Pair {
                case.toss(&mut self.coin)
            } else {
                Side::BOTH[self.coin.usize(..2)]
            },
            method: case.method,
            size: case.size.unwrap_or_default(),
            earlier_pairs: case.runs(),
            places,
        }
    }

    /// Has each case of a job run alone, since its results cannot be told apart.
    fn run_singly(&mut self, job: &Job, mut result: JobResult) {
        let failed = |side| result.values[side].drain(..).find(|r| r.failure().is_some());
        let values = BySide::from_fn(failed);
        // Where the sides ran together, that may be all that went wrong.
        if let Some(first) =
            values.iter().flatten().next().filter(|_| job.method.mode == Mode::Turns)
        {
            let case = first.case.clone().unwrap_or(job.cases[0].clone());
            let values = BySide::from_fn(|side| Vec::from_iter(values[side].clone()));
            let pair = Pair { case, ..self.pair_of(job, &result, values) };
            self.round.steps.push_front(Step::Blame(job.places.clone(), pair));
        }
        for &at in job.places.iter().rev() {
            self.round.steps.push_front(Step::Run(vec![at]));
        }
    }

    fn pair_of(&self, job: &Job, result: &JobResult, mut values: BySide<Vec<Benchmark>>) -> Pair {
        for metric in values.iter_mut().flatten().flat_map(|result| &mut result.metrics) {
            metric.info |= self.plan.counts_only && metric.kind != Kind::Count;
            if matches!(self.goal, Goal::Comparison(_)) {
                as_one_run(metric);
            }
        }
        let mut method = job.method;
        (method.layout, method.layouts) = result.layouts;
        let (case, elapsed) = (job.cases[0].clone(), result.elapsed / job.cases.len() as u32);
        Pair { case, first: job.first, method, elapsed, resumption: self.pairing.sitting, values }
    }

    fn append(&mut self, at: usize, pair: Pair, progress: &mut Progress<'_>) {
        let case = &mut self.cases[at];
        for side in Side::BOTH {
            for result in pair.values[side].iter().filter(|result| result.failure().is_some()) {
                if case.failed.insert((side, result.label())) {
                    progress(Event::Failed(side, result));
                }
            }
        }
        self.budget.groups[case.group].1 += pair.elapsed;
        let left = &mut self.round.outlook.1;
        *left = left.map(|left| left.saturating_sub(case.cost()));
        self.record.push(pair);
        case.count_last(&self.record, self.budget.most_runs(case));
        self.round.ran.push(at);
    }

    /// Makes the interim analyses that are due. There is one after a case's first pair, which
    /// decides counts, checks and failures, and then one at each planned number of pairs.
    fn end_round(&mut self, progress: &mut Progress<'_>) {
        let (Goal::Comparison(options), number @ 1..) = (self.goal, self.round.number) else {
            return;
        };
        if number == 1 {
            self.pairing.rows = self.count_tests(self.all_tested_rows().count());
        }
        let (mut rows, mut pairs) = (Vec::new(), 0);
        for at in std::mem::take(&mut self.round.ran) {
            let case = &self.cases[at];
            let is_due = case.runs() == 1 || self.analyses_of(case).contains(&case.runs());
            if is_due && case.is_open && self.plan.runs.is_none() {
                let (sides, tests) = (self.results_of(case), self.pairing.rows);
                pairs = pairs.max(case.runs());
                rows.extend(analyse(&mut self.cases[at], &sides, &self.budget, tests, options));
            }
        }
        if pairs > 1 {
            progress(Event::InterimAnalysis { pairs, rows: &rows });
        }
        if number == 1 || number == FEWEST_RUNS {
            self.forecast(options, progress);
        }
    }

    fn forecast(&self, options: &Options, progress: &mut Progress<'_>) {
        let open = || self.cases.iter().filter(|case| case.is_open);
        let most = open().map(|case| self.budget.most_runs(case)).max();
        let (Some(most), (_, Some(left))) = (most, self.budget.remaining(&self.cases)) else {
            return;
        };
        let affordable = left.div_duration_f64(open().map(CaseState::cost).sum()).round();
        let done = self.round.number + self.resumed_at;
        let pairs =
            if affordable.is_finite() { most.min(done + affordable as usize) } else { most };
        let size = |row: Row| foresee(&row, options, pairs, self.pairing.rows);
        let sizes: Vec<f64> = self.all_tested_rows().filter_map(size).collect();
        progress(Event::Forecast { pairs, left, detectable: median(&sizes) });
    }

    /// The numbers of pairs at which a case gets an interim analysis.
    fn analyses_of(&self, case: &CaseState) -> Vec<usize> {
        let most = self.budget.most_runs(case);
        let mut analyses =
            if self.plan.runs.is_some() { vec![most] } else { sequential::analyses(most) };
        let earlier = case.pairs.partition_point(|&at| at < self.resumed_at);
        analyses.retain(|&pairs| pairs > earlier);
        analyses
    }

    fn results_of(&self, case: &CaseState) -> BySide<Envelope> {
        let mut pairing = self.pairing.clone();
        pairing.looks = self.analyses_of(case);
        // A resumption that adds no pair uses none of the allowance for false alarms.
        pairing.sitting = self.record.last().map_or(pairing.sitting, |pair| pair.resumption);
        case.results(&self.record, pairing)
    }

    fn tested_rows(&self, sides: &BySide<Envelope>) -> Vec<Row> {
        let Goal::Comparison(options) = self.goal else { return Vec::new() };
        tested_rows(sides, options)
    }

    fn all_tested_rows(&self) -> impl Iterator<Item = Row> {
        self.cases.iter().flat_map(|case| self.tested_rows(&self.results_of(case)))
    }

    /// The number of tests for the Bonferroni correction. Each shard takes an equal part of the
    /// allowance for false alarms, so the bound holds for the whole suite.
    fn count_tests(&self, rows: usize) -> usize {
        let shards = self.plan.shard.map_or(1, |shard| shard.count as usize);
        self.pairing.rows.max(rows.max(1) * shards)
    }
}

/// Joins the runs of a harness that started several processes, since a pair has one run a side.
fn as_one_run(metric: &mut Metric) {
    let is_several = match &metric.values {
        Values::Runs(runs) => runs.len() > 1,
        Values::Summary(_) => true,
        _ => false,
    };
    if is_several {
        let samples = if metric.has_failed() { Vec::new() } else { metric.run_values() };
        metric.values = Values::Runs(vec![samples]);
    }
}
