//! The answers of an unfinished search, kept in the cache. The search asks the same questions
//! when it gets the same answers, so replaying them brings it back to where it was.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, io};

use iron_bisect::{Answer, Step};
use iron_config::Config;
use iron_envelope::write_atomically;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::Error;
use crate::settings::Settings;

const FOLDER: &str = "bisect";

/// An older journal is dropped, since the machine may have changed.
const LONGEST_KEPT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub step: Step,
    pub answer: Answer,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Journal {
    path: PathBuf,
    entries: Vec<Entry>,
    /// How many of the entries this search has been through.
    used: usize,
}

impl Journal {
    /// A journal that cannot be read is an empty one.
    pub(super) fn open(
        config: &Config,
        settings: &Settings,
        ends: [&str; 2],
    ) -> Result<Self, Error> {
        let folder = settings.cache.join(FOLDER);
        let path = folder.join(format!("{}.json", key(config, settings, ends)?));
        let age = path.metadata().and_then(|file| file.modified()).ok();
        let is_fresh = age.and_then(|time| time.elapsed().ok()).is_some_and(|a| a < LONGEST_KEPT);
        let bytes = fs::read(&path).ok().filter(|_| is_fresh);
        let entries = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(Self { path, entries: entries.unwrap_or_default(), used: 0 })
    }

    pub(super) fn unused(&self) -> usize {
        self.entries.len() - self.used
    }

    /// The recorded answer to this step, if the next entry of the journal is for the very same
    /// step.
    pub(super) fn replay(&mut self, step: &Step) -> Option<Answer> {
        let Some(entry) = self.entries.get(self.used).filter(|entry| entry.step == *step) else {
            self.entries.truncate(self.used);
            return None;
        };
        self.used += 1;
        Some(entry.answer.clone())
    }

    /// Replaces the file in one move, so that a killed iron leaves a whole one.
    pub(super) fn record(&mut self, entry: Entry) -> io::Result<()> {
        self.entries.push(entry);
        self.used = self.entries.len();
        let text = serde_json::to_string(&self.entries)?;
        write_atomically(&self.path, iron_redact::json(&text).as_bytes()).map_err(io::Error::other)
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = &String> {
        self.entries.iter().flat_map(|entry| &entry.warnings)
    }

    /// Deletes the journal of a finished search, so that the same search is measured anew next
    /// time.
    pub(super) fn discard(&self) {
        _ = fs::remove_file(&self.path);
    }
}

/// A hash of all that an answer depends on. The budget is left out, so that a search which ran out
/// of time can go on with more.
fn key(config: &Config, settings: &Settings, ends: [&str; 2]) -> Result<String, Error> {
    let mut plan = settings.plan.clone();
    (plan.budget, plan.stop) = Default::default();
    let shared = iron_baseline::stamp_of_shared(config.root(), config.share());
    let question = (env!("CARGO_PKG_VERSION"), ends, config, shared, plan, &settings.options);

    let machine = config.machine()?;
    let host = ["/etc/machine-id", "/proc/sys/kernel/hostname"].map(|file| fs::read(file).ok());
    let mut variables: BTreeMap<_, _> = env::vars_os().collect();
    variables.retain(|name, _| !iron_build::is_fleeting(name));
    let place = (machine, host, &settings.device, iron_host::toolchain(config.root()), variables);
    Ok(format!("{:x}", Sha256::digest(format!("{question:?} {place:?}"))))
}
