//! The flags of every command that compares two sides.

use clap::Args;
use iron_runner::Config;
use iron_verdict::{Options, Patterns};

use super::rows::{IgnoredParams, Rows};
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
    #[command(flatten)]
    ignored: IgnoredParams,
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
        self.ignored.apply(&mut options);
        options
    }
}
