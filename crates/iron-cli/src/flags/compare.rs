//! The flags of every command that compares two sides.

use clap::Args;
use iron_runner::Config;
use iron_verdict::{Options, Patterns};

use super::rows::Rows;
use super::threshold::Threshold;
use super::verdicts::Verdicts;

/// All that a command takes to compare two sides.
#[derive(Debug, Args)]
pub(crate) struct Compare {
    #[command(flatten)]
    pub rows: Rows,
    #[command(flatten)]
    threshold: Threshold,
    /// An intended change: it is shown, but does not gate
    #[arg(long, value_name = "GLOB")]
    accept: Vec<String>,
    /// Compare rows that differ only in this param, such as a setting
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Rows")]
    ignore_param: Vec<String>,
    #[command(flatten)]
    pub outcome: Verdicts,
}

impl Compare {
    pub(crate) fn accepted(&self) -> Patterns {
        let mut accepted = Patterns::default();
        for glob in &self.accept {
            accepted.add_noted(glob, format!("accepted as an intended change (--accept {glob})"));
        }
        accepted
    }

    pub(crate) fn options(&self, config: Option<&Config>) -> Options {
        let mut options = self.rows.options(config);
        self.threshold.apply(&mut options);
        options.accept = self.accepted();
        options.ignore_params.clone_from(&self.ignore_param);
        options
    }
}
