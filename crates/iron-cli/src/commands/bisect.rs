use crate::error::Result;
use crate::exit::Exit;
use crate::{environment, flags, progress, ui};

/// Find the commit that made a benchmark slower
///
/// It shows live that BAD is worse than GOOD, searches with the benchmarks that regressed, and
/// confirms each culprit against its parent. Commits are built in the cache, so the working tree is
/// left alone. --budget is for the measuring of the whole search. After an interruption, the same
/// command goes on from where it was. It exits 1 if it finds no culprit.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron bisect v1.4.0
  iron bisect main~8 main -f 'decode*' --budget 10m")]
pub(crate) struct Args {
    /// A commit from before the loss
    good: String,
    /// A commit that has the loss
    #[arg(default_value = "HEAD")]
    bad: String,
    #[command(flatten)]
    rows: flags::Rows,
    #[command(flatten)]
    ignored: flags::IgnoredParams,
    #[command(flatten)]
    threshold: flags::Threshold,
    /// An intended change, which is not searched for
    #[arg(long, value_name = "GLOB")]
    accept: Vec<String>,
    #[command(flatten)]
    measure: flags::Measure,
    #[command(flatten)]
    pairs: flags::Pairs,
    #[command(flatten)]
    skip: flags::Skip,
    #[command(flatten)]
    report: flags::Report,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let config = environment::config()?;
        let config = environment::project(config.as_ref())?;
        let mut options = self.rows.options(Some(config));
        self.ignored.apply(&mut options);
        self.threshold.apply(&mut options);
        options.accept.extend(&self.accept);
        let mut settings = self.measure.settings(options)?;
        settings.plan.filter = std::mem::take(&mut settings.options.filter);
        self.pairs.apply(&mut settings.plan);
        settings.plan.no_skip = self.skip.no_skip;

        let found = progress::shown(|progress| {
            iron_gate::bisect(config, &settings, &self.good, &self.bad, progress)
        })?;
        ui::report(&iron_render::bisection(&found, &self.report.view()))?;
        if found.regressions.is_empty() && !found.inconclusive.is_empty() {
            ui::hint("-f, a larger --budget or a larger --max-runs gives the open rows more pairs");
        }
        Ok(Exit::failure_if(found.culprits.is_empty()))
    }
}
