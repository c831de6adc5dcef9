//! Tells whoever is waiting how far a schedule has got.

use iron_analysis::foresee;
use iron_envelope::{Pairing, median};
use iron_verdict::Row;

use crate::case_state::CaseState;
use crate::event::{Decided, Event, Progress};
use crate::job::Job;
use crate::schedule::{Goal, Schedule};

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
}
