use iron_catalog::{Conflict, Details, Field, Intake, Stored};
use iron_envelope::Envelope;
use jiff::civil::Date;

use super::shared::{self, Location, count, given, with_next_step};
use crate::commands::each_file::Files;
use crate::error::{Error, Result};
use crate::{environment, ui};

/// Submit result files, and make the catalog if need be
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  iron catalog add bench.json --operator lab-1 --runtime 'vLLM v0.6.4' \\
      --driver 550.54 --toolkit 'CUDA 12.4' --os 'Ubuntu 24.04' \\
      --model-build maker/model.safetensors")]
pub(super) struct Args {
    #[command(flatten)]
    files: Files,
    /// Let the flags correct what the file says; the row records each correction
    #[arg(long = "override")]
    overrides: bool,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "What the file lacks (`n/a` where it does not apply)")]
struct Flags {
    /// Who measured; a signed file's operator is its key
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    /// The runtime and its version, such as 'vllm 0.6.4'
    #[arg(long, value_name = "TEXT")]
    runtime: Option<String>,
    /// The GPU driver's version
    #[arg(long, value_name = "TEXT")]
    driver: Option<String>,
    /// The CUDA, ROCm or Metal toolkit, such as 'CUDA 12.4'
    #[arg(long, value_name = "TEXT")]
    toolkit: Option<String>,
    /// The operating system, such as 'Ubuntu 24.04'
    #[arg(long, value_name = "TEXT")]
    os: Option<String>,
    /// The model file's SHA-256, or its publisher and name
    #[arg(long, value_name = "TEXT")]
    model_build: Option<String>,
    /// The model
    #[arg(long, value_name = "TEXT")]
    model: Option<String>,
    /// The number format of the weights, such as Q4_K_M
    #[arg(long, value_name = "TEXT")]
    quantization: Option<String>,
    /// The hardware
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
    /// The load, such as 'concurrency=8'; only rows of one workload are compared
    #[arg(long, value_name = "TEXT")]
    workload: Option<String>,
    /// The day of the measurement, such as 2026-05-18
    #[arg(long, value_name = "DATE", value_parser = date_or_blank)]
    date: Option<Day>,
}

#[derive(Debug, Clone, Copy)]
struct Day(Option<Date>);

fn date_or_blank(text: &str) -> std::result::Result<Day, String> {
    let is_blank = ["", "unknown", "n/a", "—"].contains(&text.trim().to_lowercase().as_str());
    (!is_blank).then(|| shared::date(text)).transpose().map(Day)
}

impl Args {
    pub(super) fn run(self, place: &Location) -> Result<()> {
        // East of UTC it may already be tomorrow.
        let is_future = |day: &Date| day.yesterday().is_ok_and(|before| before > place.today());
        if let Some(day) = self.flags.date.and_then(|day| day.0).filter(is_future) {
            return Err(Error::new(format!("--date {day} is in the future"))
                .hint("give the day of the measurement, as year-month-day"));
        }
        let details = self.flags.details();
        // Every file is read before any is stored, so that a bad one adds nothing.
        let intakes = self.files.read(environment::config()?.as_ref(), |name, file, bytes| {
            let intake = self.intake(&name, &file, bytes, &details);
            intake.map_err(|error| error.about(&name)).map(|intake| (name, intake))
        })?;
        let folder = place.folder();
        for (name, intake) in &intakes {
            let outcomes = folder.add(&intake.submissions).map_err(with_next_step)?;
            let mut lines = String::new();
            for (submission, outcome) in intake.submissions.iter().zip(&outcomes) {
                let word = match outcome {
                    Stored::New => "added",
                    Stored::Unchanged => "unchanged",
                    _ => "merged",
                };
                lines += &format!("{} {word} {}\n", submission.id(), iron_render::printable(name));
            }
            ui::report(&lines)?;
            if intake.corrections.is_empty() {
                explain_copies(name, &outcomes);
            } else {
                explain_ignored_corrections(name, intake, place)?;
            }
        }
        Ok(())
    }

    fn intake(
        &self,
        name: &str,
        file: &Envelope,
        bytes: &[u8],
        details: &Details,
    ) -> Result<Intake> {
        let signer = match iron_readers::signature::verify(bytes, &[]) {
            Ok(verified) => Some(verified.signer.fingerprint()),
            Err(error) if error.is_unsigned() => None,
            Err(error) => {
                return Err(
                    Error::from(error).hint("submit it as it was signed, or without its signature")
                );
            }
        };
        let split = if self.overrides { Intake::overriding } else { Intake::new };
        let intake = split(file, signer.as_deref(), details)?;
        if let Some(signer) = signer.filter(|_| self.flags.operator.is_some()) {
            ui::warn(format!("{name} is signed, so its operator is the key {signer}"));
        }
        for conflict in &intake.conflicts {
            let (about, kept, ignored) = (&conflict.about, &conflict.kept, &conflict.ignored);
            ui::warn(format!("{name} gives the {about} as `{kept}`, so `{ignored}` was not used"));
        }
        if !intake.conflicts.is_empty() {
            ui::hint("if the file is wrong, --override lets the flags correct it");
        }
        for Conflict { about, kept, ignored, .. } in &intake.corrections {
            ui::note(format!("{name} gives the {about} as `{ignored}`, which `{kept}` overrides"));
        }
        if !intake.mixed.is_empty() {
            let fields = Vec::from_iter(intake.mixed.iter().map(Field::to_string)).join(", ");
            ui::warn(format!("{name} has several values for these, so none was used: {fields}"));
            ui::hint("submit one file for each model and each version of the runtime");
        }
        for label in &intake.left_out {
            ui::warn(format!("{name}: `{label}` failed or has no number, and was left out"));
        }
        Ok(intake)
    }
}

/// An earlier account of the same measurement can outrank a correction.
fn explain_ignored_corrections(name: &str, intake: &Intake, place: &Location) -> Result<()> {
    let catalog = place.open()?;
    for submission in &intake.submissions {
        let row = catalog.row(submission.id())?;
        if !submission.corrections().iter().all(|own| row.corrections.contains(own)) {
            ui::warn(format!("{name}: row {} keeps an earlier account of it", row.id));
            ui::hint(
                "give the same --operator as that account, or delete its file from the catalog",
            );
        }
    }
    Ok(())
}

fn explain_copies(name: &str, outcomes: &[Stored]) {
    let earlier = outcomes.iter().filter_map(|outcome| match outcome {
        Stored::Merged(path) => Some(path),
        _ => None,
    });
    if let [first, rest @ ..] = earlier.collect::<Vec<_>>().as_slice() {
        let copies = count(rest.len() + 1, "measurement");
        ui::note(format!("{name}: the catalog already had {copies} of it; a copy counts once."));
        ui::hint(format!(
            "to replace a field, delete the earlier file, such as {}",
            first.display()
        ));
    }
}

impl Flags {
    fn details(&self) -> Details {
        let fields = [
            (Field::Operator, &self.operator),
            (Field::Runtime, &self.runtime),
            (Field::Driver, &self.driver),
            (Field::Toolkit, &self.toolkit),
            (Field::Os, &self.os),
            (Field::ModelBuild, &self.model_build),
            (Field::Model, &self.model),
            (Field::Quantization, &self.quantization),
            (Field::Device, &self.device),
        ];
        let details =
            given(fields).fold(Details::default(), |all, (field, text)| all.with(field, text));
        let details = self.workload.iter().fold(details, Details::with_workload);
        self.date.and_then(|day| day.0).into_iter().fold(details, Details::with_date)
    }
}
