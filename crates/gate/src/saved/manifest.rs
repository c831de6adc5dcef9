//! `resume.json`: what must be the same for more pairs to be added.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use iron_config::Config;
use iron_envelope::{Envelope, context};
use iron_host::digest::short_digest;
use serde::{Deserialize, Serialize};

use super::digests::{DIGESTS, digests};
use super::inputs;
use crate::error::list_some;

pub(super) const VERSION: u32 = 1;

/// If any of these facts of the context differs, the saved pairs are from another machine.
const MACHINE_FACTS: [&str; 3] =
    [context::HARDWARE_FINGERPRINT, context::DRIVER_VERSION, "usable_cores"];

/// A variable's hash has so few digits that a guess at its value cannot be confirmed by it.
const VARIABLE_DIGITS: usize = 5;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    version: u32,
    /// The id of the pairs that it describes. There is none before the first pair.
    pub pairing: Option<String>,
    digests: BTreeMap<String, String>,
    /// The digests of the programs, libraries and data of the commands, but for those that a run writes.
    #[serde(default)]
    programs: BTreeMap<String, String>,
    /// A hash of each variable, but for secrets and those that change with every shell.
    #[serde(default)]
    variables: Option<BTreeMap<String, String>>,
    /// The path of each of the `programs`, and its stamp before any run.
    #[serde(skip)]
    stamps: BTreeMap<String, (PathBuf, String)>,
}

impl Manifest {
    /// Of the commands that are to be measured now.
    pub(super) fn of(config: &Config, saved_in: &Path) -> Self {
        let (mut programs, mut stamps) = (BTreeMap::new(), BTreeMap::new());
        for path in inputs::find(config, saved_in) {
            let name = path.strip_prefix(config.root()).unwrap_or(&path).display().to_string();
            programs.extend(inputs::digest(&path).map(|digest| (name.clone(), digest)));
            let stamp = inputs::stamp(&path);
            stamps.insert(name, (path, stamp));
        }
        let variables = env::vars_os().filter(|(name, _)| !iron_build::is_fleeting(name));
        let variables = variables.filter_map(|(name, value)| {
            let setting = format!("{}={}", name.display(), value.display());
            let is_kept = !setting.starts_with("IRON_") && iron_redact::text(&setting) == setting;
            let hash = short_digest(&setting)[..VARIABLE_DIGITS].to_owned();
            is_kept.then(|| (name.display().to_string(), hash))
        });
        let (digests, variables) = (digests(config), Some(variables.collect()));
        Self { version: VERSION, pairing: None, digests, programs, variables, stamps }
    }

    /// Call it after the first pair. What that wrote to is the commands' output, and not their input.
    pub(super) fn forget_outputs(&mut self) {
        let is_untouched = |(path, before): &(PathBuf, String)| inputs::stamp(path) == *before;
        self.programs.retain(|name, _| self.stamps.get(name).is_some_and(is_untouched));
    }

    /// Why pairs that are measured `now` would not belong with those that this describes.
    pub(super) fn difference(&self, now: &Self) -> Option<String> {
        let differs = |key: &str| self.digests.get(key) != now.digests.get(key);
        if let Some((_, reason)) = DIGESTS.iter().find(|(key, _)| differs(key)) {
            return Some((*reason).to_owned());
        }
        self.pairing.as_ref()?;
        // A file that has only moved, or that is saved under another name, is still the same.
        let changed = self.programs.iter().filter(|(name, then)| match now.programs.get(*name) {
            Some(digest) => digest != *then,
            None => !now.programs.values().any(|digest| digest == *then),
        });
        if let Some(files) = list_some(changed.map(|(name, _)| name)) {
            return Some(format!("a file that the commands use has changed since: {files}"));
        }
        let (then, now) = self.variables.as_ref().zip(now.variables.as_ref())?;
        let added = now.keys().filter(|name| !then.contains_key(*name));
        let changed = then.keys().filter(|name| then.get(*name) != now.get(*name)).chain(added);
        Some(format!("it was measured with other variables: {}", list_some(changed)?))
    }
}

/// The first fact in which two machines differ, in words.
pub(super) fn other_machine(then: &Envelope, now: &Envelope) -> Option<String> {
    let facts = MACHINE_FACTS.map(|key| (key, then.context.get(key), now.context.get(key)));
    let mut facts =
        [("device", then.device.as_ref(), now.device.as_ref())].into_iter().chain(facts);
    let (key, then, now) = facts.find(|(_, then, now)| then != now)?;
    let [then, now] = [then, now].map(|value| value.map_or("not stated", String::as_str));
    Some(format!("its {key} was {then}, and here it is {now}"))
}
