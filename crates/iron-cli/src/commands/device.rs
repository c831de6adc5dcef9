use iron_baseline::chip_slug;
use iron_build::{Build, Builder};
use iron_envelope::Envelope;
use iron_host::{Machine, Target};
use iron_render::{Format, View};
use iron_runner::Config;

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::{environment, flags, ui};

/// Show the chip, and all else that is recorded with a measurement
///
/// The slug names this chip's file in baselines/. The variable IRON_DEVICE overrides the chip's
/// name. The commands under `[context]` in iron.toml are run; nothing is built.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron device
  iron device --json | jq -r .slug")]
pub(crate) struct Args {
    #[command(flatten)]
    subject: Subject,
}

/// The flags of the commands that report on the machine.
#[derive(Debug, clap::Args)]
pub(super) struct Subject {
    /// The chip is the GPU, as with device = "gpu" in iron.toml
    #[arg(long)]
    gpu: bool,
    /// Short for --report json
    #[arg(long, conflicts_with = "report")]
    json: bool,
    #[command(flatten)]
    report: flags::Report,
}

impl Subject {
    pub(super) fn target(&self, config: &Config) -> Target {
        if self.gpu { Target::Gpu } else { config.target() }
    }

    pub(super) fn view(&self) -> View {
        if self.json { View::new(Format::Json) } else { self.report.view() }
    }
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let mut snapshot = self.describe(&environment::config_or_empty()?)?;
        snapshot.rename_chip(environment::device());
        let slug = snapshot.chip().as_deref().map(chip_slug).filter(|slug| !slug.is_empty());
        ui::report(&iron_render::device(&snapshot, slug.as_deref(), &self.subject.view()))?;
        if slug.is_none() {
            ui::hint("a baseline needs a chip's name with a letter or digit; set IRON_DEVICE");
        }
        Ok(Exit::Success)
    }

    fn describe(&self, config: &Config) -> Result<Envelope> {
        let target = self.subject.target(config);
        let machine = Machine::probe(target, &config.gpu_selections(), config.root())?;
        if target == config.target() {
            match Builder::new(config, None, &Default::default())?.describe(&Build::of_tree(config))
            {
                Ok(snapshot) => return Ok(snapshot),
                // It often asks a program that has yet to be built.
                Err(error) => Error::from(error).about("[context] is left out").print_as_warning(),
            }
        }
        let mut snapshot = Envelope::new(Vec::new());
        (snapshot.device, snapshot.gpu_family) = (machine.device, machine.gpu_family);
        snapshot.context = machine.context;
        snapshot.context.extend(iron_host::toolchain(config.root()));
        Ok(snapshot)
    }
}
