//! The third step of a gate: from built trees to the cases that are to be measured.

use std::collections::HashSet;

use iron_envelope::{CaseId, Envelope};
use iron_measure::{Sessions, Sparing, Suite};
use iron_schedule::{BySide, Progress};

use crate::error::Error;
use crate::project::Project;
use crate::tree::BuiltTree;

/// The sides that are measured now. A snapshot has no baseline.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trees<'a> {
    pub baseline: Option<&'a BuiltTree>,
    pub candidate: &'a BuiltTree,
}

/// What is to be measured, and what is known without measuring.
pub(crate) struct Planned<'a> {
    pub suite: Suite<'a>,
    /// Each side's commit, machine and context, with the results that need no measuring.
    pub sides: BySide<Envelope>,
    pub sparing: Sparing,
}

impl Planned<'_> {
    /// Leaves out every case but these.
    pub(crate) fn keep_only(&mut self, cases: &HashSet<CaseId>) {
        // A harness that cannot list its cases stays, to say why.
        let has_any = |id: &CaseId| id.name.is_none() && cases.iter().any(|c| c.bench == id.bench);
        self.suite.retain(|case| cases.contains(&case.id) || has_any(&case.id));
        self.sides.iter_mut().for_each(|side| (side.partial, side.results) = (true, Vec::new()));
    }

    /// Leaves out the cases that the change cannot reach.
    pub(crate) fn spare(&mut self, progress: &mut Progress<'_>) -> Result<(), Error> {
        self.sparing = self.suite.spare(progress)?;
        Ok(())
    }
}

pub(crate) fn plan<'a>(
    project: &'a Project<'_>,
    Trees { baseline, candidate }: Trees<'a>,
    sessions: &'a dyn Sessions,
    progress: &mut Progress<'_>,
) -> Result<Planned<'a>, Error> {
    let (config, plan) = (&*project.config, &project.settings.plan);
    let builds = BySide {
        baseline: baseline.map_or(&[][..], |own| &own.builds),
        candidate: &candidate.builds[..],
    };
    let mut suite = Suite::list(config, plan, builds, sessions, progress)?;
    let mut sides = BySide {
        baseline: baseline.unwrap_or(candidate).described.clone(),
        candidate: candidate.described.clone(),
    };
    sides.candidate.caveats.append(&mut suite.caveats);

    // A benchmark that the branch took out of `iron.toml` is missing, and one shard says so.
    let is_whole = plan.filter.is_empty() && plan.shard.is_none_or(|shard| shard.index == 1);
    let old = baseline.and_then(|own| own.config.as_ref());
    if let Some(old) = old.filter(|_| is_whole && candidate.config.is_none()) {
        let kept = HashSet::<_>::from_iter(config.workloads.iter().map(|own| &own.label));
        let removed = old.workloads.iter().filter(|own| !kept.contains(&own.label));
        sides.baseline.results.extend(removed.map(|workload| workload.result()));
    }
    Ok(Planned { suite, sides, sparing: Sparing::default() })
}
