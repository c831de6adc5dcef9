use std::path::PathBuf;

use iron_envelope::Envelope;
use iron_gate::Project;
use iron_runner::Config;
use iron_verdict::{Options, calibrate};

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::store::Save;
use crate::{environment, flags, input, progress, ui};

/// Measure each metric's noise floor, and write it into this chip's baseline
///
/// It takes several captures of unchanged code. Captures from different days are the better
/// evidence, since a baseline is compared with another day's results too.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron calibrate
  iron calibrate --from monday.json tuesday.json friday.json")]
pub(crate) struct Args {
    /// Use these captures instead of measuring
    #[arg(long, value_name = "FILE", num_args = 1..)]
    from: Vec<PathBuf>,
    #[command(flatten)]
    format: input::Format,
    /// How many captures to take
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..))]
    captures: u32,
    /// Write to this file instead of the baseline
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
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
        let mut captures = match &self.from[..] {
            [] => self.measure(environment::project(config)?, options.clone())?,
            [_] => {
                return Err(Error::new("one capture shows no noise")
                    .hint("give two or more; five are better"));
            }
            files => {
                let inputs = self.format.inputs(config)?;
                files.iter().map(|file| inputs.read(file)).collect::<Result<_>>()?
            }
        };
        if environment::is_interrupted() {
            captures.pop_if(|last| last.partial);
            captures.iter_mut().try_for_each(|capture| writer.snapshot(capture, None))?;
            ui::hint("`iron calibrate --from` takes the captures that were finished");
            return Ok(Exit::Interrupted);
        }
        if self.from.iter().any(|file| {
            self.from
                .iter()
                .filter(|other| other.canonicalize().ok() == file.canonicalize().ok())
                .count()
                > 1
        }) {
            return Err(Error::new("a capture is given twice, which would hide the noise")
                .hint("give each once"));
        }
        if !self.save.force {
            iron_gate::check_same_code(&captures, &writer.root)?;
        }
        let mut calibration = calibrate(captures, &options)?;
        ui::report(&iron_report::calibration(&calibration, &self.report.view()))?;
        let baseline = &mut calibration.baseline;
        if self.output.as_deref().is_some_and(|path| !writer.is_baseline(path)) {
            writer.snapshot(baseline, self.output.as_deref())?;
        } else {
            writer.check(baseline)?;
            writer.baseline(baseline, self.output.as_deref(), &options)?;
        }
        Ok(Exit::failure_if(self.from.is_empty() && baseline.has_failures()))
    }

    fn measure(&self, config: &Config, options: Options) -> Result<Vec<Envelope>> {
        let mut settings = self.measure.settings(options)?;
        settings.plan.budget = settings.plan.budget.map(|whole| whole / self.captures);
        let (mut project, mut captures) = (Project::open(config, &settings)?, Vec::new());
        while captures.len() < self.captures as usize && !environment::is_interrupted() {
            ui::note(format!("capture {} of {}", captures.len() + 1, self.captures));
            match progress::shown(|progress| project.capture(progress)) {
                Err(_) if environment::is_interrupted() => {}
                capture => captures.push(capture?),
            }
        }
        Ok(captures)
    }
}
