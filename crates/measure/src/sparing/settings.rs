//! What reaches every case of a workload, and is known before any run.

use std::path::Path;

use iron_reach::{Reason, Trees, changed_lock_file};
use iron_schedule::BySide;

use crate::built::BuiltWorkload;

/// Also tells `trees` which two programs stand for each other.
pub(super) fn why_all_reached(sides: BySide<&BuiltWorkload<'_>>, trees: &Trees) -> Option<Reason> {
    let BySide { baseline: old, candidate: new } = sides;
    let [ours, theirs] = [old, new].map(|own| {
        let recipe = &own.build.recipe;
        [
            ("the project's `build`", format!("{:?}", recipe.build)),
            ("its `env`", format!("{:?}", own.workload.env(&recipe.env))),
            ("its table in iron.toml", format!("{:?}", own.workload.bench)),
        ]
    });
    if let Some(((setting, _), _)) = ours.into_iter().zip(theirs).find(|(a, b)| a != b) {
        return Some(Reason::Setting(setting.into()));
    }

    let workload = new.workload;
    let is_compiled = workload.harness().is_some_and(|harness| harness.traits().is_compiled);
    if let Some((old, new)) = old.program.zip(new.program)
        && is_compiled
        && workload.command.is_empty()
    {
        // Its dependencies are in the program, so the comparison sees what a lock file changed.
        let files = [old, new].map(|program| Path::new(&program.words[0]));
        trees.pair(files);
        return trees.why_always_reached(files[1]);
    }
    if workload.command.contains("{artifact:") {
        for (old, new) in old.programs().iter().zip(&new.programs()) {
            trees.pair([old, new]);
        }
    }
    let lock_file = changed_lock_file(trees, &new.place.folder)?;
    Some(Reason::Setting(lock_file.display().to_string()))
}
