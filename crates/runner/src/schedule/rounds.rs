//! Takes the benchmarks in rotation, so that drift hits them all alike.

use std::time::{Duration, Instant};

use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope, Kind, Metric, Values};

use super::{Event, Job, Ledger, Measure, Plan, Progress, Side, Task};

/// No budget cuts a benchmark to fewer runs than this.
pub(super) const FEWEST_RUNS: usize = 3;

/// This many first pairs are never all in one order, which would keep even a huge loss from being
/// settled by then. That makes each other sequence of tosses likelier by only 1 in 511.
const OPENING: usize = 10;

pub(crate) struct Rounds<'a> {
    measure: &'a mut dyn Measure,
    pub(super) plan: &'a Plan,
    sides: &'a [Side],
    budget: Option<Duration>,
    began: Instant,
    pub(super) coin: fastrand::Rng,
    pub(super) ledgers: Vec<Ledger>,
    /// For each job, the state of each part.
    pub(super) states: Vec<Vec<State>>,
    /// How many runs, or pairs, have ended.
    done: usize,
    is_out_of_time: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct State {
    pub runs: usize,
    pub is_open: bool,
    /// All its runs together, warm-up aside.
    spent: Duration,
    /// The first tosses of its coin, one a bit.
    opening: u16,
}

impl State {
    fn cost(self) -> Duration {
        self.spent.checked_div(self.runs as u32).unwrap_or_default()
    }
}

impl<'a> Rounds<'a> {
    pub(crate) fn new(
        measure: &'a mut dyn Measure,
        jobs: Vec<Job>,
        sides: &'a [Side],
        plan: &'a Plan,
        budget: Option<Duration>,
    ) -> Self {
        let mut coin = plan.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
        let mut fresh = || {
            let opening = coin.u16(1..(1 << OPENING) - 1);
            State { runs: 0, is_open: true, spent: Duration::ZERO, opening }
        };
        let states = jobs.iter().map(|job| job.parts.iter().map(|_| fresh()).collect()).collect();
        Self {
            began: measure.now(),
            measure,
            plan,
            sides,
            budget,
            coin,
            states,
            ledgers: jobs.into_iter().map(Ledger::new).collect(),
            done: 0,
            is_out_of_time: false,
        }
    }

    /// Runs everything as often as planned.
    pub(crate) fn capture(mut self, progress: &mut Progress<'_>) -> (Vec<Ledger>, Envelope) {
        while !self.round(progress).is_empty() {}
        self.finish()
    }

    /// Runs each open part once, and gives the jobs and parts that ran.
    pub(super) fn round(&mut self, progress: &mut Progress<'_>) -> Vec<(usize, Vec<usize>)> {
        let (runs_left, mut time_left) = self.remaining();
        let total = self.done + runs_left;
        let mut ran = Vec::new();
        for (job, parts) in self.batches() {
            let cost: Duration = parts.iter().map(|&part| self.states[job][part].cost()).sum();
            if self.is_past_budget(job, &parts, cost) {
                parts.iter().for_each(|&part| self.states[job][part].is_open = false);
                self.is_out_of_time = true;
                continue;
            }
            let Job { label, parts: all, .. } = &self.ledgers[job].job;
            let label = all[parts[0]].name.as_deref().unwrap_or(label);
            progress(Event::Running { label, done: self.done, total, left: time_left });
            if self.run_batch(job, &parts, progress).is_none() {
                return Vec::new();
            }
            time_left = time_left.map(|left| left.saturating_sub(cost));
            self.done += parts.len();
            ran.push((job, parts));
        }
        // With the suspects out of time, the others may still be owed their fewest runs.
        if ran.is_empty() && self.open().next().is_some() { self.round(progress) } else { ran }
    }

    pub(super) fn open(&self) -> impl Iterator<Item = (&Job, usize, State)> {
        self.ledgers.iter().zip(&self.states).flat_map(|(ledger, states)| {
            let open = states.iter().enumerate().filter(|(_, state)| state.is_open);
            open.map(|(part, &state)| (&ledger.job, part, state))
        })
    }

    /// The most runs that are left, and the most time, once every part has been timed.
    pub(super) fn remaining(&self) -> (usize, Option<Duration>) {
        let (mut runs, mut planned, mut owed) = (0_usize, Some(Duration::ZERO), Duration::ZERO);
        for (job, _, state) in self.open() {
            let time_for = |most: usize| {
                let runs = most.min(job.most_runs).saturating_sub(state.runs);
                state.cost().saturating_mul(runs.try_into().unwrap_or(u32::MAX))
            };
            runs = runs.saturating_add(job.most_runs - state.runs);
            planned =
                planned.filter(|_| state.runs > 0).map(|t| t.saturating_add(time_for(usize::MAX)));
            owed += time_for(FEWEST_RUNS);
        }
        let allowed = self.budget.map_or(Duration::MAX, |all| all.saturating_sub(self.elapsed()));
        (runs, planned.map(|time| time.min(allowed.max(owed))))
    }

    /// How long one more round of the open parts takes.
    pub(super) fn round_cost(&self) -> Duration {
        self.open().map(|(.., state)| state.cost()).sum()
    }

    fn elapsed(&self) -> Duration {
        self.measure.now() - self.began
    }

