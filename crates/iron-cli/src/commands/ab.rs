use std::path::PathBuf;
use std::time::Duration;

use iron_config::{Commands, Config, parse_duration};
use iron_gate::{Keep, Request, Settings, Source};

use super::bench::save_sides;
use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::output_flags::FromOutput;
use crate::{environment, flags, progress, ui};

/// Compare two commands live, or rank several
///
/// They run by turns in random order, and need no iron.toml and no repository. iron stops as soon
/// as every row is decided, and Ctrl-C reports what there is so far.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron ab 'gzip -1 -c README.md' 'gzip -9 -c README.md'
  iron ab 'make -j1' 'make -j2' 'make -j4' --prepare 'make clean'
  iron ab './old.test -test.bench=.' './new.test -test.bench=.' --format go
  iron ab ./old ./new --metric 'speed=([0-9.]+) t/s' --higher-is-better speed
  iron ab ./old ./new --check 'ppl=PPL = ([0-9.]+)' --agree-within 0.1%
  iron ab ./old ./new --runs 3 --save runs
  iron ab ./old ./new --runs 10 --resume runs")]
pub(crate) struct Args {
    /// The baseline's command
    #[arg(value_name = "CMD_A")]
    baseline: String,
    /// The candidate's command
    #[arg(value_name = "CMD_B")]
    candidate: String,
    /// More commands, which are all ranked; those that are beaten stop early
    #[arg(value_name = "CMD", conflicts_with_all = ["save", "resume", "together"])]
    others: Vec<String>,
    /// Judge the rows that the commands print in this format, or "auto", instead of timing them
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    /// Read the rows from this file or folder, which both commands write
    #[arg(long, value_name = "PATH")]
    output: Option<String>,
    /// Save the two sides in this folder, as a.json and b.json, after every pair
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Add pairs to those that --save kept in this folder; --runs is then the total
    #[arg(long, value_name = "DIR")]
    resume: Option<PathBuf>,
    #[command(flatten)]
    measure: flags::Measure,
    /// Run both at once on one core and time them by CPU time, unless they wait or use several cores
    #[arg(long)]
    together: bool,
    /// With --together, run this many pairs at once, each on a core of its own
    #[arg(long, value_name = "N", requires = "together", help_heading = "Measuring")]
    jobs: Option<std::num::NonZeroUsize>,
    /// Run this before each run, untimed
    #[arg(long, value_name = "CMD")]
    prepare: Option<String>,
    /// How long one run may take [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Also judge these built-in figures, such as read_bytes
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    judge: Vec<String>,
    /// The chip that does the work
    #[arg(long, value_name = "KIND", value_parser = ["cpu", "gpu"], default_value = "cpu")]
    device: String,
    #[command(flatten)]
    from_output: FromOutput,
    #[command(flatten)]
    compare: flags::Compare,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let keep = match (&self.save, &self.resume) {
            (Some(save), Some(resume)) if save != resume => {
                let error =
                    Error::new("--resume saves in its own folder, and --save names another");
                return Err(error.hint("leave out --save, or copy the folder and resume the copy"));
            }
            (_, Some(folder)) => Some(Keep::Resumed(folder)),
            (save, None) => save.as_deref().map(Keep::Afresh),
        };
        let config = environment::config()?;
        let mut commands = Commands::default();
        let is_race = !self.others.is_empty();
        commands.commands = [vec![self.baseline, self.candidate], self.others].concat();
        commands.formats =
            config.as_ref().map(|config| config.formats().clone()).unwrap_or_default();
        (commands.format, commands.output) = (self.format, self.output);
        (commands.prepare, commands.timeout) = (self.prepare, self.timeout);
        (commands.judge, commands.gpu) = (self.judge, self.device == "gpu");
        let mut settings = self.measure.settings(self.compare.options(config.as_ref()))?;
        settings.plan.together = Some(self.together);
        settings.plan.jobs = self.jobs.map(usize::from);
        self.from_output.apply(&mut commands, &settings.options)?;
        let commands = Config::of_commands(commands, &environment::folder()?)?;
        if is_race {
            return race(&commands, &settings, &self.compare.outcome);
        }
        let mut request = Request::new(&commands, &settings);
        (request.baseline, request.policy) = (Source::WorkingTree, self.compare.outcome.policy());
        request.keep = keep;
        let outcome = progress::shown(|progress| iron_gate::run(&request, progress))?;
        let folder = self.resume.as_deref().or(self.save.as_deref());
        let mut invocation = flags::invocation(iron_render::Compared::Commands, &settings);
        invocation.saved_in = folder.map(|folder| folder.display().to_string());
        // The gate has only warned if it could not save them, and the runs must not be lost.
        let saved = folder.map_or(Exit::Success, |folder| save_sides(&outcome, folder));
        Ok(saved.max(self.compare.outcome.conclude(outcome, invocation)?))
    }
}

fn race(commands: &Config, settings: &Settings, flags: &flags::Verdicts) -> Result<Exit> {
    if flags.report.is_junit() {
        let error = Error::new("JUnit reports passes and failures, and a ranking has none");
        return Err(error.hint("choose another --report, or compare two commands"));
    }
    let (race, status) =
        progress::shown(|progress| iron_gate::race(commands, settings, &flags.policy(), progress))?;
    ui::report(&iron_render::race(&race, &flags.report.view()))?;
    Ok(status.into())
}
