//! Measures the working tree by itself, with the steps of a gate that has no baseline.

use iron_build::Form;
use iron_config::Config;
use iron_envelope::Envelope;
use iron_measure::Processes;
use iron_schedule::{Event, Goal, Progress};

use crate::error::Error;
use crate::measure::measure;
use crate::plan::{Trees, plan};
use crate::project::Project;
use crate::settings::Settings;
use crate::tree::BuiltTree;
use crate::working_tree::WorkingTree;

/// Builds the working tree once, and measures it `count` times without saving anything. The plan's
/// budget is for each. An interruption gives those that there are, of which the last may be partial.
pub fn take_snapshots(
    config: &Config,
    settings: &Settings,
    count: usize,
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
