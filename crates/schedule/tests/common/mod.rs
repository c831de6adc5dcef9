//! Drives a schedule of one case by a clock that moves one second for each run.

use std::time::Duration;

use iron_envelope::{Benchmark, CaseId};
use iron_schedule::{
    Case, Goal, Group, JobResult, Limits, Live, Plan, Progress, Schedule, Side, Task,
};
use iron_verdict::Options;

/// `prepare` may resume the schedule before its first job.
pub(crate) fn simulate(
    measure: &mut dyn FnMut(Side) -> Vec<Benchmark>,
    plan: &Plan,
    prepare: impl FnOnce(&mut Schedule<'_>),
    progress: &mut Progress<'_>,
) -> Live {
    let group = Group::plain(vec![Case::new(CaseId::default())], plan.limits(Limits::LIVE, true));
    let (options, budget) = (Options::default(), plan.whole_budget(None, true));
    let mut schedule = Schedule::new(vec![group], Goal::Comparison(&options), plan, budget);
    prepare(&mut schedule);
    let mut spent = Duration::ZERO;
    while let Some(job) = schedule.next(spent, progress) {
        let mut result = JobResult::default();
        for side in [job.first, job.first.other()].into_iter().filter(|_| job.task != Task::Probe) {
            result.values[side] = measure(side);
            result.elapsed += Duration::from_secs(1);
        }
        spent += result.elapsed;
        schedule.record(&job, result, progress);
    }
    schedule.results().into()
}
