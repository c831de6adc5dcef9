//! Saves a measurement as a snapshot, or as its chip's baseline.

use std::path::{Path, PathBuf};

use iron_baseline::{baseline_path, baseline_paths, chip_slug};
use iron_config::Config;
use iron_envelope::signature::{self, PrivateKey};
use iron_envelope::{Envelope, write_atomically};
use iron_schedule::Progress;
use iron_verdict::{Comparison, compare};

use crate::error::Error;
use crate::fitness::check_fit;
use crate::settings::Settings;
use crate::snapshot::{take_snapshots, take_steady_snapshot};
use crate::status::Status;
use crate::steadiness::unsteady_in_words;
use crate::store::{keep_floors, lock_folder_of, save_snapshot, update_index};
use crate::stored::chip_of;

/// What to save, and where.
#[derive(Debug)]
#[non_exhaustive]
pub struct SnapRequest<'a> {
    /// The project. Its folder has `baselines` and `.iron-snapshots`.
    pub config: &'a Config,
    /// How to measure.
    pub settings: &'a Settings,
    /// Results to save. Without them, the working tree is measured.
    pub results: Option<Envelope>,
    /// Where they go.
    pub destination: Destination<'a>,
    /// Words to keep with them.
    pub note: Option<String>,
    /// The key to sign them with.
    pub key: Option<&'a PrivateKey>,
    /// Makes a baseline even of a filtered, dirty, noisy or failed measurement.
    pub force: bool,
}

/// Where a measurement is saved.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Destination<'a> {
    /// A new file in `.iron-snapshots`, which ignores itself in git.
    Snapshots,
    /// The baseline of the chip that was measured.
    Baseline,
    /// This file. One that is in `baselines` is treated as a baseline.
    File(&'a Path),
}

/// What was saved.
#[derive(Debug)]
#[non_exhaustive]
pub struct SnapOutcome {
    /// The results, as they were saved.
    pub snapshot: Envelope,
    /// Their file.
    pub path: PathBuf,
    /// Whether that file is a baseline.
    pub is_baseline: bool,
    /// How they compare with the baseline that they replaced.
    pub change: Option<Comparison>,
    /// What went wrong beside the results, such as a README that could not be read.
    pub warning: Option<String>,
    /// Why fresh runs could not be saved where they were to go. They are in `.iron-snapshots` then.
    pub refusal: Option<Error>,
    /// An error with a refusal, and a failure where a benchmark failed as it was measured.
    pub status: Status,
}

impl<'a> SnapRequest<'a> {
    /// What `iron snap` asks: to measure the working tree, and keep that in `.iron-snapshots`.
    pub fn new(config: &'a Config, settings: &'a Settings) -> Self {
        let destination = Destination::Snapshots;
        Self { config, settings, results: None, destination, note: None, key: None, force: false }
    }

    fn is_for_baseline(&self) -> bool {
        match self.destination {
            Destination::Snapshots => false,
            Destination::Baseline => true,
            Destination::File(path) => is_in(path, &self.config.root().join("baselines")),
        }
    }

    fn save(
        &self,
        snapshot: &Envelope,
        destination: Destination<'_>,
    ) -> Result<SnapOutcome, Error> {
        let (root, snapshot) = (self.config.root(), snapshot.clone());
        let path = match destination {
            Destination::Snapshots => save_snapshot(root, &snapshot, &self.text_of(&snapshot)?)?,
            Destination::File(path) if !self.is_for_baseline() => {
                write_atomically(path, self.text_of(&snapshot)?.as_bytes())?;
                path.to_owned()
            }
            Destination::File(path) => return self.save_baseline(snapshot, path.to_owned()),
            Destination::Baseline => {
                // An import may not say which chip it is of, and is then taken to be of this one.
                let named = snapshot.chip().filter(|chip| !chip_slug(chip).is_empty());
                let chip = named.map_or_else(|| chip_of(self.config, self.settings), Ok)?;
                return self.save_baseline(snapshot, root.join(baseline_path(&chip)));
            }
        };
        let (is_baseline, change, warning, refusal) = Default::default();
        Ok(SnapOutcome {
            snapshot,
            path,
            is_baseline,
            change,
            warning,
            refusal,
            status: Status::Success,
        })
    }

