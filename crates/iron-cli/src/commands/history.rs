use std::collections::BTreeMap;
use std::path::PathBuf;

use iron_gate::history;
use iron_readers::Reader;
use iron_runner::Config;
use iron_verdict::{Options, Verdict};

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::{environment, flags, input, progress, ui};

/// Find the steps and the slow drift in a history of results
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron history
  iron history --measure v1.0..HEAD --points 10
  iron history results/*.json
  iron history dev/bench/data.js --report html > history.html")]
pub(crate) struct Args {
    /// Result files, oldest first, or github-action-benchmark's data.js [default: this chip's
    /// baseline, through git's history]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The files' format, or a mapping of iron.toml [default: by content]
    #[arg(long, value_name = "NAME", requires = "files")]
    format: Option<String>,
    /// Build commits from OLD to NEW, and measure each live against the newest
    #[arg(long, value_name = "OLD..NEW", conflicts_with = "files")]
    measure: Option<String>,
    /// How many commits to measure, both ends included; they share the budget, and each gets 20
    /// pairs unless --runs is given
    #[arg(
        long,
        value_name = "N",
        default_value = "8",
        requires = "measure",
        conflicts_with = "files"
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    points: u32,
    #[command(flatten)]
    selection: flags::Metrics,
    #[command(flatten)]
    ignored: flags::IgnoredParams,
    #[command(flatten)]
    limits: flags::Measure,
    #[command(flatten)]
    pairs: flags::Pairs,
    #[command(flatten)]
    threshold: flags::Threshold,
    #[command(flatten)]
    report: flags::Report,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let config = environment::config()?;
        let config = config.as_ref();
        let options = self.options(config);
        let found = if let Some(range) = &self.measure {
            let (config, mut settings) =
                (environment::project(config)?, self.limits.settings(options)?);
            settings.plan.filter = std::mem::take(&mut settings.options.filter);
            self.pairs.apply(&mut settings.plan);
            let points = self.points as usize;
            progress::shown(|progress| history::measure(range, points, config, &settings, progress))
        } else if self.files.is_empty() {
            let (root, chip) = (environment::root(config)?, environment::device());
            history::from_baseline(&root, chip.as_deref(), config, &options)
        } else {
            input::check_one_stdin(&self.files)?;
            let none = BTreeMap::new();
            let reader =
                Reader::new(self.format.as_deref(), config.map_or(&none, Config::formats))?;
            history::from_files(&self.files, &reader, config, &options)
        };
        let found = found.map_err(with_next_step)?;
        ui::report(&iron_render::history(&found, &self.report.view()))?;

        let mut changes = found.series.iter().flat_map(|series| &series.changes);
        if changes.any(|change| change.verdict == Verdict::Unknown) {
            ui::hint(
                "series with no known direction get no verdict; give it with --lower-is-better or \
                 --higher-is-better",
            );
        }
        if matches!(&self.files[..], [only] if only.is_dir()) {
            ui::hint(
                "a folder is read as the runs of one point; name its files to get one for each",
            );
        }
        Ok(Exit::Success)
    }

    fn options(&self, config: Option<&Config>) -> Options {
        let mut options = Options::default();
        self.selection.apply(&mut options);
        self.ignored.apply(&mut options);
        config.inspect(|config| config.extend_options(&mut options));
        self.threshold.apply(&mut options);
        options
    }
}

fn with_next_step(error: history::Error) -> Error {
    let hint = match error {
        history::Error::Gate(iron_gate::Error::NoRepository) => {
            return Error::new("this is not a git repository, so it has no history")
                .hint("name result files, oldest first, or a data.js of github-action-benchmark");
        }
        history::Error::Gate(error) => return error.into(),
        history::Error::NoBaseline(_) => {
            "`iron history --measure OLD..NEW` needs no baseline, and the variable IRON_DEVICE \
             names another chip"
        }
        history::Error::AllSkipped(_) => {
            "`iron history --measure OLD..NEW` needs two commits that can build and run the benchmarks of iron.toml"
        }
        history::Error::NoMatch(_) => "without --filter, the report lists every name",
        history::Error::DataJs { .. } => {
            "copy it again from the branch that the action writes: \
             `git show gh-pages:dev/bench/data.js > data.js`"
        }
        history::Error::Range { .. } => "name an older and a newer commit, as in v1.0..HEAD",
        _ => return error.into(),
    };
    Error::from(error).hint(hint)
}
