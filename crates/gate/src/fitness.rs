//! What may become a baseline.

use std::path::Path;

use iron_baseline::{Repository, baseline_path, baseline_paths};
use iron_envelope::{Clock, Envelope, Layout};

use crate::error::{Error, short};

/// Refuses a measurement that is of part of the suite, of no commit, of a failure, or not by the
/// user's own build and clock.
pub(crate) fn check_fit(snapshot: &Envelope) -> Result<(), Error> {
    let failed = snapshot.results.iter().find(|result| result.has_failed());
    let mut methods = snapshot.results.iter().filter_map(|result| result.pairing.as_ref()?.method);
    let is_retimed =
        methods.any(|method| method.clock != Clock::Wall || method.layout != Layout::AsBuilt);
    let faults = [
        snapshot.shard.map(|shard| format!("it is only shard {shard}")),
        snapshot.partial.then(|| "only part of the suite was measured".into()),
        snapshot.dirty.then(|| "the tree had uncommitted changes".into()),
        is_retimed.then(|| {
            "its runs are live pairs, for which iron changed the clock or the layout".into()
        }),
        snapshot
            .results
            .iter()
            .any(|result| result.spared)
            .then(|| "some of its benchmarks were spared, and not measured".into()),
        failed.map(|result| format!("{} failed", result.label())),
    ];
    let faults: Vec<String> = faults.into_iter().flatten().collect();
    if faults.is_empty() { Ok(()) } else { Err(Error::Unfit(faults.join(", and "))) }
}

/// Refuses snapshots that are known to be of different code or chips, since what differs between
/// them is not noise. `root` is the project's folder.
pub fn check_same_code(snapshots: &[Envelope], root: &Path) -> Result<(), Error> {
    // A snapshot that does not state its generation may be of any.
    let are_alike = |one: &str, other: &str| {
        baseline_paths(one).contains(&baseline_path(other))
            || baseline_paths(other).contains(&baseline_path(one))
    };
    let mut chips = snapshots.iter().filter_map(Envelope::chip);
    if let Some(first) = chips.next()
        && let Some(other) = chips.find(|other| !are_alike(other, &first))
    {
        return Err(Error::Unfit(format!(
            "the snapshots are of different chips, {first} and {other}"
        )));
    }
    let mut commits = snapshots.iter().filter_map(|snapshot| snapshot.git_sha.as_deref());
    let Some(first) = commits.next() else { return Ok(()) };
    for other in commits.filter(|&other| other != first) {
        if !Repository::discover(root)?
            .is_some_and(|repo| repo.is_same_code(first, other).unwrap_or(false))
        {
            let [first, other] = [first, other].map(short);
            return Err(Error::Unfit(format!(
                "the snapshots are of different code, {first} and {other}"
            )));
        }
    }
    Ok(())
}
