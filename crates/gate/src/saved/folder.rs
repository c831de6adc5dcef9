//! The files of a saved comparison.
//!
//! `a.json` and `b.json` hold the two sides, and `resume.json` what must be the same to add to them.
//! The pairs that have ended since the sides were last written are in a journal, one to a line.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use iron_envelope::{Benchmark, Envelope, write_atomically};
use iron_schedule::{BySide, Pair, unfold};
use serde::Deserialize;

use super::manifest::{Manifest, VERSION};
use crate::error::Error;

const BASELINE: &str = "a.json";
const CANDIDATE: &str = "b.json";
const MANIFEST: &str = "resume.json";
const JOURNAL: &str = ".pairs.jsonl";

/// Two files cannot be replaced at once, so the candidate's waits here until the baseline's is in
/// place. Whenever iron is killed, one of the candidate's two files fits the baseline's.
const NEXT_CANDIDATE: &str = ".b.next.json";

/// A line of the journal: how many pairs the two sides held when it was written, and one pair's sides.
type Entry = (usize, serde_json::Value, serde_json::Value);

pub(super) struct Folder {
    path: PathBuf,
    /// Keeps a second iron out, where the system can lock a folder.
    _lock: Option<File>,
}

impl Folder {
    pub(super) fn lock(path: &Path) -> Result<Self, Error> {
        let _lock = File::open(path).ok();
        match _lock.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => Err(Error::FolderInUse(path.to_owned())),
            _ => Ok(Self { path: path.to_owned(), _lock }),
        }
    }

    pub(super) fn has_pairs(&self) -> bool {
        [BASELINE, CANDIDATE].iter().any(|name| self.path.join(name).exists())
    }

    pub(super) fn refusal(&self, reason: impl Into<String>) -> Error {
        Error::CannotResume { folder: self.path.clone(), reason: reason.into() }
    }

    pub(super) fn write_manifest(&self, manifest: &Manifest) -> Result<(), iron_envelope::Error> {
        let text = serde_json::to_string_pretty(manifest).expect("it has only text keys") + "\n";
        write_atomically(&self.path.join(MANIFEST), text.as_bytes())
    }

    /// Replaces both sides, which makes the journal needless.
    pub(super) fn write_sides(&self, sides: &BySide<Envelope>) -> Result<(), iron_envelope::Error> {
        let next = self.path.join(NEXT_CANDIDATE);
        sides.candidate.save(&next)?;
        sides.baseline.save(&self.path.join(BASELINE))?;
        sides.candidate.save(&self.path.join(CANDIDATE))?;
        _ = fs::remove_file(next);
        _ = fs::remove_file(self.path.join(JOURNAL));
        Ok(())
    }

    /// Adds a pair of the comparison `id` to the journal. The two sides hold `written` pairs.
    pub(super) fn append(&self, pair: &Pair, id: &str, written: usize) -> io::Result<()> {
        let sides = pair.to_sides(id);
        let value = |side: &Envelope| serde_json::from_str(&side.to_json());
        let entry: Entry = (written, value(&sides.baseline)?, value(&sides.candidate)?);
        let mut journal =
            File::options().create(true).append(true).open(self.path.join(JOURNAL))?;
        journal.write_all((serde_json::to_string(&entry)? + "\n").as_bytes())
    }

    /// The pairs that follow the `written` ones of the two sides. A kill may have cut the last short.
    pub(super) fn read_journal(&self, written: usize) -> Vec<Pair> {
        let bytes = fs::read(self.path.join(JOURNAL)).unwrap_or_default();
        let entries = serde_json::Deserializer::from_slice(&bytes).into_iter::<Entry>();
        let side = |value: serde_json::Value| Envelope::from_json(&value.to_string()).ok();
        let entries = entries.map_while(Result::ok).filter(|(after, ..)| *after == written);
        let sides = entries.map_while(|(_, old, new)| {
            Some(BySide { baseline: side(old)?, candidate: side(new)? })
        });
        sides.flat_map(|sides| unfold(&sides)).collect()
    }

    pub(super) fn read_manifest(&self) -> Result<Manifest, Error> {
        #[derive(Deserialize)]
        struct Version {
            version: u32,
        }

        if !self.path.join(MANIFEST).exists() {
            return Err(self.refusal(match self.path.join(BASELINE).exists() {
                true => format!(
                    "it has no {MANIFEST}, so its commands are not known; it was saved by an earlier \
                     release or by `iron bench`, and `iron diff` still compares its two files"
                ),
                false => "no comparison has been saved there".to_owned(),
            }));
        }
        self.read(MANIFEST, |text| match serde_json::from_str::<Version>(text) {
            Ok(Version { version }) if version > VERSION => Err("a later release wrote it".into()),
            _ => serde_json::from_str(text).map_err(|error| error.to_string()),
        })
    }

    /// There are none if the first pair never ended.
    pub(super) fn read_sides(&self) -> Result<Option<BySide<Envelope>>, Error> {
        if !self.path.join(BASELINE).exists() {
            return Ok(None);
        }
        let side =
            |name| self.read(name, |text| Envelope::from_json(text).map_err(|e| e.to_string()));
        let baseline = side(BASELINE)?;
        let fits = |candidate: &Envelope| are_one_comparison(&baseline, candidate);
        let candidate =
            side(NEXT_CANDIDATE).ok().filter(fits).map_or_else(|| side(CANDIDATE), Ok)?;
        if !fits(&candidate) {
            return Err(
                self.refusal(format!("{BASELINE} and {CANDIDATE} do not hold the same pairs"))
            );
        }
        Ok(Some(BySide { baseline, candidate }))
    }

    fn read<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Error> {
        let bytes = fs::read(self.path.join(name)).map_err(|error| error.to_string());
        let parsed = bytes.and_then(|bytes| parse(&iron_readers::plain::text(&bytes)));
        parsed.map_err(|cause| self.refusal(format!("{name} cannot be read: {cause}")))
    }
}

/// Whether every result is of one comparison, and both sides have got equally far in it.
fn are_one_comparison(baseline: &Envelope, candidate: &Envelope) -> bool {
    fn progress(side: &Envelope) -> Option<(&str, &str)> {
        let pairings = || side.results.iter().map(|result: &Benchmark| result.pairing.as_deref());
        let longest = pairings().flatten().max_by_key(|pairing| pairing.order.len())?;
        let is_whole = pairings().all(|pairing| pairing.is_some_and(|p| p.id == longest.id));
        is_whole.then_some((&longest.id, &longest.order))
    }
    let [old, new] = [baseline, candidate].map(progress);
    // A run that fails before it gives any row starts a result of its own, with its own count.
    let has_failed = baseline.has_failures() || candidate.has_failures();
    old.zip(new).is_some_and(|(old, new)| old.0 == new.0 && (old.1 == new.1 || has_failed))
}
