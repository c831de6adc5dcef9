use std::path::{Path, PathBuf};
use std::thread;

use iron_envelope::Envelope;
use iron_gate::{Request, Source};
use iron_runner::Config;
use iron_verdict::Options;

use super::bench::show_runs;
use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::input::{self, Inputs};
use crate::signature::Trust;
use crate::{environment, flags, progress};

/// Compare two results of any known format
///
/// Each side is a file, a folder of runs, or - for stdin. Given only the baseline, iron measures
/// the benchmarks of iron.toml as the candidate.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron diff before.json after.json --strict
  iron diff old-1.txt old-2.txt old-3.txt --vs new-1.txt new-2.txt new-3.txt
  iron diff --within hyperfine.json
  iron diff --within llama-bench.json --by fa")]
pub(crate) struct Args {
    /// The baseline and the candidate; with --vs, the baseline's runs
    #[arg(value_name = "INPUT", required_unless_present = "within")]
    inputs: Vec<PathBuf>,
    /// The candidate's runs
    #[arg(long, value_name = "INPUT", num_args = 1..)]
    vs: Vec<PathBuf>,
    /// Compare each command or setting of one file with the first that did the same work
    #[arg(long, value_name = "FILE", conflicts_with_all = ["inputs", "vs"])]
    within: Option<PathBuf>,
    /// With --within, compare each value of these params with the first, among rows otherwise alike
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "within", conflicts_with_all = ["inputs", "vs"])]
    by: Vec<String>,
    #[command(flatten)]
    format: input::Format,
    /// Check first that a trusted key signed every input
    #[arg(long)]
    verify: bool,
    /// Accept only this public key; implies --verify
    #[arg(long, value_name = "FILE")]
    key: Vec<PathBuf>,
    /// Accept an intact file whose key nobody vouched for; implies --verify
    #[arg(long)]
    any_signer: bool,
    #[command(flatten)]
    compare: flags::Compare,
    #[command(flatten)]
    measure: flags::MeasureProject,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let config = match self.compare.outcome.gates() || self.verify {
            true => environment::config_held_to_base(self.compare.accepted())?,
            false => environment::config()?,
        };
        let config = config.as_ref();
        input::check_one_stdin(self.inputs.iter().chain(&self.vs))?;
        let mut inputs = self.format.inputs(config)?;
        if self.verify || self.any_signer || !self.key.is_empty() {
            inputs.trust = Some(Trust::new(&self.key, self.any_signer, config)?);
        }
        let options = self.compare.options(config);
        let [old, new] = match (&self.within, &self.inputs[..]) {
            (Some(file), _) => return self.compare_within(file, &inputs, options),
            _ if !self.vs.is_empty() => [&self.inputs[..], &self.vs],
            (_, [baseline]) => return self.measure_candidate(baseline, &inputs, config, options),
            (_, [_, _]) => [&self.inputs[..1], &self.inputs[1..]],
            _ => {
                return Err(Error::new(format!(
                    "there are {} inputs, and two sides",
                    self.inputs.len()
                ))
                .hint("put --vs between the baseline's files and the candidate's"));
            }
        };
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        crate::heap::grow_in_large_steps();
        let (baseline, candidate) = thread::scope(|scope| {
            let candidate = scope.spawn(|| inputs.read_all(new));
            (inputs.read_all(old), candidate.join().expect("reading does not panic"))
        });
        self.conclude([baseline?, candidate?], [old, new].map(input::names), options)
    }

    fn compare_within(&self, file: &Path, inputs: &Inputs<'_>, options: Options) -> Result<Exit> {
        let (snapshot, name) = (inputs.read(file)?, input::name(file));
        let (sides, first) = match &self.by[..] {
            [] => (iron_readers::within(&snapshot), "its first command".into()),
            by => (
                iron_readers::within_by(&snapshot, by, &options.ignore_params),
                format!("its first value of {}", by.join(" and ")),
            ),
        };
        let sides = sides.map_err(|error| Error::from(error).about(&name))?;
        let names = [&first, "the others"].map(|part| format!("{name}, {part}"));
        self.conclude(sides, names, options)
    }

    fn measure_candidate(
        &self,
        path: &Path,
        inputs: &Inputs<'_>,
        config: Option<&Config>,
        options: Options,
    ) -> Result<Exit> {
        let (envelope, name) = (inputs.read(path)?, input::name(path));
        let config = environment::project(config)
            .map_err(|error| error.hint("name the candidate too, or run `iron init`"))?;
        let settings = self.measure.settings(options)?;
        let mut request = Request::new(config, &settings);
        request.baseline = Source::Results { name: &name, envelope: &envelope };
        request.policy = self.compare.outcome.policy();
        let outcome = progress::shown(|progress| iron_gate::run(&request, progress))?;
        outcome.snapshot.as_ref().inspect(|runs| show_runs(runs, &settings.options));
        self.compare.outcome.conclude(outcome, Default::default())
    }

    fn conclude(&self, sides: [Envelope; 2], names: [String; 2], options: Options) -> Result<Exit> {
        let settings = environment::settings(options);
        let [old, new] =
            [0, 1].map(|at| Source::Results { name: &names[at], envelope: &sides[at] });
        let mut request = Request::between(old, new, &settings);
        request.policy = self.compare.outcome.policy();
        let outcome = iron_gate::run(&request, &mut |_| {})?;
        // Freeing a large suite row by row takes a tenth of the time, and iron is about to exit.
        std::mem::forget(sides);
        self.compare.outcome.conclude(outcome, Default::default())
    }
}
