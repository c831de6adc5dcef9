use std::path::PathBuf;

use crate::error::Result;
use crate::exit::Exit;
use crate::{environment, flags, input, ui};

/// Show the headline findings and every run of one result
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron show baselines/apple-m5-max.json --hot 'sdpa*'
  go test -bench=. | iron show -")]
pub(crate) struct Args {
    /// A file of any known format, a folder of runs, or - for stdin
    #[arg(value_name = "FILE")]
    file: PathBuf,
    #[command(flatten)]
    format: input::Format,
    #[command(flatten)]
    rows: flags::Rows,
    #[command(flatten)]
    report: flags::Report,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let config = environment::config()?;
        let snapshot = self.format.inputs(config.as_ref())?.read(&self.file)?;
        let findings = iron_analysis::findings(&snapshot, &self.rows.options(config.as_ref()));
        ui::report(&iron_render::findings(&findings, &self.report.view()))?;
        Ok(Exit::Success)
    }
}
