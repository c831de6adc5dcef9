use std::num::NonZeroUsize;
use std::time::Duration;

use iron_config::parse_duration;
use iron_gate::Request;

use crate::error::Result;
use crate::exit::Exit;
use crate::{environment, flags, progress, ui};

/// Profile the working tree and the merge-base, and name the functions that changed
///
/// It lists the functions whose own cost changed by more than noise, largest loss first. It uses
/// perf, callgrind, or the profiler of Go, Python or Node.js. Where a row of memory has moved, it
/// profiles that too. It exits 0 whatever it finds.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron explain -f 'decode*'
  iron explain --against main --report html > flames.html")]
pub(crate) struct Args {
    /// Only the benchmarks whose names match
    #[arg(short, long, value_name = "GLOB")]
    filter: Vec<String>,
    /// Compare with the merge-base of this ref [default: the usual base branch]
    #[arg(long, value_name = "REF")]
    against: Option<String>,
    /// Profile a tree with uncommitted changes
    #[arg(long)]
    allow_dirty: bool,
    /// Exactly this many pairs of profiles [default: until decided]
    #[arg(long, value_name = "N", help_heading = "Measuring")]
    runs: Option<NonZeroUsize>,
    /// Stop after this long, once each benchmark has three pairs [default: 1m each, 10m in all]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = "Measuring")]
    budget: Option<Duration>,
    #[command(flatten)]
    pairs: flags::Pairs,
    #[command(flatten)]
    report: flags::Report,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let config = environment::config()?;
        let config = environment::project(config.as_ref())?;
        let mut settings =
            flags::Measure::of(self.runs, self.budget).settings(Default::default())?;
        (settings.baseline_ref, settings.allow_dirty) = (self.against, self.allow_dirty);
        settings.plan.filter.extend(&self.filter);
        self.pairs.apply(&mut settings.plan);
        let request = Request::new(config, &settings);
        let explanation = progress::shown(|progress| iron_gate::explain(&request, progress))?;
        ui::report(&iron_render::explanation(&explanation, &self.report.view()))?;
        Ok(Exit::Success)
    }
}
