use std::time::Duration;

use iron_build::{Build, Form};
use iron_envelope::{Caveat, CaveatKind};
use iron_host::Machine;
use iron_measure::BuiltWorkload;

use super::device::Subject;
use crate::error::Result;
use crate::exit::Exit;
use crate::{environment, ui};

/// The kernel counts time in hundredths of a second, so this gives shares to one per cent.
const WINDOW: Duration = Duration::from_secs(1);

/// Find what would disturb a measurement now
///
/// It watches the machine for a second, and says what to do about each finding. It changes
/// nothing, and exits 0 whatever it finds.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron doctor
  iron doctor --json | jq -e '.findings == []'")]
pub(crate) struct Args {
    #[command(flatten)]
    subject: Subject,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let config = environment::config_or_empty()?;
        let target = self.subject.target(&config);
        let tree = Build::of_tree(&config);
        let built = config
            .workloads
            .iter()
            .map(|own| BuiltWorkload::new(&tree, own, Form::Snapshot, false));
        let programs = Vec::from_iter(built.flat_map(|built| built.programs()));
        let gpus = config.gpu_selections();
        let mut findings = iron_host::examine(target, &gpus, &programs, WINDOW);
        if let Err(no_gpu) = Machine::probe(target, &gpus, config.root()) {
            findings.insert(0, Caveat::new(CaveatKind::Unavailable, no_gpu.to_string()));
        }
        ui::report(&iron_render::disturbances(&findings, &self.subject.view()))?;
        Ok(Exit::Success)
    }
}
