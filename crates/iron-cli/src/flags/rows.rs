//! The flags that choose rows.

use clap::Args;
use iron_runner::Config;
use iron_verdict::Options;

/// Which rows there are, and which way is better.
#[derive(Debug, Args)]
#[command(next_help_heading = "Rows")]
pub(crate) struct Rows {
    /// Only the benchmarks whose names match
    #[arg(short, long, value_name = "GLOB")]
    pub filter: Vec<String>,
    /// The rows that matter most; they come first, with their own summary
    #[arg(long, value_name = "GLOB")]
    hot: Vec<String>,
    /// Rows of which more is better, whatever the file says
    #[arg(long, value_name = "GLOB")]
    higher_is_better: Vec<String>,
    /// Rows of which less is better, whatever the file says
    #[arg(long, value_name = "GLOB")]
    lower_is_better: Vec<String>,
}

impl Rows {
    pub(crate) fn options(&self, config: Option<&Config>) -> Options {
        let mut options = Options::default();
        options.filter.extend(&self.filter);
        options.hot.extend(&self.hot);
        options.higher_is_better.extend(&self.higher_is_better);
        options.lower_is_better.extend(&self.lower_is_better);
        config.inspect(|config| config.extend_options(&mut options));
        options
    }
}

/// The same choice for a command that reads many files, and has no hot rows.
#[derive(Debug, Args)]
pub(crate) struct Metrics {
    /// Only the benchmarks whose names match
    #[arg(short, long, value_name = "GLOB")]
    filter: Vec<String>,
    /// Metrics of which more is better, whatever the files say
    #[arg(long, value_name = "GLOB")]
    higher_is_better: Vec<String>,
    /// Metrics of which less is better, whatever the files say
    #[arg(long, value_name = "GLOB")]
    lower_is_better: Vec<String>,
}

impl Metrics {
    pub(crate) fn apply(&self, options: &mut Options) {
        options.filter.extend(&self.filter);
        options.higher_is_better.extend(&self.higher_is_better);
        options.lower_is_better.extend(&self.lower_is_better);
    }
}

/// The params that do not keep two rows apart.
#[derive(Debug, Args)]
pub(crate) struct IgnoredParams {
    /// Compare rows that differ only in this param, such as a setting
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Rows")]
    ignore_param: Vec<String>,
}

impl IgnoredParams {
    pub(crate) fn apply(&self, options: &mut Options) {
        options.ignore_params.clone_from(&self.ignore_param);
    }
}
