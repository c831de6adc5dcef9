//! A chip's baseline, through git's history.

use std::path::Path;

use iron_baseline::{Repository, baseline_paths, chip_slug};
use iron_config::Config;
use iron_envelope::{Caveat, CaveatKind};
use iron_history::{History, Timeline};
use iron_host::{Machine, Target};
use iron_readers::Reader;
use iron_verdict::Options;

use super::Error;
use super::timeline::{conclude, revision_of};

/// Every version of a chip's baseline that was committed up to HEAD, for the project in `root`.
/// Without a `chip` it takes this machine's. A version that cannot be read is skipped and listed.
pub fn from_baseline(
    root: &Path,
    chip: Option<&str>,
    config: Option<&Config>,
    options: &Options,
) -> Result<History, Error> {
    let repository = Repository::discover(root)?.ok_or(crate::Error::NoRepository)?;
    let paths = baseline_paths(&chip_name(root, chip, config)?);
    let name = paths[0].display().to_string();
    let mut timeline = Timeline::new(options);
    if repository.is_shallow() {
        let message = "this is a shallow clone, so older baselines may be missing; \
                       `git fetch --unshallow` gets them";
        timeline.warn(Caveat::new(CaveatKind::Incomplete, message));
    }
    let ancestry = repository.ancestry()?;
    let (mut previous_hash, mut is_stored) = (None, false);
    for path in paths.iter().rev() {
        repository.visit_versions(path, |saved, bytes| {
            is_stored = true;
            let mut snapshot = match Reader::default().read_bytes(bytes, &name) {
                Ok(snapshot) => snapshot,
                Err(error) => {
                    timeline.skip(revision_of(saved), error.to_string());
                    return;
                }
            };
            config.inspect(|config| config.apply_tolerance(&mut snapshot));
            // A baseline is committed after the commit that it measured. Where a rebase or a squash has
            // replaced that commit, or only part of the file was renewed, the later one stands in.
            let hash = snapshot.git_sha.as_ref().filter(|_| snapshot.git_sha != previous_hash);
            let measured = hash.and_then(|hash| ancestry.ancestor(hash, &saved.hash));
            timeline.add_snapshot(revision_of(measured.unwrap_or(saved)), &snapshot);
            previous_hash = snapshot.git_sha;
        })?;
    }
    if !is_stored {
        return Err(Error::NoBaseline(name));
    }
    conclude(timeline, name, options)
}

fn chip_name(
    root: &Path,
    given: Option<&str>,
    config: Option<&Config>,
) -> Result<String, crate::Error> {
    let chip = match given {
        Some(chip) => Some(chip.to_owned()),
        None => {
            let machine =
                config.map_or_else(|| Machine::probe(Target::Cpu, &[], root), Config::machine);
            machine?.chip()
        }
    };
    chip.filter(|chip| !chip_slug(chip).is_empty()).ok_or(crate::Error::NamelessChip)
}
