//! Ranks several commands, with the steps of a gate.

use iron_analysis::Race;
use iron_build::Build;
use iron_config::Config;
use iron_measure::Processes;
use iron_schedule::{Goal, Limits, Progress, Schedule};

use crate::error::Error;
use crate::measure::{assemble, carry_out};
use crate::plan::{Planned, Trees, plan};
use crate::project::Project;
use crate::settings::Settings;
use crate::status::{Policy, Status};
use crate::tree::BuiltTree;

/// Measures the commands of `config` in rounds, and stops measuring those that are beaten. The status
/// is the worst that the first command's comparison with any other has.
pub fn race(
    config: &Config,
    settings: &Settings,
    policy: &Policy,
    progress: &mut Progress<'_>,
) -> Result<(Race, Status), Error> {
    let mut project = Project::open(config, settings)?;
    let options = &mut project.settings.options;
    (options.across_settings, options.rules) = (true, Vec::new());
    let (project, own_plan) = (&project, &settings.plan);
    let built =
        BuiltTree::in_place(vec![Build::of_tree(config)], (project, &mut project.builder()?))?;
    let trees = Trees { baseline: None, candidate: &built };
    let Planned { suite, sides, .. } = plan(project, trees, &Processes, progress)?;

    let (mut groups, mut runner) = suite.start()?;
    groups.iter_mut().for_each(|group| group.limits = own_plan.limits(Limits::LIVE, true));
    let (options, budget) = (&project.settings.options, own_plan.whole_budget(None, true));
    let mut schedule = Schedule::new(groups, Goal::Race(options), own_plan, budget);
    carry_out(&mut schedule, &mut runner, progress, |_, _| {});
    let mut sides = assemble(&sides, &schedule);
    runner.finish(&mut sides);

    let (entrants, duels) = schedule.standings(options);
    let commands = Vec::from_iter(config.workloads.iter().map(|own| &*own.command).zip(&entrants));
    let statuses = duels.range([0, 0]..[1, 0]).map(|(_, duel)| policy.status(duel));
    Ok((Race::new(&commands, &duels, &sides.candidate), statuses.max().unwrap_or(Status::Success)))
}
