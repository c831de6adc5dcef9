use std::path::PathBuf;

use iron_analysis::calibrate;
use iron_gate::{Destination, take_snapshots};

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::store::{Save, announce};
use crate::{environment, flags, input, progress, ui};

/// Measure each metric's noise floor, and write it into this chip's baseline
///
/// It takes several snapshots of unchanged code. Snapshots from different days are the better
/// evidence, since a baseline is compared with another day's results too.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron calibrate
  iron calibrate --from monday.json tuesday.json friday.json")]
pub(crate) struct Args {
    /// Use these snapshots instead of measuring
    #[arg(long, value_name = "FILE", num_args = 1..)]
    from: Vec<PathBuf>,
    #[command(flatten)]
    format: input::Format,
    /// How many snapshots to take
    #[arg(long = "captures", value_name = "N", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    snapshots: u32,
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
        let (config, key) = (environment::config_or_empty()?, self.save.key()?);
        let options = self.rows.options(Some(&config));
        let mut settings = environment::settings(options.clone());
        let mut snapshots = match &self.from[..] {
            [] => {
                environment::project(environment::config()?.as_ref())?;
                settings = self.measure.settings(options.clone())?;
                settings.plan.budget = settings.plan.budget.map(|whole| whole / self.snapshots);
                let count = self.snapshots as usize;
                progress::shown(|progress| take_snapshots(&config, &settings, count, progress))?
            }
            [_] => {
                return Err(Error::new("one snapshot shows no noise")
                    .hint("give two or more; five are better"));
            }
            files => {
                let inputs = self.format.inputs(Some(&config))?;
                files.iter().map(|file| inputs.read(file)).collect::<Result<_>>()?
            }
        };
        let save = |snapshot, destination| -> Result<Exit> {
            let mut request = self.save.request((&config, &settings), key.as_ref(), destination);
            request.results = Some(snapshot);
            Ok(announce(iron_gate::snap(request, &mut |_| {})?))
        };
        if environment::is_interrupted() {
            snapshots.pop_if(|last| last.partial);
            for snapshot in snapshots {
                save(snapshot, Destination::Snapshots)?;
            }
            ui::hint("`iron calibrate --from` takes the snapshots that were finished");
            return Ok(Exit::Interrupted);
        }
        if self.from.iter().any(|file| {
            self.from
                .iter()
                .filter(|other| other.canonicalize().ok() == file.canonicalize().ok())
                .count()
                > 1
        }) {
            return Err(Error::new("a snapshot is given twice, which would hide the noise")
                .hint("give each once"));
        }
        if !self.save.force {
            iron_gate::check_same_code(&snapshots, config.root())?;
        }
        let calibration = calibrate(snapshots, &options)?;
        ui::report(&iron_render::calibration(&calibration, &self.report.view()))?;
        let has_failed = self.from.is_empty() && calibration.baseline.has_failures();
        let destination = self.output.as_deref().map_or(Destination::Baseline, Destination::File);
        Ok(save(calibration.baseline, destination)?.max(Exit::failure_if(has_failed)))
    }
}
