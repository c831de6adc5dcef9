//! What a schedule can tell of the time to come.

use std::time::Duration;

use iron_envelope::Pairing;
use iron_stats::sequential::FEWEST_TO_RULE_OUT;

use crate::case_state::CaseState;
use crate::group_state::{FEWEST_CLUSTERS, GroupState};
use crate::schedule::{Goal, Schedule};

/// Some rows need more than the fewest pairs, so the budget that is advised is this much longer.
const MARGIN: f64 = 1.5;

impl Schedule<'_> {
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

    pub(crate) fn most_time_left(&self) -> Duration {
        let until = |last| {
            let times = self.open().map(|case| self.time_until(last, case));
            times.fold(Duration::ZERO, Duration::saturating_add)
        };
        let owed = if self.account.budget.is_firm { 0 } else { Pairing::FEWEST_TO_JUDGE };
        until(usize::MAX).min(self.account.time_left().max(until(owed)))
    }

    pub(crate) fn open(&self) -> impl Iterator<Item = &CaseState> {
        self.cases.iter().filter(|case| case.is_open)
    }

    pub(crate) fn runs_until(&self, last: usize, case: &CaseState) -> usize {
        last.min(self.most_runs(case)).saturating_sub(case.runs())
    }

    /// How much of the budget it takes to bring a case to this many pairs.
    pub(crate) fn time_until(&self, last: usize, case: &CaseState) -> Duration {
        let runs = self.runs_until(last, case).try_into().unwrap_or(u32::MAX);
        let lanes = self.account.lanes_for(case, &self.groups[case.group]);
        case.cost().saturating_mul(runs) / lanes as u32
    }
}