    /// The open parts, as many to a process as each job wants. After the first round, suspects
    /// have the first half of the budget to themselves.
    fn batches(&self) -> Vec<(usize, Vec<usize>)> {
        let only_suspects = self.done > 0
            && self.budget.is_some_and(|budget| self.elapsed() < budget / 2)
            && self.open().any(|(job, part, _)| job.parts[part].is_suspect);
        let mut batches = Vec::new();
        for wants_suspects in [true, false].into_iter().take(if only_suspects { 1 } else { 2 }) {
            for (at, (Ledger { job, .. }, states)) in
                self.ledgers.iter().zip(&self.states).enumerate()
            {
                let is_due = |&part: &usize| {
                    states[part].is_open && job.parts[part].is_suspect == wants_suspects
                };
                let parts: Vec<usize> = (0..states.len()).filter(is_due).collect();
                batches.extend(parts.chunks(job.batch).map(|parts| (at, parts.to_vec())));
            }
        }
        batches
    }

    fn is_past_budget(&self, job: usize, parts: &[usize], cost: Duration) -> bool {
        let states = &self.states[job];
        let own = || states.iter().map(|state| state.spent).sum::<Duration>();
        parts.iter().all(|&part| states[part].runs >= FEWEST_RUNS)
            && (self.budget.is_some_and(|budget| self.elapsed() + cost > budget)
                || self.ledgers[job].job.budget.is_some_and(|budget| own() + cost > budget))
    }

    /// None if it was told to stop.
    fn run_batch(
        &mut self,
        job: usize,
        parts: &[usize],
        progress: &mut Progress<'_>,
    ) -> Option<()> {
        let is_first = self.states[job].iter().all(|state| state.runs == 0);
        let mut warmups = if is_first { self.ledgers[job].job.warmup } else { 0 };
        let (first, runs, spent) = loop {
            let began = self.measure.now();
            let (first, runs) = self.run_sides(job, parts, warmups > 0)?;
            // A failure counts even in a warm-up.
            if warmups == 0 || runs.iter().flatten().any(|result| result.failure().is_some()) {
                break (first, runs, self.measure.now() - began);
            }
            warmups -= 1;
        };
        let ledger = &mut self.ledgers[job];
        for (side, run) in Side::BOTH.into_iter().zip(runs).filter(|(_, run)| !run.is_empty()) {
            for at in ledger.record(side as usize, run, parts, first) {
                progress(Event::Failed(side, &ledger.sides[side as usize].results[at]));
            }
        }
        for &part in parts {
            let state = &mut self.states[job][part];
            state.runs += 1;
            state.spent += spent / parts.len() as u32;
            state.is_open = state.runs < ledger.job.most_runs && ledger.is_worth_repeating(part);
        }
        Some(())
    }

    /// One run of each side, in the order of a coin, and the letter of the side that went first.
    fn run_sides(
        &mut self,
        job: usize,
        parts: &[usize],
        is_warmup: bool,
    ) -> Option<(char, [Vec<Benchmark>; 2])> {
        let State { runs, opening, .. } = self.states[job][parts[0]];
        let is_swapped =
            if runs < OPENING && !is_warmup { opening >> runs & 1 == 1 } else { self.coin.bool() };
        let job = &self.ledgers[job].job;
        let order = if is_swapped { [Side::Candidate, Side::Baseline] } else { Side::BOTH };
        let mut runs = [Vec::new(), Vec::new()];
        for side in order.into_iter().filter(|side| self.sides.contains(side)) {
            let own = || parts.iter().map(|&at| &job.parts[at]).filter(|p| p.sides[side as usize]);
            let parts = own().filter_map(|part| part.name.as_deref()).collect();
            if own().next().is_some() && !self.plan.is_stopped() {
                let task = Task { is_warmup, workload: job.workload, parts };
                runs[side as usize] = self.measure.measure(side, &task);
            }
        }
        for metric in runs.iter_mut().flatten().flat_map(|result| &mut result.metrics) {
            metric.info |= self.plan.counts_only && metric.kind != Kind::Count;
            if self.sides.len() > 1 {
                as_one_run(metric);
            }
        }
        (!self.plan.is_stopped()).then_some((if is_swapped { 'B' } else { 'A' }, runs))
    }

    /// The ledgers, and what holds for the whole measurement.
    pub(super) fn finish(mut self) -> (Vec<Ledger>, Envelope) {
        for (ledger, states) in self.ledgers.iter_mut().zip(&self.states) {
            ledger.review(|part| states[part].runs);
        }
        let mut header = Envelope::new(Vec::new());
        header.shard = self.plan.shard;
        let is_stopped = self.plan.is_stopped();
        header.partial = is_stopped || self.plan.counts_only || !self.plan.filter.is_empty();
        let cause = match self.is_out_of_time {
            _ if is_stopped => Some("it was interrupted, so there are fewer runs than planned"),
            true => Some("the time budget ran out before the runs did; raise it with --budget"),
            false => None,
        };
        header.caveats.extend(cause.map(|cause| Caveat::new(CaveatKind::Incomplete, cause)));
        (self.ledgers, header)
    }
}

/// A harness that starts several processes still takes only one place in a pair.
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
