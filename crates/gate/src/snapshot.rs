//! Measures the working tree by itself, with the steps of a gate that has no baseline.

use iron_build::Form;
use iron_config::Config;
use iron_envelope::{Benchmark, Envelope};
use iron_measure::Processes;
use iron_schedule::{Event, Goal, Progress};
use iron_verdict::Options;

use crate::error::Error;
use crate::measure::measure;
use crate::plan::{Trees, plan};
use crate::project::Project;
use crate::settings::Settings;
use crate::steadiness::{excessive_spread, unsteady_in_words};
use crate::tree::BuiltTree;
use crate::working_tree::WorkingTree;

/// How often a result is measured again before it is given up as too noisy.
const MOST_RETAKES: usize = 3;

/// Builds the working tree once, and measures it `count` times without saving anything. The plan's
/// budget is for each. An interruption gives those that there are, of which the last may be partial.
pub fn take_snapshots(
    config: &Config,
    settings: &Settings,
    count: usize,
    progress: &mut Progress<'_>,
) -> Result<Vec<Envelope>, Error> {
    take(config, settings, count, None, progress)
}

/// One snapshot, in which each result whose runs are too far apart by these options is measured again.
pub(crate) fn take_steady_snapshot(
    config: &Config,
    settings: &Settings,
    options: &Options,
    progress: &mut Progress<'_>,
) -> Result<Envelope, Error> {
    Ok(take(config, settings, 1, Some(options), progress)?.remove(0))
}

fn take(
    config: &Config,
    settings: &Settings,
    count: usize,
    steadied_by: Option<&Options>,
    progress: &mut Progress<'_>,
) -> Result<Vec<Envelope>, Error> {
    let project = &Project::open(config, settings)?;
    let (tree, builder) = (WorkingTree::open(project, progress)?, &mut project.builder()?);
    let built = BuiltTree::of_working_tree(&tree, Form::Snapshot, (project, builder), progress)?;
    let untracked =
        project.repository.as_ref().and_then(|own| tree.one_sided_files(own.top(), &[]));
    untracked.inspect(|caveat| progress(Event::Preparing(&caveat.message)));
    let mut snapshots = Vec::new();
    for number in 1..=count {
        if count > 1 {
            progress(Event::Preparing(&format!("snapshot {number} of {count}")));
        }
        let planned =
            plan(project, Trees { baseline: None, candidate: &built }, &Processes, progress);
        let mut snapshot =
            match planned.and_then(|own| measure(project, own, Goal::Snapshot, None, progress)) {
                Err(Error::Interrupted) if number > 1 => break,
                sides => sides?.0.candidate,
            };
        if let Some(options) = steadied_by {
            steady(&mut snapshot, options, (project, &built), progress)?;
        }
        // A benchmark may write to a tracked file, so the runs are kept, but as those of no commit.
        match built.check_after(&snapshot, None, project) {
            Err(Error::TreeChanged(cause)) => {
                progress(Event::Preparing(&format!("{cause} while the tree was measured")));
                snapshot.dirty = true;
            }
            checked => checked?,
        }
        snapshots.push(snapshot);
    }
    Ok(snapshots)
}

/// Replaces each result whose runs are too far apart with a new measurement of it.
fn steady(
    snapshot: &mut Envelope,
    options: &Options,
    (project, built): (&Project<'_>, &BuiltTree),
    progress: &mut Progress<'_>,
) -> Result<(), Error> {
    for _ in 0..MOST_RETAKES {
        let may_retake = !snapshot.partial && !snapshot.has_failures();
        let Some(why) = unsteady_in_words(snapshot, options).filter(|_| may_retake) else { break };
        progress(Event::Preparing(&format!("measuring again, because {why}")));
        let is_unsteady = |result: &Benchmark| excessive_spread(result, options).is_some();
        let unsteady = snapshot.results.iter().filter(|own| is_unsteady(own));
        let mut planned =
            plan(project, Trees { baseline: None, candidate: built }, &Processes, progress)?;
        planned.keep_only(&unsteady.filter_map(|own| own.case.clone()).collect());
        let again = measure(project, planned, Goal::Snapshot, None, progress)?.0.candidate.results;
        for old in snapshot.results.iter_mut().filter(|own| is_unsteady(own)) {
            let new = again.iter().find(|new| new.case == old.case && new.label() == old.label());
            new.inspect(|&new| old.clone_from(new));
        }
        snapshot.partial |= project.settings.plan.is_stopped();
    }
    Ok(())
}
