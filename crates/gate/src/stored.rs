//! The baseline that a branch is judged against.

use std::path::Path;

use iron_baseline::{MergeBase, Repository, baseline_paths, chip_slug};
use iron_config::Config;
use iron_envelope::Envelope;
use iron_readers::Reader;
use jiff::Timestamp;

use crate::error::Error;
use crate::named_commit::NamedCommit;
use crate::settings::Settings;

/// A chip's baseline, and where it was found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Stored {
    /// The baseline.
    pub envelope: Envelope,
    /// The commit that it was read from; there is none outside a repository.
    pub merge_base: Option<MergeBase>,
    /// Its file, ref, commit and age, in words.
    pub description: String,
}

/// The baseline of `chip` for the project in `root`, as it is at the merge-base of HEAD and
/// `reference` or the usual base branch. So a branch that rewrites its baseline is still judged
/// against the old one. Outside a repository it is the file on disk.
pub fn find_baseline(root: &Path, chip: &str, reference: Option<&str>) -> Result<Stored, Error> {
    baseline_in(Repository::discover(root)?.as_ref(), root, chip, reference)
}

/// The name of the chip that does a project's work.
pub(crate) fn chip_of(config: &Config, settings: &Settings) -> Result<String, Error> {
    let chip = match &settings.device {
        Some(chip) => Some(chip.clone()),
        None => config.machine()?.chip(),
    };
    chip.filter(|chip| !chip_slug(chip).is_empty()).ok_or(Error::NamelessChip)
}

pub(crate) fn baseline_in(
    repository: Option<&Repository>,
    root: &Path,
    chip: &str,
    reference: Option<&str>,
) -> Result<Stored, Error> {
    if chip_slug(chip).is_empty() {
        return Err(Error::NamelessChip);
    }
    let merge_base = match repository {
        None if reference.is_some() => return Err(Error::NoRepository),
        _ => repository.map(|repository| repository.merge_base(reference)).transpose()?,
    };
    let read = |path: &Path| -> Result<_, Error> {
        Ok(match repository.zip(merge_base.as_ref()) {
            Some((repository, base)) => repository.read(&base.commit, path)?,
            None => root
                .join(path)
                .exists()
                .then(|| iron_readers::load_bytes(&root.join(path)))
                .transpose()?,
        })
    };
    let paths = baseline_paths(chip);
    let found = paths.iter().find_map(|path| Some((path, read(path).transpose()?)));
    let (path, bytes) = match found {
        Some((path, bytes)) => (path, Some(bytes?)),
        None => (&paths[0], None),
    };
    let place = match &merge_base {
        Some(base) => format!("{} at {}", path.display(), NamedCommit::from(base).description),
        None => path.display().to_string(),
    };
    let envelope =
        Reader::default().read_bytes(&bytes.ok_or(Error::NoBaseline(place.clone()))?, &place)?;
    let description = format!("{place}, {}", age(envelope.timestamp, Timestamp::now()));
    Ok(Stored { envelope, merge_base, description })
}

fn age(measured: Option<Timestamp>, now: Timestamp) -> String {
    let Some(measured) = measured else { return "of unknown age".into() };
    let (count, unit) = match now.duration_since(measured).as_mins().max(0) {
        minutes @ ..120 => (minutes, "minute"),
        minutes @ ..2880 => (minutes / 60, "hour"),
        minutes => (minutes / 1440, "day"),
    };
    format!("{count} {unit}{} old", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_takes_the_unit_that_suits_it() {
        let now = "2026-03-10T12:00:00Z".parse().unwrap();
        for (measured, words) in [
            ("2026-03-10T11:59:00Z", "1 minute old"),
            ("2026-03-10T12:30:00Z", "0 minutes old"),
            ("2026-03-09T12:00:00Z", "24 hours old"),
            ("2026-02-08T00:00:00Z", "30 days old"),
        ] {
            assert_eq!(age(measured.parse().ok(), now), words);
        }
    }
}
