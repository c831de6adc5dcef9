use std::path::{Path, PathBuf};

use iron_baseline::Error as Git;
use iron_envelope::{Envelope, Shard};
use iron_gate::{Error as Gate, Outcome, Project, Settings, Stored};
use iron_runner::Live;
use iron_verdict::findings;

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::{environment, flags, progress, ui};

/// Measure the benchmarks of iron.toml, and compare them with the merge-base
///
/// The baseline is this chip's file in baselines/, as it is at the merge-base. With --strict, every
/// row that the baseline cannot clear is measured live against the merge-base before it can fail.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron bench --json results.json
  iron bench --strict
  iron bench --against main --budget 5m --report markdown")]
pub(crate) struct Args {
    /// Save every run of the working tree to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Save both sides of a live comparison in this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Make it an error that there is no baseline
    #[arg(long, overrides_with = "no_diff")]
    diff: bool,
    /// Only measure
    #[arg(long, conflicts_with_all = ["against", "strict", "fail_on"])]
    no_diff: bool,
    /// Take the baseline from the merge-base with this ref
    #[arg(long, value_name = "REF")]
    baseline_ref: Option<String>,
    /// Compare live with the merge-base of this ref; no baseline is needed
    #[arg(long, value_name = "REF")]
    against: Option<String>,
    /// With --strict, let the stored verdicts stand
    #[arg(long)]
    no_confirm: bool,
    /// Run everything once, and judge only counts and checks
    #[arg(long)]
    counts_only: bool,
    /// Run only this part of the suite, such as 2/4
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    #[command(flatten)]
    measure: flags::MeasureProject,
    #[command(flatten)]
    compare: flags::Compare,
}

fn shard(text: &str) -> std::result::Result<Shard, &'static str> {
    let parsed =
        text.split_once('/').and_then(|(i, n)| Shard::new(i.parse().ok()?, n.parse().ok()?));
    parsed.ok_or("write it as I/N, where I is from 1 to N")
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let config = environment::config()?;
        let config = environment::project(config.as_ref())?;
        let mut settings = self.measure.settings(self.compare.options(Some(config)));
        settings.baseline_ref = self.baseline_ref.clone();
        (settings.plan.shard, settings.plan.counts_only) = (self.shard, self.counts_only);
        let mut project = Project::open(config, &settings)?;
        if self.against.is_some() {
            return self.live(&mut project);
        }
        if self.no_diff {
            return self.measure_only(&mut project, &settings);
        }
        let confirms = self.compare.outcome.strict && !self.no_confirm;
        let needs_verdict = self.diff || self.compare.outcome.gates();
        match project.baseline() {
            Ok(stored) => self.stored(&mut project, &stored, &settings),
            Err(absent @ (Gate::NoBaseline(_) | Gate::NamelessChip))
                if confirms && !self.diff && project.is_in_git() =>
            {
                ui::note(format!("{absent}, so every row is measured live"));
                self.live(&mut project)
            }
            Err(
                absent @ (Gate::NoBaseline(_)
                | Gate::NamelessChip
                | Gate::Git(
                    Git::NoCommit | Git::NoBaseBranch | Git::Shallow { .. } | Git::Unrelated(_),
                )),
            ) if !needs_verdict => {
                let exit = self.measure_only(&mut project, &settings)?;
                Error::from(absent).about("nothing to compare with").print_as_warning();
                Ok(exit)
            }
            Err(error) => Err(error.into()),
        }
    }

    fn measure_only(&self, project: &mut Project<'_>, settings: &Settings) -> Result<Exit> {
        let capture = progress::shown(|progress| project.capture(progress))?;
        let saved = save(&capture, self.json.as_deref());
        let view = self.compare.outcome.report.view();
        ui::report(&iron_report::findings(&findings(&capture, &settings.options), &view))?;
        Ok(Exit::failure_if(capture.has_failures()).max(saved))
    }

    fn stored(
        &self,
        project: &mut Project<'_>,
        stored: &Stored,
        settings: &Settings,
    ) -> Result<Exit> {
        ui::note(format!("the baseline is {}", stored.description));
        let capture = progress::shown(|progress| project.capture(progress))?;
        let saved = save(&capture, self.json.as_deref());
        show_runs(&capture, settings);
        let strict = self.compare.outcome.strict;
        let outcome = if strict && !self.no_confirm && !environment::is_interrupted() {
            progress::shown(|progress| project.confirm(stored, &capture, progress))?
        } else {
            let mut outcome = project.compare(stored, &capture);
            if strict && self.no_confirm {
                outcome.leave_unconfirmed("of --no-confirm");
            }
            outcome
        };
        let exit = conclude(outcome, self.save.as_deref(), &self.compare.outcome, Exit::Error)?;
        Ok(exit.max(Exit::failure_if(capture.has_failures())).max(saved))
    }

    fn live(&self, project: &mut Project<'_>) -> Result<Exit> {
        let outcome =
            progress::shown(|progress| project.against(self.against.as_deref(), progress))?;
        let saved = outcome.live.as_ref().map(|live| save(&live.candidate, self.json.as_deref()));
        let exit = conclude(outcome, self.save.as_deref(), &self.compare.outcome, Exit::Error)?;
        Ok(exit.max(saved.unwrap_or(Exit::Success)))
    }
}

/// Every run, the median and the spread, beside a report that is about something else.
pub(super) fn show_runs(capture: &Envelope, settings: &Settings) {
    ui::aside(
        &(iron_report::findings(&findings(capture, &settings.options), &ui::aside_view()) + "\n"),
    );
}

/// Saves and prints an outcome. `if_base_fails` is the exit code for a base that does not run.
pub(super) fn conclude(
    outcome: Outcome,
    folder: Option<&Path>,
    flags: &flags::Outcome,
    if_base_fails: Exit,
) -> Result<Exit> {
    let mut exit = Exit::Success;
    if let Some(Live { baseline, candidate, .. }) = &outcome.live {
        for (side, name) in [(baseline, "a.json"), (candidate, "b.json")] {
            exit = exit.max(save(side, folder.map(|folder| folder.join(name)).as_deref()));
        }
        exit = exit.max(Exit::failure_if(candidate.has_failures()));
    }
    if folder.is_some() && outcome.live.is_none() {
        ui::warn("there was no live run for --save to keep; --json saves the working tree's runs");
    }
    let Some(error) = outcome.base_error else {
        return Ok(exit.max(flags.conclude(&outcome.comparison)?));
    };
    flags.print(&outcome.comparison)?;
    Error::from(error).print();
    Ok(exit.max(if_base_fails))
}

/// A file that cannot be written is an error, but must cost neither the report nor the runs.
fn save(capture: &Envelope, path: Option<&Path>) -> Exit {
    let Some(path) = path else { return Exit::Success };
    let Err(error) = capture.save(path) else {
        ui::note(format!("saved {}", path.display()));
        return Exit::Success;
    };
    Error::from(error).print();
    if let Ok(spare) = iron_gate::save_snapshot(&environment::cache(), capture, &capture.to_json())
    {
        ui::hint(format!("the runs are in {} instead", spare.display()));
    }
    Exit::Error
}
