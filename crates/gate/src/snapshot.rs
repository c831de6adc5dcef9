//! What may become a baseline, and where a snapshot goes.

use std::path::{Path, PathBuf};

use iron_baseline::{Repository, chip_slug};
use iron_envelope::{Clock, Envelope, Layout, write_atomically, write_under_free_name};
use iron_verdict::{Options, compare};

use crate::Error;
use crate::error::short;

/// Refuses a measurement that is of part of the suite, of no commit, of a failure, or not by the
/// user's own build and clock.
pub fn check_fit(capture: &Envelope) -> Result<(), Error> {
    let failed = capture.results.iter().find(|result| result.has_failed());
    let mut methods = capture.results.iter().filter_map(|result| result.pairing.as_ref()?.method);
    let is_retimed =
        methods.any(|method| method.clock != Clock::Wall || method.layout != Layout::AsBuilt);
    let faults = [
        capture.shard.map(|shard| format!("it is only shard {shard}")),
        capture.partial.then(|| "only part of the suite was measured".into()),
        capture.dirty.then(|| "the tree had uncommitted changes".into()),
        is_retimed.then(|| {
            "its runs are live pairs, for which iron changed the clock or the layout".into()
        }),
        failed.map(|result| format!("{} failed", result.label())),
    ];
    let faults: Vec<String> = faults.into_iter().flatten().collect();
    if faults.is_empty() { Ok(()) } else { Err(Error::Unfit(faults.join(", and "))) }
}

/// Refuses captures that are known to be of different code or chips, since what differs between
/// them is not noise. `root` is the project's folder.
pub fn check_same_code(captures: &[Envelope], root: &Path) -> Result<(), Error> {
    let mut chips = captures.iter().filter_map(|capture| capture.device.as_deref());
    if let Some(first) = chips.next()
        && let Some(other) = chips.find(|other| chip_slug(other) != chip_slug(first))
    {
        return Err(Error::Unfit(format!(
            "the captures are of different chips, {first} and {other}"
        )));
    }
    let mut commits = captures.iter().filter_map(|capture| capture.git_sha.as_deref());
    let Some(first) = commits.next() else { return Ok(()) };
    for other in commits.filter(|&other| other != first) {
        if !Repository::discover(root)?
            .is_some_and(|repo| repo.is_same_code(first, other).unwrap_or(false))
        {
            let [first, other] = [first, other].map(short);
            return Err(Error::Unfit(format!(
                "the captures are of different code, {first} and {other}"
            )));
        }
    }
    Ok(())
}

/// Gives a new baseline the noise floors of the old one, for each metric whose work is unchanged.
pub fn keep_floors(old: &Envelope, new: &mut Envelope) {
    for row in compare(old, new, &Options::default()).metrics {
        let ([Some(from), Some(to)], Some(_)) = (row.positions, row.basis) else { continue };
        let floor = old.results[from as usize].metric(&row.name).and_then(|metric| metric.noise);
        let mut metrics = new.results[to as usize].metrics.iter_mut();
        if let Some(metric) = metrics.find(|metric| metric.name == row.name) {
            metric.noise = metric.noise.or(floor);
        }
    }
}

/// A new file for a capture in the project's `.iron-snapshots`, which ignores itself in git.
/// The name is not reserved, so another process can be given the same one until it is written.
pub fn snapshot_path(root: &Path, capture: &Envelope) -> Result<PathBuf, Error> {
    Ok(snapshot_paths(root, capture)?.find(|path| !path.exists()).unwrap_or_default())
}

/// Writes `text`, the capture's JSON, to a new file in the project's `.iron-snapshots`, and gives
/// its path. Snapshots that are taken at once each get a file of their own.
#[doc(hidden)]
pub fn save_snapshot(root: &Path, capture: &Envelope, text: &str) -> Result<PathBuf, Error> {
    Ok(write_under_free_name(snapshot_paths(root, capture)?, text.as_bytes())?)
}

/// The paths that a capture may take, without end and the plainest first.
fn snapshot_paths(root: &Path, capture: &Envelope) -> Result<impl Iterator<Item = PathBuf>, Error> {
    let folder = root.join(".iron-snapshots");
    write_atomically(&folder.join(".gitignore"), b"*\n")?;
    let parts = [
        capture.timestamp.map(|time| time.strftime("%Y%m%d-%H%M%S").to_string()),
        capture.git_sha.as_deref().map(|commit| short(commit).to_owned()),
        capture.device.clone(),
    ];
    let name = chip_slug(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "));
    let name = if name.is_empty() { "snapshot" } else { &name[..name.floor_char_boundary(120)] };
    let name = name.to_owned();
    Ok((1..).map(move |number| match number {
        1 => folder.join(format!("{name}.json")),
        _ => folder.join(format!("{name}-{number}.json")),
    }))
}
