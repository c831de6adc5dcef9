//! What a schedule can tell of the time to come.

use std::time::Duration;

use iron_analysis::foresee;
use iron_envelope::{Pairing, median};
use iron_stats::sequential::FEWEST_TO_RULE_OUT;
use iron_verdict::Row;

use crate::case_state::CaseState;
use crate::event::{Decided, Event, Progress};
use crate::group_state::{FEWEST_CLUSTERS, GroupState};
use crate::job::Job;
use crate::schedule::{Goal, Schedule};

/// Some rows need more than the fewest pairs, so the budget that is advised is this much longer.
const MARGIN: f64 = 1.5;

/// What has been announced so far.
#[derive(Default)]
pub(crate) struct Announced {
    /// How many pairs every open case had at the last forecast.
    pairs: usize,
    needed: Duration,
}

impl Schedule<'_> {
    /// Says that a job has begun, and what has been learnt of the rest.
    pub(crate) fn announce(&mut self, job: &Job, progress: &mut Progress<'_>) {
        let needed = self.needed_budget().filter(|&needed| needed > 2 * self.announced.needed);
        if let Some(needed) = needed {
            self.announced.needed = needed;
            progress(Event::ShortBudget { needed });
        }
        let fewest = self.open().map(CaseState::runs).min().unwrap_or(0);
        let is_due = |pairs: &usize| (self.announced.pairs + 1..=fewest).contains(pairs);
        if [1, Pairing::FEWEST_TO_JUDGE].iter().any(is_due) {
            self.announced.pairs = fewest;
            self.forecast(fewest, progress);
        }
        let sum = |count: fn(&CaseState) -> usize| self.cases.iter().map(count).sum();
        let decided = Decided { rows: sum(|c| c.decided.rows), total: sum(|c| c.decided.total) };
        let runs_left = self.open().map(|case| self.runs_until(usize::MAX, case));
        let done = self.record.len() - self.resumed_at;
        progress(Event::Running {
            label: job.cases[0].label(),
            done,
            total: runs_left.fold(done, usize::saturating_add),
            left: (fewest > 0).then(|| self.most_time_left()),
            decided: (fewest > 0 && decided.total > 0).then_some(decided),
        });
    }

    /// The budget that would give every case the pairs that can clear it, where the present one
    /// cannot. Cases that have not run yet are taken to be as quick as any can be.
    pub(crate) fn needed_budget(&self) -> Option<Duration> {
        let is_comparison = matches!(self.goal, Goal::Comparison(_)) && self.plan.runs.is_none();
        let limit = self.account.budget.limit.filter(|_| is_comparison)?;
        let is_wanting = |case: &&CaseState| case.is_open || case.is_out_of_time;
        let of_group = |group: &GroupState| {
            let cases = self.cases[group.places.clone()].iter().filter(is_wanting);
            let lanes = cases.clone().map(|case| self.account.lanes_for(case, group)).max()?;
            let clusters = FEWEST_CLUSTERS.saturating_sub(group.clusters) as u32;
            let pairs: Duration = cases.map(|c| self.time_until(FEWEST_TO_RULE_OUT, c)).sum();
            (!pairs.is_zero()).then(|| pairs + group.cost_of_cluster() * clusters / lanes as u32)
        };
        let rest: Duration = self.groups.iter().filter_map(of_group).sum();
        let least = self.account.spent + rest;
        (least > limit && !rest.is_zero()).then(|| least.mul_f64(MARGIN))
    }

    fn forecast(&self, done: usize, progress: &mut Progress<'_>) {
        let Goal::Comparison(options) = self.goal else { return };
        let most = self.open().map(|case| self.most_runs(case)).max().unwrap_or(done);
        let (left, tests) = (self.most_time_left(), self.tests());
        let round = self.open().map(|case| self.time_until(case.runs() + 1, case)).sum();
        let affordable = left.div_duration_f64(round).round();
        let pairs =
            if affordable.is_finite() { most.min(done + affordable as usize) } else { most };
        let rows = self.cases.iter().flat_map(|case| self.tested_rows(&self.results_of(case)));
        let sizes =
            Vec::from_iter(rows.filter_map(|row: Row| foresee(&row, options, pairs, tests)));
        progress(Event::Forecast { pairs, left, detectable: median(&sizes) });
    }

    fn most_time_left(&self) -> Duration {
        let until = |last| {
            let times = self.open().map(|case| self.time_until(last, case));
            times.fold(Duration::ZERO, Duration::saturating_add)
        };
        let owed = if self.account.budget.is_firm { 0 } else { Pairing::FEWEST_TO_JUDGE };
        until(usize::MAX).min(self.account.time_left().max(until(owed)))
    }

    fn open(&self) -> impl Iterator<Item = &CaseState> {
        self.cases.iter().filter(|case| case.is_open)
    }

    fn runs_until(&self, last: usize, case: &CaseState) -> usize {
        last.min(self.most_runs(case)).saturating_sub(case.runs())
    }

    /// How much of the budget it takes to bring a case to this many pairs.
    fn time_until(&self, last: usize, case: &CaseState) -> Duration {
        let runs = self.runs_until(last, case).try_into().unwrap_or(u32::MAX);
        let lanes = self.account.lanes_for(case, &self.groups[case.group]);
        case.cost().saturating_mul(runs) / lanes as u32
    }
}