    fn save_baseline(&self, mut snapshot: Envelope, path: PathBuf) -> Result<SnapOutcome, Error> {
        if !self.force || self.settings.plan.is_stopped() {
            check_fit(&snapshot)?;
        }
        snapshot.results.retain(|result| !result.spared);
        let (_lock, mut options) = (lock_folder_of(&path), self.settings.options.clone());
        self.config.extend_options(&mut options);
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let shared =
            baseline_paths(&stem).into_iter().skip(1).map(|own| self.config.root().join(own));
        let old_path = [path.clone()].into_iter().chain(shared).find(|own| own.exists());
        let old = match old_path.map(|own| iron_readers::read(&own)).transpose() {
            Err(_) if self.force => None,
            old => old.map_err(Error::OldBaseline)?,
        };
        old.as_ref().inspect(|old| keep_floors(old, &mut snapshot));
        write_atomically(&path, self.text_of(&snapshot)?.as_bytes())?;
        let warning = update_index(&path, &snapshot, &options)?;
        let change = old.map(|old| {
            let mut change = compare(&old, &snapshot, &options);
            let name = path.strip_prefix(self.config.root()).unwrap_or(&path).display();
            (change.baseline_path, change.candidate_path) =
                (format!("the old {name}"), "the new one".into());
            change
        });
        let status = Status::Success;
        Ok(SnapOutcome {
            snapshot,
            path,
            is_baseline: true,
            change,
            warning,
            refusal: None,
            status,
        })
    }

    /// The snapshot's JSON, signed if there is a key.
    fn text_of(&self, snapshot: &Envelope) -> Result<String, Error> {
        let text = snapshot.to_json();
        Ok(if let Some(key) = self.key { signature::sign(&text, key)? } else { text })
    }
}

/// Measures the working tree, unless the request has results already, and saves them.
///
/// ```no_run
/// use iron_gate::{Destination, Settings, SnapRequest};
///
/// let config = iron_runner::Config::find(".".as_ref())?.ok_or("there is no iron.toml")?;
/// let settings = Settings::new("/var/cache/iron");
/// let mut request = SnapRequest::new(&config, &settings);
/// request.destination = Destination::Baseline;
/// println!("saved {}", iron_gate::snap(request, &mut |_| {})?.path.display());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn snap(
    mut request: SnapRequest<'_>,
    progress: &mut Progress<'_>,
) -> Result<SnapOutcome, Error> {
    let is_measured = request.results.is_none();
    let mut options = request.settings.options.clone();
    request.config.extend_options(&mut options);
    let must_be_steady = is_measured && !request.force && request.is_for_baseline();
    let mut snapshot = match request.results.take() {
        Some(results) => results,
        None if must_be_steady => {
            take_steady_snapshot(request.config, request.settings, &options, progress)?
        }
        None => take_snapshots(request.config, request.settings, 1, progress)?.remove(0),
    };
    snapshot.note = request.note.take().or(snapshot.note);
    let saved = match unsteady_in_words(&snapshot, &options).filter(|_| must_be_steady) {
        Some(why) => check_fit(&snapshot).and(Err(Error::Unfit(why))),
        None => request.save(&snapshot, request.destination),
    };
    Ok(match saved {
        Ok(saved) if is_measured && snapshot.has_failures() => {
            SnapOutcome { status: Status::Failure, ..saved }
        }
        Err(refusal) if is_measured => {
            let Ok(saved) = request.save(&snapshot, Destination::Snapshots) else {
                return Err(refusal);
            };
            SnapOutcome { refusal: Some(refusal), status: Status::Error, ..saved }
        }
        saved => saved?,
    })
}

fn is_in(file: &Path, folder: &Path) -> bool {
    let parent = file.canonicalize().ok().and_then(|file| Some(file.parent()?.to_owned()));
    parent.is_some() && parent == folder.canonicalize().ok()
}
