//! Chooses the next job. Cases get equal time in rotation, so that drift hits them all alike, except
//! that those which lean towards a loss get more.

use std::time::Duration;

use iron_stats::sequential::FEWEST_TO_RULE_OUT;

use crate::case_state::CaseState;
use crate::event::Progress;
use crate::job::{Job, Task};
use crate::schedule::{Goal, Schedule};
use crate::side::Side;

/// A case whose job would have others wait, or might end their workers, lets them get this far ahead.
const LEAD_BEFORE_SWITCHING: f64 = 1.25;

/// A case joins another in its process unless it has had this many times as much time.
const LEAD_IN_BATCH: f64 = 4.0;

impl Schedule<'_> {
    /// A job that can begin now, given how much of the budget is `spent`. There is none where all
    /// must wait for those that are running. If none is running, that means that all is done.
    pub fn next(&mut self, spent: Duration, progress: &mut Progress<'_>) -> Option<Job> {
        self.account.spent = spent;
        if self.plan.is_stopped() || self.is_taken || self.running == self.account.budget.lanes {
            return None;
        }
        let job = self.choose()?;
        self.announce(&job, progress);
        self.last_group = self.cases[job.places[0].0].group;
        self.groups[self.last_group].begin(&job);
        job.places.iter().for_each(|&(at, _)| self.cases[at].begin(&job));
        (self.running, self.is_taken) = (self.running + 1, job.is_alone);
        Some(job)
    }

    /// The job that is most due, unless all must wait for those that are running.
    fn choose(&mut self) -> Option<Job> {
        self.close_unaffordable();
        let mut ready = Vec::from_iter((0..self.cases.len()).filter_map(|at| {
            let case = &self.cases[at];
            // Cases that share a process are all probed first, so that they can go on together.
            let group = &self.groups[case.group];
            let shares = group.batch_for(Task::Pair) > 1 && !self.account.is_half_spent();
            let is_ahead = case.size.is_some() && shares;
            self.is_ready(case).then(|| (self.lead(case), is_ahead, at))
        }));
        ready.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        for (_, _, at) in ready {
            let (case, group) = (&self.cases[at], &self.groups[self.cases[at].group]);
            if self.is_alone(case) && self.running > 0 {
                return None;
            }
            let (all, left) = (&self.cases[group.places.clone()], self.account.time_for(group));
            let has_room = group.busy.len() < group.room.unwrap_or(1).max(1);
            if let Some(cluster) = group.cluster_for(case, all, left).filter(|_| has_room) {
                return Some(self.job_for(at, cluster));
            }
        }
        None
    }

    fn close_unaffordable(&mut self) {
        // A comparison adds at least one pair, however long that takes.
        if self.record.len() == self.resumed_at {
            return;
        }
        for case in self.cases.iter_mut().filter(|case| case.is_open && case.in_flight == 0) {
            let group = &self.groups[case.group];
            let left = self.account.time_for(group);
            let is_affordable = !left.is_zero() && group.cost_of(case) <= left;
            case.is_open = is_affordable || self.account.owes(case, group);
            case.is_out_of_time = !case.is_open;
        }
        // A race ends with the last round that all could run.
        let last = self.cases.iter().filter(|case| case.is_out_of_time).map(CaseState::runs).min();
        if let Some(last) = last.filter(|_| matches!(self.goal, Goal::Race(_))) {
            self.cases.iter_mut().for_each(|case| case.is_open &= case.runs() < last.max(1));
        }
    }

    fn is_ready(&self, case: &CaseState) -> bool {
        // The next analysis may close the case, and then another pair would be in vain.
        let is_short_of_analysis = || {
            let may_close = |&pairs: &usize| pairs > case.runs() && pairs >= FEWEST_TO_RULE_OUT;
            let (group, begun) = (&self.groups[case.group], case.runs() + case.in_flight);
            let next = self.analyses_of(case).into_iter().find(may_close);
            case.runs() > 0
                && begun < next.unwrap_or(group.group.limits.most_runs)
                && case.cost() <= self.account.time_for(group)
        };
        case.is_open && (case.in_flight == 0 || is_short_of_analysis())
    }

    /// How much a case has had. The one that has had least goes next.
    fn lead(&self, case: &CaseState) -> f64 {
        let pairs = (case.runs() + case.in_flight) as f64;
        let is_switch = self.running > 0 && self.is_alone(case)
            || self.groups[case.group].group.has_workers && case.group != self.last_group;
        let each = case.cost().max(Duration::from_nanos(1)).as_secs_f64() / case.weight;
        match self.goal {
            _ if case.is_under_suspicion => -1.0,
            Goal::Snapshot => pairs,
            Goal::Race(_) => pairs + case.draw,
            _ if is_switch && pairs > 0.0 => (pairs + 1.0) * each * LEAD_BEFORE_SWITCHING,
            _ => pairs * each,
        }
    }

    /// A group's first job runs alone, since it may need all the memory.
    fn is_alone(&self, case: &CaseState) -> bool {
        let group = &self.groups[case.group];
        self.account.budget.lanes == 1 || group.room.is_none() || !group.may_overlap(case)
    }

    /// The job of this case, and of those that can share its process.
    fn job_for(&mut self, at: usize, cluster: usize) -> Job {
        let (case, group) = (&self.cases[at], &self.groups[self.cases[at].group]);
        let task = match case.size {
            None => Task::Probe,
            Some(_) if group.group.limits.warmup > 0 => Task::WarmUp,
            Some(_) => Task::Pair,
        };
        let places = self.batch_of(at, task);
        Job {
            task,
            cases: places.iter().map(|&at| self.cases[at].case.id.clone()).collect(),
            sides: case.case.sides,
            method: case.method,
            size: case.size.unwrap_or_default(),
            earlier_pairs: case.runs(),
            cluster,
            is_alone: self.is_alone(case),
            places: places.iter().map(|&at| (at, self.cases[at].restarts)).collect(),
            first: match task {
                Task::Pair => case.toss(&mut self.coin),
                _ => Side::BOTH[self.coin.usize(..2)],
            },
        }
    }

    /// This case and those that are like it and due, as far as the budget allows, in their order.
    fn batch_of(&self, at: usize, task: Task) -> Vec<usize> {
        let (case, group) = (&self.cases[at], &self.groups[self.cases[at].group]);
        let likeness = |it: &CaseState| {
            (it.case.sides, it.size, it.method, it.needs_machine, it.is_under_suspicion)
        };
        let most = if case.is_under_suspicion { 1 } else { group.batch_for(task) };
        let next_lead = self.lead(case) + case.cost().as_secs_f64() / case.weight;
        let is_due = |other: &CaseState| {
            // Where a start costs more than a pair, a case that is ahead may as well come along.
            self.lead(other) <= LEAD_IN_BATCH * next_lead || other.cost() < group.group.startup
        };
        // Half of what is left is kept back, since the cost of a job is only an estimate.
        let mut left = (self.account.time_for(group) / 2).saturating_sub(group.cost_of(case));
        let joins = |&place: &usize| {
            let other = &self.cases[place];
            let is_fit = place != at && likeness(other) == likeness(case) && self.is_ready(other);
            let after = left.checked_sub(group.cost_of(other)).filter(|_| is_fit && is_due(other));
            after.inspect(|&after| left = after).is_some()
        };
        let mut others = Vec::from_iter(group.places.clone().filter(|_| most > 1));
        others.sort_by(|&a, &b| self.lead(&self.cases[a]).total_cmp(&self.lead(&self.cases[b])));
        let mut places =
            Vec::from_iter(others.into_iter().filter(joins).take(most - 1).chain([at]));
        places.sort_unstable();
        places
    }
}
