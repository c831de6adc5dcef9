use iron_analysis::pareto;
use iron_verdict::Options;

use super::each_file::Files;
use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::{environment, flags, ui};

/// Show many runs side by side, and mark those that no other beats
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron compare runs/*.json
  iron compare runs --metrics throughput_tok_per_s,ttft_p50_ms
  iron compare runs --report html > frontier.html")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// The metrics to rank by [default: throughput, latency, energy and cost, where present]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Rank the values of these params against each other [default in one file: all but its sizes]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    by: Vec<String>,
    #[command(flatten)]
    selection: flags::Metrics,
    #[command(flatten)]
    threshold: flags::Threshold,
    #[command(flatten)]
    report: flags::Report,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let config = environment::config()?;
        let files = self.files.read(config.as_ref(), |name, mut envelope, _| {
            config.as_ref().inspect(|config| config.apply_tolerance(&mut envelope));
            Ok((name, envelope))
        })?;
        let mut options = Options::default();
        self.selection.apply(&mut options);
        config.as_ref().inspect(|config| config.extend_options(&mut options));
        self.threshold.apply(&mut options);

        let ranking =
            pareto::rank(&files, &self.metrics, &self.by, &options).map_err(with_next_step)?;
        ui::report(&iron_render::pareto::ranking(&ranking, &self.report.view()))?;
        Ok(Exit::Success)
    }
}

fn with_next_step(error: pareto::Error) -> Error {
    let hint = match error {
        pareto::Error::NoDirection(_) => "say which with --higher-is-better or --lower-is-better",
        pareto::Error::NoDefault { .. } => "choose among them with --metrics",
        pareto::Error::NoRuns => "check that --filter matches a benchmark's name",
        pareto::Error::TooMany(_) => "choose some with --filter",
        _ => return error.into(),
    };
    Error::from(error).hint(hint)
}
