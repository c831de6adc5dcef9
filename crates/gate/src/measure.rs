//! The fourth step of a gate: the one loop that measures.

use iron_envelope::Envelope;
use iron_measure::Runner;
use iron_schedule::{BySide, Goal, Progress, Schedule, Side};
use iron_verdict::TimeSpent;

use crate::error::Error;
use crate::plan::Planned;
use crate::project::Project;
use crate::request::Keep;
use crate::saved::SavedPairs;

/// Gives each side's results, and where the time went. A snapshot's baseline has none.
pub(crate) fn measure(
    project: &Project<'_>,
    Planned { suite, sides: unmeasured, sparing }: Planned<'_>,
    goal: Goal<'_>,
    keep: Option<Keep<'_>>,
    progress: &mut Progress<'_>,
) -> Result<(BySide<Envelope>, TimeSpent), Error> {
    let plan = &project.settings.plan;
    let open = |keep| SavedPairs::open(keep, project, &unmeasured.candidate, progress);
    let mut saved = keep.map(open).transpose()?;
    let (mut groups, mut runner) = suite.start()?;
    saved.iter().for_each(|saved| saved.keep_method(&mut groups));
    let mut schedule = Schedule::new(groups, goal, plan, runner.budget());
    saved.iter_mut().for_each(|saved| saved.resume(&mut schedule));

    carry_out(&mut schedule, &mut runner, progress, |schedule, progress| {
        if let Some(saved) = &mut saved {
            saved.add(schedule, || assemble(&unmeasured, schedule), progress);
        }
    });
    let mut sides = assemble(&unmeasured, &schedule);
    let time = runner.finish(&mut sides);
    sparing.add_to(&mut sides);
    if let Some(saved) = saved {
        sides = saved.finish(&schedule, sides, progress);
    }
    let is_empty = sides.iter().all(|side| side.results.is_empty());
    match is_empty {
        true if plan.is_stopped() => Err(Error::Interrupted),
        true => Err(Error::NothingSelected),
        false => Ok((sides, time)),
    }
}

/// Runs every job that the schedule names, and calls `after_each` as it ends.
pub(crate) fn carry_out(
    schedule: &mut Schedule<'_>,
    runner: &mut Runner<'_>,
    progress: &mut Progress<'_>,
    mut after_each: impl FnMut(&Schedule<'_>, &mut Progress<'_>),
) {
    runner.run(|running| {
        loop {
            while let Some(job) = schedule.next(running.spent(), progress) {
                running.begin(job);
            }
            let Some((job, result)) = running.wait() else { return };
            schedule.record(&job, result, progress);
            after_each(schedule, progress);
        }
    });
}

/// The results of the pairs so far, followed by those that needed no measuring.
pub(crate) fn assemble(unmeasured: &BySide<Envelope>, schedule: &Schedule<'_>) -> BySide<Envelope> {
    let (mut sides, mut measured) = (unmeasured.clone(), schedule.results());
    for side in Side::BOTH {
        let (whole, measured) = (&mut sides[side], &mut measured[side]);
        (whole.shard, whole.partial) = (measured.shard, whole.partial || measured.partial);
        whole.caveats.append(&mut measured.caveats);
        whole.results.splice(..0, measured.results.drain(..));
    }
    sides
}
