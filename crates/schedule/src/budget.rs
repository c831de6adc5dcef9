//! The time that there is, and what it allows.

use std::time::Duration;

use iron_envelope::Pairing;

use crate::case_state::CaseState;
use crate::group_state::GroupState;

/// The time and the cores that a whole suite may take.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub limit: Option<Duration>,
    /// The limit holds even for a case that has too few runs for any verdict.
    pub is_firm: bool,
    /// How many jobs may run at once.
    pub lanes: usize,
}

/// A budget, and how much of it has gone.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Account {
    pub budget: Budget,
    pub spent: Duration,
}

impl Account {
    pub(crate) fn is_half_spent(&self) -> bool {
        self.budget.limit.is_some_and(|limit| self.spent >= limit / 2)
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.budget.limit.map_or(Duration::MAX, |limit| limit.saturating_sub(self.spent))
    }

    /// The time that is left to the cases of a group.
    pub(crate) fn time_for(&self, group: &GroupState) -> Duration {
        let own = group.group.limits.budget.map(|budget| budget.saturating_sub(group.spent));
        self.time_left().min(own.unwrap_or(Duration::MAX))
    }

    /// Whether a case is owed another run, whatever the time.
    pub(crate) fn owes(&self, case: &CaseState, group: &GroupState) -> bool {
        let is_early = case.runs() + case.in_flight < Pairing::FEWEST_TO_JUDGE;
        // A group's own budget only shares out the suite's.
        let fits = || group.cost_of(case) < self.time_left();
        case.is_under_suspicion || is_early && (!self.budget.is_firm || fits())
    }

    /// How many pairs of this case can run at once.
    pub(crate) fn lanes_for(&self, case: &CaseState, group: &GroupState) -> usize {
        let room = group.room.unwrap_or(usize::MAX);
        if group.may_overlap(case) { self.budget.lanes.min(room) } else { 1 }
    }

    /// The most pairs that a case could end with, if it had all the time that is left.
    pub(crate) fn reachable_pairs(&self, case: &CaseState, group: &GroupState) -> usize {
        let affordable = match case.cost() {
            Duration::ZERO => usize::MAX,
            cost => self.time_for(group).div_duration_f64(cost) as usize,
        };
        let affordable = affordable.saturating_mul(self.lanes_for(case, group));
        case.runs().saturating_add(affordable).min(group.group.limits.most_runs)
    }
}
