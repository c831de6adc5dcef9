//! The flags that say how much to measure, and how.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::Args;
use iron_config::parse_duration;
use iron_gate::Settings;
use iron_render::{Compared, Invocation};
use iron_runner::Plan;
use iron_verdict::Options;

use crate::environment;
use crate::error::Result;

#[derive(Debug, Args)]
#[command(next_help_heading = "Measuring")]
pub(crate) struct Measure {
    /// Exactly this many runs a side [default: 5; in live pairs, until decided]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// At most this many runs a side [default: 100; 400 with `harness`]
    #[arg(long, value_name = "N")]
    max_runs: Option<NonZeroUsize>,
    /// The time for all that follows the builds [default in live pairs: 10m]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    budget: Option<Duration>,
    /// Throw away this many runs first [default: 1]
    #[arg(long, value_name = "N")]
    warmup: Option<usize>,
}

impl Measure {
    /// For a command that has only these two of the flags.
    pub(crate) fn of(runs: Option<NonZeroUsize>, budget: Option<Duration>) -> Self {
        Self { runs, budget, max_runs: None, warmup: None }
    }

    /// From here on, an interrupt ends the measurement and not iron.
    pub(crate) fn settings(&self, options: Options) -> Result<Settings> {
        let mut settings = environment::settings(options);
        settings.cache_limit = environment::cache_limit()?.unwrap_or(settings.cache_limit);
        let plan = &mut settings.plan;
        plan.max_runs = self.max_runs.map(usize::from);
        plan.runs = self.runs.map(|runs| runs.min(self.max_runs.unwrap_or(runs)).get());
        (plan.budget, plan.warmup) = (self.budget, self.warmup);
        plan.stop = environment::catch_interrupts();
        Ok(settings)
    }
}

/// How the live pairs of a project are timed.
#[derive(Debug, Args)]
#[command(next_help_heading = "Measuring")]
pub(crate) struct Pairs {
    /// Let both sides of a pair run at once on one core [default with `harness`]
    #[arg(long, overrides_with = "no_together")]
    together: bool,
    /// Have the sides take turns, whatever iron.toml says
    #[arg(long)]
    no_together: bool,
    /// Link a harness in this many layouts a side; 0 measures it as it was built
    #[arg(long, value_name = "N")]
    layouts: Option<usize>,
    /// Measure this many single-threaded benchmarks at once [default with `harness`: a core each, up to 8]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Pairs {
    pub(crate) fn apply(&self, plan: &mut Plan) {
        plan.together = (self.together || self.no_together).then_some(self.together);
        (plan.layouts, plan.jobs) = (self.layouts, self.jobs.map(usize::from));
    }
}

/// Whether benchmarks may be spared.
#[derive(Debug, Args)]
#[command(next_help_heading = "Measuring")]
pub(crate) struct Skip {
    /// Also measure the benchmarks that the change cannot reach
    #[arg(long)]
    pub no_skip: bool,
}

/// All that a command takes to measure a project.
#[derive(Debug, Args)]
pub(crate) struct MeasureProject {
    #[command(flatten)]
    measure: Measure,
    /// Measure a tree with uncommitted changes, and record that
    #[arg(long)]
    allow_dirty: bool,
}

impl MeasureProject {
    /// The filter picks what runs, so every row of that is then judged.
    pub(crate) fn settings(&self, options: Options) -> Result<Settings> {
        let mut settings = self.measure.settings(options)?;
        settings.plan.filter = std::mem::take(&mut settings.options.filter);
        settings.allow_dirty = self.allow_dirty;
        Ok(settings)
    }
}

/// What a report needs to know of a command that measured, to say what to do next.
pub(crate) fn invocation(compared: Compared, settings: &Settings) -> Invocation {
    let Plan { budget, max_runs, .. } = settings.plan;
    let base = settings.baseline_ref.clone();
    Invocation { compared, base, budget, max_runs, ..Invocation::default() }
}
