//! Two commands against each other, with no project.

use std::path::Path;

use iron_envelope::{Caveat, CaveatKind};
use iron_runner::{Commands, Config, Focus, Progress, Runner};

use crate::{Error, Outcome, Settings};

/// Compares two commands live, in the folder `root`.
pub fn compare_commands(
    commands: Commands,
    root: &Path,
    settings: &Settings,
    progress: &mut Progress<'_>,
) -> Result<Outcome, Error> {
    let [old, new] = commands.commands.clone();
    let config = Config::of_commands(commands, root)?;
    let mut live = Runner::new(&config, &settings.plan)?.live(
        &Focus::default(),
        &settings.options,
        progress,
    )?;
    for side in [&mut live.baseline, &mut live.candidate] {
        side.device = settings.device.clone().or(side.device.take());
        if old.trim() == new.trim() {
            let message = "both sides are the same command, so this is a noise test, not a pass";
            side.caveats.push(Caveat::new(CaveatKind::SameCode, message));
        }
    }
    let mut comparison = live.compare(&settings.options);
    let base = format!("`{old}`");
    (comparison.baseline_path, comparison.candidate_path) = (old, new);
    Ok(Outcome::of_live(comparison, live, &base))
}
