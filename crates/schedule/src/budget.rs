//! Shares the time out among the open cases.

use std::time::Duration;

use crate::case::Limits;
use crate::case_state::CaseState;

/// No budget cuts a case to fewer runs than this.
pub(crate) const FEWEST_RUNS: usize = 3;

/// A case skips a round once it has used this many times as much time as the case that has used
/// least, so that slow cases cannot take the whole budget.
const LARGEST_LEAD: u32 = 2;

/// The time that there is, and how much of it has gone.
#[derive(Debug)]
pub(crate) struct Budget {
    pub whole: Option<Duration>,
    pub spent: Duration,
    /// The limits of each group, and the time of its pairs so far.
    pub groups: Vec<(Limits, Duration)>,
}

impl Budget {
    pub(crate) fn most_runs(&self, case: &CaseState) -> usize {
        self.groups[case.group].0.most_runs
    }

    pub(crate) fn is_half_spent(&self) -> bool {
        self.whole.is_some_and(|whole| self.spent >= whole / 2)
    }

    /// Whether these cases of one group can have another pair.
    pub(crate) fn allows(&self, cases: &[&CaseState]) -> bool {
        let cost: Duration = cases.iter().map(|case| case.cost()).sum();
        cases.iter().any(|case| case.runs() < FEWEST_RUNS) || cost <= self.time_for(cases[0])
    }

    /// The most pairs that a case could end with, if it had all the time that is left.
    pub(crate) fn reachable_pairs(&self, case: &CaseState) -> usize {
        let affordable = match case.cost() {
            Duration::ZERO => usize::MAX,
            cost => self.time_for(case).div_duration_f64(cost) as usize,
        };
        case.runs().saturating_add(affordable).min(self.most_runs(case))
    }

    /// The most runs that are left, and the most time, once every open case has been timed.
    pub(crate) fn remaining(&self, cases: &[CaseState]) -> (usize, Option<Duration>) {
        let (mut runs, mut planned, mut owed) = (0_usize, Some(Duration::ZERO), Duration::ZERO);
        for case in cases.iter().filter(|case| case.is_open) {
            let runs_until =
                |last: usize| last.min(self.most_runs(case)).saturating_sub(case.runs());
            let time_until = |last: usize| {
                case.cost().saturating_mul(runs_until(last).try_into().unwrap_or(u32::MAX))
            };
            runs = runs.saturating_add(runs_until(usize::MAX));
            planned = planned.filter(|_| case.runs() > 0);
            planned = planned.map(|time| time.saturating_add(time_until(usize::MAX)));
            owed += time_until(FEWEST_RUNS);
        }
        (runs, planned.map(|time| time.min(self.time_left().max(owed))))
    }

    fn time_left(&self) -> Duration {
        self.whole.map_or(Duration::MAX, |whole| whole.saturating_sub(self.spent))
    }

    fn time_for(&self, case: &CaseState) -> Duration {
        let (limits, spent) = self.groups[case.group];
        let own = limits.budget.map(|budget| budget.saturating_sub(spent));
        self.time_left().min(own.unwrap_or(Duration::MAX))
    }
}

/// Tells whether a case is due a pair in this round. Cases get equal time, not equal numbers of
/// pairs, so that a slow one cannot starve the rest.
pub(crate) fn fair_share(cases: &[CaseState]) -> impl Fn(&CaseState) -> bool + use<> {
    let next_totals = cases.iter().filter(|case| case.is_open).map(|case| case.spent + case.cost());
    let lead = next_totals.min().unwrap_or_default() * LARGEST_LEAD;
    move |case| case.runs() < FEWEST_RUNS || case.spent <= lead
}
