//! A live comparison for a caller who measures one side at a time.

use std::time::Instant;

use iron_envelope::{Benchmark, CaseId};
use iron_verdict::Options;

use crate::case::{Case, Group, Limits};
use crate::event::Progress;
use crate::job::{JobResult, Task};
use crate::live::Live;
use crate::plan::Plan;
use crate::schedule::{Goal, Schedule};
use crate::side::Side;

/// Runs both sides in pairs, in random order, until every row is decided or the plan is spent.
///
/// `measure` makes one independent run of a side. A run that goes wrong gives a failed result.
pub fn live(
    measure: &mut dyn FnMut(Side) -> Vec<Benchmark>,
    plan: &Plan,
    options: &Options,
    progress: &mut Progress<'_>,
) -> Live {
    let group = Group::plain(vec![Case::new(CaseId::default())], plan.limits(Limits::LIVE, true));
    let (goal, budget) = (Goal::Comparison(options), plan.whole_budget(None, true));
    let (mut schedule, began) = (Schedule::new(vec![group], goal, plan, budget), Instant::now());
    while let Some(job) = schedule.next(began.elapsed(), progress) {
        let (mut result, started) = (JobResult::default(), Instant::now());
        for side in [job.first, job.first.other()] {
            if job.task != Task::Probe && !plan.is_stopped() {
                result.values[side] = measure(side);
            }
        }
        result.elapsed = started.elapsed();
        schedule.record(&job, result, progress);
    }
    schedule.results().into()
}
