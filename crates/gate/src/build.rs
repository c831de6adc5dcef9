//! The second step of a gate: builds the sides that are to be measured.

use iron_build::{Build, Builder, Form, Recipe};
use iron_envelope::{Caveat, Envelope, Kind};
use iron_schedule::{BySide, Event, Progress};
use iron_verdict::compare;

use crate::error::{Error, short};
use crate::plan::Trees;
use crate::project::Project;
use crate::resolve::{Code, Resolved, not_confirmed};
use crate::tree::BuiltTree;

/// The sides of a gate, built.
#[derive(Debug)]
pub(crate) struct Built {
    pub candidate: BuiltTree,
    /// There is none where stored results are the baseline.
    pub baseline: Option<BuiltTree>,
    /// Why the base could not be built, where stored results stand in for it.
    pub base_error: Option<Error>,
    pub caveats: Vec<Caveat>,
}

impl Built {
    pub(crate) fn trees(&self) -> Trees<'_> {
        Trees { baseline: self.baseline.as_ref(), candidate: &self.candidate }
    }

    /// Fails if either side's files changed while it was measured.
    pub(crate) fn check_after(
        &self,
        sides: &BySide<Envelope>,
        project: &Project<'_>,
    ) -> Result<(), Error> {
        self.baseline.iter().try_for_each(|own| own.check_after(&sides.baseline, None, project))?;
        self.candidate.check_after(&sides.candidate, self.baseline.as_ref(), project)
    }
}

pub(crate) fn build(resolved: &Resolved<'_>, progress: &mut Progress<'_>) -> Result<Built, Error> {
    build_with(&mut resolved.project.builder()?, resolved, progress)
}

pub(crate) fn build_with(
    builder: &mut Builder<'_>,
    resolved: &Resolved<'_>,
    progress: &mut Progress<'_>,
) -> Result<Built, Error> {
    let project = &resolved.project;
    let form = if resolved.baseline.is_some() { Form::Live } else { Form::Snapshot };
    let candidate = match &resolved.candidate {
        Code::WorkingTree(tree) => {
            BuiltTree::of_working_tree(tree, form, (project, builder), progress)?
        }
        Code::Commit(own) => {
            BuiltTree::of_commit(&own.hash, short(&own.hash), (project, builder), progress)?
        }
        Code::Command(_) => {
            BuiltTree::in_place(vec![Build::of_tree(&project.config)], (project, builder))?
        }
    };
    let mut built = Built { candidate, baseline: None, base_error: None, caveats: Vec::new() };
    match &resolved.baseline {
        Some(Code::Commit(base)) if !is_settled(resolved, &base.hash, &built.candidate) => {
            match BuiltTree::of_commit(&base.hash, "the base", (project, builder), progress) {
                Err(error @ Error::Base { .. }) if resolved.stored.is_some() => {
                    built.base_error = Some(error);
                    built.caveats.push(not_confirmed("the base cannot be built"));
                    // A stored baseline was built and timed as the user would, so the candidate is too.
                    let announce = &mut |step: &str| progress(Event::Preparing(step));
                    builder.build(&mut built.candidate.builds[0], Form::Snapshot, announce)?;
                }
                base => built.candidate.match_path_of(built.baseline.insert(base?)),
            }
        }
        Some(Code::Command(command)) => {
            let recipes = Recipe::all_of_commit(&project.config, None).into_iter();
            let builds = recipes.map(|own| Build::new(command.clone(), own, project.config.root()));
            built.baseline = Some(BuiltTree::in_place(builds.collect(), (project, builder))?);
        }
        _ => {}
    }
    if let (Code::WorkingTree(tree), Some(repository)) = (&resolved.candidate, &project.repository)
    {
        let checkouts = built.baseline.as_ref().map(BuiltTree::tops).unwrap_or_default();
        built.caveats.extend(tree.one_sided_files(repository.top(), &checkouts));
    }
    Ok(built)
}

/// Whether the stored baseline holds all that a run of the base could give. It must be of the base's
/// very code and context, and judge only counts and checks, which do not depend on the day.
fn is_settled(resolved: &Resolved<'_>, base: &str, candidate: &BuiltTree) -> bool {
    let (project, config) = (&resolved.project, &resolved.project.config);
    let Some(stored) = resolved.stored.as_ref().map(|stored| &*stored.envelope) else {
        return false;
    };
    let is_stored = |hash: &Option<String>| {
        hash.is_some() && stored.results.iter().any(|result| result.workload == *hash)
    };
    let mut metrics = stored.results.iter().flat_map(|result| &result.metrics);
    let options = &project.settings.options;
    !(stored.dirty || stored.partial || stored.has_failures())
        && metrics.all(|metric| metric.info || metric.kind == Kind::Count)
        && config.workloads.iter().all(|workload| is_stored(&workload.hash))
        && stored.git_sha.as_ref().is_some_and(|own| project.is_same_code(own, base))
        && project.config_at(base).is_some_and(|own| own.is_same_as(config))
        && compare(stored, &candidate.described, options).context_differences.is_empty()
}
