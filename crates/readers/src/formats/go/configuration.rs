//! Go's configuration lines, `key: value`, each of which holds until its key is given again.
//!
//! A key becomes a param only where one benchmark ran under two of its values in one file.
//! Otherwise it is context, so that a file made with one toolchain pairs with one made with another.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use iron_envelope::{Caveat, CaveatKind, Envelope};

use crate::source::excerpt;

/// The keys that may tell rows apart, with their values, in the order of the keys.
pub(super) type Settings<'a> = Vec<(&'a str, &'a str)>;

/// Past this many keys, the lines are some program's log.
const MAX_KEYS: usize = 64;
const MAX_VALUE_BYTES: usize = 200;

/// Keys with one of these words are log lines, or say when a run was made. Runs that differ only
/// in them are repeats.
const INCIDENTAL: &str = "date time timestamp datetime runstamp started finished elapsed duration \
    took run iteration trial repeat round seed pid port upload \
    warning warn error err info debug trace log testing http ld";

/// Keys with one of these words keep rows apart, but their values are not saved.
const PRIVATE: &str = "host hostname machine runner node ip addr address url uri dsn server \
    endpoint user username author email by path dir home token key apikey password passwd pass \
    secret auth authorization credential credentials cookie session";

#[derive(Default)]
pub(super) struct Configuration<'a> {
    current: BTreeMap<&'a str, &'a str>,
    /// Keys that took a new value after the first result.
    changed: BTreeSet<&'a str>,
    /// Keys that a benchmark printed while it ran, which shows them to be its log.
    logged: BTreeSet<&'a str>,
    has_results: bool,
    has_too_many_keys: bool,
}

/// As Go's format defines it: a key starts with a lower-case letter, and has no space or capital.
pub(super) fn parse(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':').filter(|_| line.starts_with(char::is_lowercase))?;
    let value = rest.trim();
    let is_key = !key.contains(|c: char| c.is_whitespace() || c.is_uppercase());
    let is_apart = value.is_empty() || rest.starts_with([' ', '\t']);
    // The go command reports its own progress in this shape.
    let is_progress = key == "go" && value.contains(' ') && !value.starts_with("go");
    let is_short = key.len().max(value.len()) <= MAX_VALUE_BYTES;
    (is_key && is_apart && is_short && !is_progress && !has_word(key, INCIDENTAL))
        .then_some((key, value))
}

impl<'a> Configuration<'a> {
    pub(super) fn set(&mut self, key: &'a str, value: &'a str) {
        if self.current.len() >= MAX_KEYS && !self.current.contains_key(key) {
            self.has_too_many_keys = true;
        } else if self.current.insert(key, value) != Some(value) && self.has_results {
            self.changed.insert(key);
        }
    }

    pub(super) fn note_log(&mut self, key: &'a str) {
        if self.logged.len() < MAX_KEYS {
            self.logged.insert(key);
        }
    }

    pub(super) fn note_result(&mut self) {
        self.has_results = true;
    }

    /// The keys by which a second reading of the file has to keep rows apart.
    pub(super) fn varying(&self) -> Vec<&'a str> {
        self.changed.difference(&self.logged).copied().collect()
    }

    /// An empty value takes a key away.
    pub(super) fn settings(&self, keys: &[&'a str]) -> Settings<'a> {
        let stated = keys.iter().filter_map(|&key| Some((key, *self.current.get(key)?)));
        stated.filter(|(_, value)| !value.is_empty()).collect()
    }

    /// Leaves as params only the keys that tell two rows apart. Steady keys become context.
    pub(super) fn finish(&self, envelope: &mut Envelope) {
        for key in self.varying() {
            let mut first = HashMap::new();
            let splits = envelope.results.iter().any(|row| {
                let value = row.params.get(key);
                *first.entry((&row.name, &row.variant)).or_insert(value) != value
            });
            for row in &mut envelope.results {
                row.params.retain(|name, value| name != key || splits && !is_private(key, value));
            }
        }
        for (&key, &value) in &self.current {
            let is_steady = !self.changed.contains(key) && !self.logged.contains(key);
            if is_steady && !value.is_empty() && !is_private(key, value) {
                envelope.context.insert(key.to_owned(), value.to_owned());
            }
        }
        if let Some(last) = self.current.keys().next_back().filter(|_| self.has_too_many_keys) {
            let message = format!(
                "only the first {MAX_KEYS} keys of configuration lines such as `{}:` were read",
                excerpt(last)
            );
            envelope.caveats.push(Caveat::new(CaveatKind::UnreadInput, message));
        }
    }
}

fn is_private(key: &str, value: &str) -> bool {
    has_word(key, PRIVATE)
        || value.starts_with(['/', '~'])
        || value.contains(['@', '\\'])
        || value.contains("://")
}

fn has_word(key: &str, list: &str) -> bool {
    key.split(|c: char| !c.is_alphanumeric()).any(|word| list.split(' ').any(|known| known == word))
}
