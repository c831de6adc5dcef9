use std::path::PathBuf;

use iron_envelope::Envelope;
use iron_gate::Destination;
use iron_runner::Config;
use iron_verdict::Options;

use super::bench::show_runs;
use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::store::{Save, announce};
use crate::{environment, flags, input, progress, ui};

/// Save a snapshot, or this chip's baseline
///
/// Without --from it measures the benchmarks of iron.toml first. A snapshot goes to
/// .iron-snapshots/, which ignores itself in git.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron snap --note 'before the rewrite'
  iron snap --baseline
  iron snap --from shard-1.json shard-2.json --baseline")]
pub(crate) struct Args {
    /// Take the results from these files or folders, as runs or as shards
    #[arg(long, value_name = "FILE", num_args = 1..)]
    from: Vec<PathBuf>,
    #[command(flatten)]
    format: input::Format,
    /// Write to this file
    #[arg(short, long, value_name = "FILE", conflicts_with = "baseline")]
    output: Option<PathBuf>,
    /// Write the baseline of the chip that was measured
    #[arg(long)]
    baseline: bool,
    #[command(flatten)]
    save: Save,
    #[command(flatten)]
    measure: flags::MeasureProject,
    #[command(flatten)]
    rows: flags::Rows,
    #[command(flatten)]
    report: flags::Report,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let (config, key) = (environment::config_or_empty()?, self.save.key()?);
        let options = self.rows.options(Some(&config));
        let (settings, results) = if self.from.is_empty() {
            environment::project(environment::config()?.as_ref())?;
            (self.measure.settings(options)?, None)
        } else {
            let results = self.import(&config, &options)?;
            (environment::settings(options), Some(results))
        };
        let destination = match &self.output {
            Some(path) => Destination::File(path),
            None if self.baseline => Destination::Baseline,
            None => Destination::Snapshots,
        };
        let mut request = self.save.request((&config, &settings), key.as_ref(), destination);
        request.results = results;
        let mut saved = progress::shown(|progress| iron_gate::snap(request, progress))?;
        if self.from.is_empty() {
            show_runs(&saved.snapshot, &settings.options);
        }
        let (change, exit) = (saved.change.take(), announce(saved));
        if let Some(change) = change {
            ui::report(&iron_render::comparison(&change, &self.report.view()))?;
        }
        Ok(exit)
    }

    fn import(&self, config: &Config, options: &Options) -> Result<Envelope> {
        input::check_one_stdin(&self.from)?;
        let target = self.output.as_ref().and_then(|path| path.canonicalize().ok());
        if target.is_some() && self.from.iter().any(|path| path.canonicalize().ok() == target) {
            return Err(Error::new("-o names one of the inputs, which would be lost")
                .hint("write to another file"));
        }
        let inputs = self.format.inputs(Some(config))?;
        let snapshots =
            self.from.iter().map(|path| inputs.read(path)).collect::<Result<Vec<_>>>()?;
        if self.baseline && !self.save.force {
            iron_gate::check_same_code(&snapshots, config.root())?;
        }
        let mut snapshot = iron_matching::merge(snapshots)?;
        if !options.filter.is_empty() {
            snapshot
                .results
                .retain(|result| options.filter.finds(&[&result.label(), &result.name]));
            snapshot.partial = true;
        }
        if snapshot.results.is_empty() {
            return Err(iron_gate::Error::NothingSelected.into());
        }
        Ok(snapshot)
    }
}
