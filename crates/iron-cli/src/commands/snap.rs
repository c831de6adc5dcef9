use std::path::PathBuf;

use iron_envelope::Envelope;
use iron_gate::Project;
use iron_runner::Config;
use iron_verdict::{Options, compare};

use super::bench::show_runs;
use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::store::{Save, Writer};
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
        let config = environment::config()?;
        let (config, options) = (config.as_ref(), self.rows.options(config.as_ref()));
        let writer = self.save.writer(config)?;
        let (mut capture, exit) = if self.from.is_empty() {
            let settings = self.measure.settings(options.clone())?;
            let mut project = Project::open(environment::project(config)?, &settings)?;
            let capture = progress::shown(|progress| project.capture(progress))?;
            show_runs(&capture, &settings);
            let exit = Exit::failure_if(capture.has_failures());
            (capture, exit)
        } else {
            (self.import(config, &options, &writer)?, Exit::Success)
        };

        let chosen = self.output.as_deref();
        if !self.baseline && !chosen.is_some_and(|path| writer.is_baseline(path)) {
            writer.snapshot(&mut capture, chosen)?;
        } else if let Err(unfit) = writer.check(&capture) {
            if self.from.is_empty() {
                writer.snapshot(&mut capture, None)?;
            }
            return Err(unfit);
        } else if let Some((old, path)) = writer.baseline(&mut capture, chosen, &options)? {
            let mut comparison = compare(&old, &capture, &options);
            (comparison.baseline_path, comparison.candidate_path) =
                (format!("the old {path}"), "the new one".into());
            ui::report(&iron_report::comparison(&comparison, &self.report.view()))?;
        }
        Ok(exit)
    }

    fn import(
        &self,
        config: Option<&Config>,
        options: &Options,
        writer: &Writer<'_>,
    ) -> Result<Envelope> {
        input::check_one_stdin(&self.from)?;
        let target = self.output.as_ref().and_then(|path| path.canonicalize().ok());
        if target.is_some() && self.from.iter().any(|path| path.canonicalize().ok() == target) {
            return Err(Error::new("-o names one of the inputs, which would be lost")
                .hint("write to another file"));
        }
        let mut inputs = self.format.inputs(config)?;
        inputs.refuses_broken_signature = true;
        let captures =
            self.from.iter().map(|path| inputs.read(path)).collect::<Result<Vec<_>>>()?;
        if self.baseline && !self.save.force {
            iron_gate::check_same_code(&captures, &writer.root)?;
        }
        let mut capture = Envelope::merge(captures)?;
        if !options.filter.is_empty() {
            capture.results.retain(|result| options.filter.finds(&[&result.label(), &result.name]));
            capture.partial = true;
        }
        if capture.results.is_empty() {
            return Err(iron_runner::Error::NothingSelected.into());
        }
        Ok(capture)
    }
}
