mod add;
mod shared;
mod site;

use clap::Subcommand;
use iron_catalog::{Annotation, Field, Filter, Tier};
use iron_verdict::Options;

use self::shared::{Location, count, given, with_next_step};
use crate::error::Result;
use crate::exit::Exit;
use crate::{flags, ui};

/// Keep many people's results, and find the releases that are slower
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron catalog add bench.json --operator lab-1 --runtime 'vllm 0.6.4'
  iron catalog regressions
  iron catalog site -o site")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    place: Location,
}

#[derive(Debug, Subcommand)]
enum Command {
    Add(add::Args),
    List(List),
    Show(Show),
    Regressions(Regressions),
    Annotate(Annotate),
    Site(site::Args),
}

/// List the rows, each with its confidence
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron catalog list --runtime llama.cpp --device 4090 --confidence high
  iron catalog list --driver unknown --report json")]
struct List {
    #[command(flatten)]
    subject: Subject,
    /// Only this operator's rows
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    /// Only drivers that hold this text
    #[arg(long, value_name = "TEXT")]
    driver: Option<String>,
    /// Only toolkits that hold this text
    #[arg(long, value_name = "TEXT")]
    toolkit: Option<String>,
    /// Only OS labels that hold this text
    #[arg(long, value_name = "TEXT")]
    os: Option<String>,
    /// Only model builds that hold this text
    #[arg(long, value_name = "TEXT")]
    model_build: Option<String>,
    /// Only this tier and those above it: low, moderate, high or very-high
    #[arg(long, value_name = "TIER")]
    confidence: Option<Tier>,
    #[command(flatten)]
    report: flags::Report,
}

/// The filters that rows and findings share.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Filters (any spelling; `unknown` finds the blanks)")]
struct Subject {
    /// Only this runtime, or this version of it
    #[arg(long, value_name = "RUNTIME")]
    runtime: Option<String>,
    /// Only devices that hold this text
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
    /// Only models that hold this text
    #[arg(long, value_name = "TEXT")]
    model: Option<String>,
    /// Only quantizations that hold this text
    #[arg(long, value_name = "TEXT")]
    quantization: Option<String>,
    /// Only workloads that hold this text
    #[arg(long, value_name = "TEXT")]
    workload: Option<String>,
}

/// Show one row, with every reason for its confidence
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  iron catalog show c510")]
struct Show {
    /// The row's id, or the start of it
    id: String,
    #[command(flatten)]
    report: flags::Report,
}

/// Show where a newer version is slower, and the rows that stand out
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  iron catalog regressions --runtime vllm --report markdown")]
struct Regressions {
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    threshold: flags::Threshold,
    #[command(flatten)]
    report: flags::Report,
}

/// Record that a release changed its kernels, so that earlier rows drop a tier
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  iron catalog annotate 'vllm 0.7.0' --note 'new attention kernels'"
)]
struct Annotate {
    /// The runtime and the version that made the change
    #[arg(value_name = "RELEASE", num_args = 1..=2, required_unless_present = "runtime")]
    release: Vec<String>,
    /// The same, as a flag
    #[arg(long, value_name = "RELEASE")]
    runtime: Option<String>,
    /// What changed
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let place = &self.place;
        match self.command {
            Command::Add(args) => args.run(place),
            Command::List(args) => args.run(place),
            Command::Show(args) => args.run(place),
            Command::Regressions(args) => args.run(place),
            Command::Annotate(args) => args.run(place),
            Command::Site(args) => args.run(place),
        }?;
        Ok(Exit::Success)
    }
}

impl Subject {
    fn filter(&self) -> Filter {
        let fields = [
            (Field::Runtime, &self.runtime),
            (Field::Device, &self.device),
            (Field::Model, &self.model),
            (Field::Quantization, &self.quantization),
        ];
        let filter =
            given(fields).fold(Filter::default(), |all, (field, text)| all.with(field, text));
        self.workload.iter().fold(filter, |all, text| all.with_workload(text))
    }
}

impl List {
    fn run(self, place: &Location) -> Result<()> {
        let fields = [
            (Field::Operator, &self.operator),
            (Field::Driver, &self.driver),
            (Field::Toolkit, &self.toolkit),
            (Field::Os, &self.os),
            (Field::ModelBuild, &self.model_build),
        ];
        let filter = self.subject.filter().with_confidence(self.confidence.unwrap_or_default());
        let filter = given(fields).fold(filter, |all, (field, text)| all.with(field, text));
        Ok(ui::report(&iron_render::catalog::list(&place.open()?, &filter, &self.report.view()))?)
    }
}

impl Show {
    fn run(self, place: &Location) -> Result<()> {
        let catalog = place.open()?;
        let row = catalog.row(&self.id).map_err(with_next_step)?;
        Ok(ui::report(&iron_render::catalog::show(&catalog, row, &self.report.view()))?)
    }
}

impl Regressions {
    fn run(self, place: &Location) -> Result<()> {
        let (folder, mut threshold) = (place.folder(), Options::default());
        self.threshold.apply(&mut threshold);
        let settings = folder.settings()?.with_band(threshold.tolerance, threshold.noise_floor);
        let catalog = folder.open_with(settings, place.today()).map_err(with_next_step)?;
        let (filter, view) = (self.subject.filter(), self.report.view());
        Ok(ui::report(&iron_render::catalog::regressions(&catalog, &filter, &view))?)
    }
}

impl Annotate {
    fn run(self, place: &Location) -> Result<()> {
        let release = Vec::from_iter(self.runtime.into_iter().chain(self.release)).join(" ");
        let annotation = Annotation::new(&release, self.note.as_deref())?;
        let is_new = place.folder().annotate(&annotation)?;
        let catalog = place.open()?;
        let earlier = catalog.rows().iter().filter(|row| annotation.outdates(&row.runtime)).count();
        let Annotation { runtime, version, .. } = &annotation;
        let recorded = if is_new { "Recorded" } else { "Already recorded" };
        ui::note(format!(
            "{recorded}: {runtime} {version} changed its kernels. It lowers {}.",
            count(earlier, "earlier row")
        ));
        if !catalog.rows().iter().any(|row| row.runtime.name.as_ref() == Some(runtime)) {
            ui::warn(format!("no row is of `{runtime}`; check its spelling"));
        }
        Ok(())
    }
}
