use std::path::{Path, PathBuf};

use iron_analysis::findings;
use iron_envelope::{Envelope, Shard};
use iron_gate::{Outcome, Request, Settings, SnapRequest, Source};
use iron_render::Compared;
use iron_runner::{Config, Live};
use iron_verdict::Options;

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::{environment, flags, progress, ui};

/// Measure the benchmarks of iron.toml, and compare them with the merge-base
///
/// The baseline is this chip's file in baselines/, as it is at the merge-base. With --strict,
/// the merge-base is measured live instead, unless that file settles every row.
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
    /// Profile each regression, and add the functions that changed to the report
    #[arg(long, conflicts_with = "no_diff")]
    explain: bool,
    /// Run everything once, and judge only counts and checks
    #[arg(long)]
    counts_only: bool,
    /// Run only this part of the suite, such as 2/4
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    #[command(flatten)]
    measure: flags::MeasureProject,
    #[command(flatten)]
    pairs: flags::Pairs,
    #[command(flatten)]
    skip: flags::Skip,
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
        // The gate adds what iron.toml says of the rows, since the base has a say in that.
        let mut settings = self.measure.settings(self.compare.options(None))?;
        let mut options = settings.options.clone();
        config.extend_options(&mut options);
        settings.baseline_ref = self.baseline_ref.clone();
        (settings.plan.shard, settings.plan.counts_only) = (self.shard, self.counts_only);
        self.pairs.apply(&mut settings.plan);
        settings.plan.no_skip = self.skip.no_skip;
        let is_junit = self.compare.outcome.report.is_junit();
        if self.no_diff && is_junit {
            return Err(Error::new("JUnit reports a comparison, and --no-diff makes none")
                .hint("leave out --no-diff, or choose another form with --report"));
        }
        if self.no_diff {
            return self.measure_only(config, &settings, &options);
        }
        let mut request = Request::new(config, &settings);
        if let Some(reference) = &self.against {
            request.baseline = Source::MergeBase(Some(reference));
        }
        request.explain = self.explain;
        request.policy = self.compare.outcome.policy();
        (request.policy.confirm, request.policy.needs_baseline) = (!self.no_confirm, self.diff);

        let outcome = progress::shown(|progress| iron_gate::run(&request, progress));
        let needs_verdict =
            is_junit || self.diff || self.against.is_some() || self.compare.outcome.gates();
        match outcome {
            Err(absent) if absent.is_lack_of_baseline() && !needs_verdict => {
                let exit = self.measure_only(config, &settings, &options)?;
                Error::from(absent).about("nothing to compare with").print_as_warning();
                Ok(exit)
            }
            outcome => {
                let outcome = outcome?;
                let live = outcome.live.as_ref().map(|live| &live.candidate);
                let runs = live.or(outcome.snapshot.as_ref());
                let mut exit = runs.map_or(Exit::Success, |runs| save(runs, self.json.as_deref()));
                outcome.snapshot.as_ref().inspect(|runs| show_runs(runs, &options));
                if let Some(folder) = &self.save {
                    exit = exit.max(save_sides(&outcome, folder));
                }
                let mut invocation = flags::invocation(Compared::Project, &settings);
                invocation.base = self.against.clone().or(invocation.base);
                Ok(exit.max(self.compare.outcome.conclude(outcome, invocation)?))
            }
        }
    }

    fn measure_only(
        &self,
        config: &Config,
        settings: &Settings,
        options: &Options,
    ) -> Result<Exit> {
        let snapshot =
            progress::shown(|progress| iron_gate::take_snapshots(config, settings, 1, progress))?
                .remove(0);
        let saved = save(&snapshot, self.json.as_deref());
        let view = self.compare.outcome.report.view();
        ui::report(&iron_render::findings(&findings(&snapshot, options), &view))?;
        Ok(Exit::failure_if(snapshot.has_failures()).max(saved))
    }
}

/// Every run, the median and the spread, beside a report that is about something else.
pub(super) fn show_runs(snapshot: &Envelope, options: &Options) {
    ui::aside(&(iron_render::findings(&findings(snapshot, options), &ui::aside_view()) + "\n"));
}

/// Saves both sides of a live run in `folder`.
pub(super) fn save_sides(outcome: &Outcome, folder: &Path) -> Exit {
    let Some(Live { baseline, candidate, .. }) = &outcome.live else {
        ui::warn("there was no live run for --save to keep; --json saves the working tree's runs");
        return Exit::Success;
    };
    save(baseline, Some(&folder.join("a.json"))).max(save(candidate, Some(&folder.join("b.json"))))
}

/// A file that cannot be written is an error, but must cost neither the report nor the runs.
fn save(snapshot: &Envelope, path: Option<&Path>) -> Exit {
    let Some(path) = path else { return Exit::Success };
    let Err(error) = snapshot.save(path) else {
        ui::note(format!("saved {}", path.display()));
        return Exit::Success;
    };
    Error::from(error).print();
    if let Ok(cache) = Config::parse(b"", &environment::cache()) {
        let settings = environment::settings(Options::default());
        let mut request = SnapRequest::new(&cache, &settings);
        request.results = Some(snapshot.clone());
        if let Ok(spare) = iron_gate::snap(request, &mut |_| {}) {
            ui::hint(format!("the runs are in {} instead", spare.path.display()));
        }
    }
    Exit::Error
}
