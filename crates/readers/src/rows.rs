//! Gathers what a reader finds, so that every format treats a bad row alike.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use iron_envelope::{Benchmark, Better, Caveat, CaveatKind, Envelope, Failure, Metric, unit};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::error::Fault;
use crate::json::Json;
use crate::limits::{self, Excess};
use crate::source::excerpt;

/// The key under which [`Rows::state`] takes the chip.
pub(crate) const DEVICE: &str = "device";
/// The context key for the version of the tool that measured.
pub(crate) const HARNESS_VERSION: &str = "harness_version";
/// Past this many, unread places are only counted.
const MAX_LISTED: usize = 10;

pub(crate) struct Rows {
    /// The header may be set directly; results go through the methods.
    pub envelope: Envelope,
    repeatable: HashTable<Repeatable>,
    hasher: RandomState,
    /// Those of the last row that may be run again. The rows after it mostly share them.
    circumstances: Rc<str>,
    facts: BTreeMap<&'static str, BTreeSet<String>>,
    has_good_row: bool,
    first_fault: Option<Fault>,
    unread: usize,
    entries: usize,
    /// The entries of each row that was run again, once for each further run.
    repeats: usize,
}

/// A result that a later row may be another process of. Its key is not copied out of it.
struct Repeatable {
    hash: u64,
    position: usize,
    circumstances: Rc<str>,
}

impl Rows {
    pub(crate) fn new() -> Self {
        Self {
            envelope: Envelope::new(Vec::new()),
            repeatable: HashTable::new(),
            hasher: RandomState::default(),
            circumstances: Rc::default(),
            facts: BTreeMap::new(),
            has_good_row: false,
            first_fault: None,
            unread: 0,
            entries: 0,
            repeats: 0,
        }
    }

    pub(crate) fn reserve(&mut self, rows: usize) {
        self.envelope.results.reserve(rows);
        self.repeatable.reserve(rows, |known| known.hash);
    }

    /// Adds a row of its own, even where another has its key.
    pub(crate) fn push(&mut self, mut row: Benchmark) {
        tidy_metrics(&mut row);
        self.has_good_row = true;
        self.keep(row);
    }

    /// Past a limit no more rows are kept, and [`finish`](Self::finish) refuses the input.
    fn keep(&mut self, row: Benchmark) {
        self.entries += limits::entries_of_row(&row);
        if self.check_room_for(0).is_ok() {
            self.envelope.results.push(row);
        }
    }

    /// A reader calls this to stop early. `pending` counts the entries that it has yet to add.
    pub(crate) fn check_room_for(&self, pending: usize) -> Result<(), Excess> {
        limits::check_entries(self.entries + pending).and(limits::check_values(self.repeats))
    }

    /// Adds a row as one more process of an earlier row with the same key and `circumstances`.
    pub(crate) fn push_run(&mut self, mut row: Benchmark, circumstances: &str) {
        if self.check_room_for(0).is_err() {
            return;
        }
        let hash = self.hasher.hash_one((key(&row), circumstances));
        let is_same = |known: &Repeatable| {
            known.hash == hash
                && *known.circumstances == *circumstances
                && key(&self.envelope.results[known.position]) == key(&row)
        };
        match self.repeatable.find(hash, is_same).map(|known| known.position) {
            None => {
                if *self.circumstances != *circumstances {
                    self.circumstances = circumstances.into();
                }
                let position = self.envelope.results.len();
                let known =
                    Repeatable { hash, position, circumstances: self.circumstances.clone() };
                self.repeatable.insert_unique(hash, known, |known| known.hash);
                self.push(row);
            }
            Some(at) => {
                tidy_metrics(&mut row);
                let mut joined = vec![std::mem::take(&mut self.envelope.results[at])];
                let before = limits::entries_of_row(&joined[0]);
                iron_matching::absorb_all(&mut joined, vec![row]);
                let after: usize = joined.iter().map(limits::entries_of_row).sum();
                self.entries += after.saturating_sub(before);
                self.repeats += after;
                self.envelope.results[at] = joined.remove(0);
                self.envelope.results.append(&mut joined);
            }
        }
    }

    /// Reads each row of a list: first its key, then its figures.
    pub(crate) fn read_list<'a>(
        &mut self,
        place: &str,
        list: impl IntoIterator<Item = &'a Json>,
        key: impl Fn(&Json) -> Result<Benchmark, String>,
        mut fill: impl FnMut(&Json, &mut Benchmark) -> Result<(), String>,
    ) {
        for (index, row) in list.into_iter().enumerate() {
            if self.check_room_for(0).is_err() {
                return;
            }
            match key(row) {
                Err(cause) => self.unreadable(format!("{place}[{index}]"), cause),
                Ok(mut result) => match fill(row, &mut result) {
                    Ok(()) => self.push(result),
                    Err(cause) => self.broken(format!("{place}[{index}]"), result, cause),
                },
            }
        }
    }

    /// A row whose figures cannot be read has failed: as a missing one it would pass a gate.
    pub(crate) fn broken(&mut self, place: String, mut row: Benchmark, cause: String) {
        row.metrics.clear();
        row.fail(Failure::NoResult, format!("{place}: {cause}"));
        self.keep(row);
        self.unreadable(place, cause);
    }

    /// Notes a place that should hold a result and does not.
    pub(crate) fn unreadable(&mut self, place: String, cause: String) {
        self.unread += 1;
        if self.unread <= MAX_LISTED {
            self.warn(CaveatKind::UnreadInput, format!("{place} was not read: {cause}"));
        }
        self.first_fault.get_or_insert(Fault::at(place, cause));
    }

    pub(crate) fn warn(&mut self, kind: CaveatKind, message: impl Into<String>) {
        Caveat::new(kind, message).add_to(&mut self.envelope.caveats);
    }

    /// Records a fact of the context. Where rows disagree, all their values are listed.
    pub(crate) fn state(&mut self, key: &'static str, value: Option<impl AsRef<str>>) {
        if let Some(value) = value.as_ref().map(|v| v.as_ref().trim()).filter(|v| !v.is_empty()) {
            self.facts.entry(key).or_default().insert(value.to_owned());
        }
    }

    /// Records the facts that stand at these paths.
    pub(crate) fn state_from(&mut self, object: &Json, paths: &[(&'static str, &str)]) {
        paths.iter().for_each(|(key, path)| self.state(key, object.text_at(path)));
    }

    /// Keeps the latest time. One without a zone is taken as UTC, which is right to within a day.
    pub(crate) fn measured_at(&mut self, time: &Json) {
        let parse = |text: &str| {
            let civil = || text.parse().or_else(|_| DateTime::strptime("%Y%m%d-%H%M%S", text));
            text.parse::<Timestamp>().ok().or_else(|| Offset::UTC.to_timestamp(civil().ok()?).ok())
        };
        self.envelope.timestamp = self.envelope.timestamp.max(time.as_str().and_then(parse));
    }

    /// Tools write `unknown`, `unversioned` or zeros where there is no commit.
    pub(crate) fn measured_commit(&mut self, sha: &Json) {
        let is_sha = |sha: &&str| {
            sha.bytes().all(|byte| byte.is_ascii_hexdigit()) && sha.bytes().any(|byte| byte != b'0')
        };
        self.envelope.git_sha = sha.as_str().filter(is_sha).map(str::to_owned);
    }

    pub(crate) fn finish(mut self) -> Result<Envelope, Fault> {
        self.check_room_for(0)?;
        if !self.has_good_row {
            return Err(self.first_fault.unwrap_or(Fault::Empty));
        }
        if self.unread > MAX_LISTED {
            let message = format!("{} more places were not read", self.unread - MAX_LISTED);
            self.warn(CaveatKind::UnreadInput, message);
        }
        iron_matching::spell_out_clashing_defaults(&mut self.envelope.results);
        for (key, values) in self.facts {
            let value = Vec::from_iter(values).join(", ");
            match key {
                DEVICE => self.envelope.device = Some(value),
                _ => drop(self.envelope.context.insert(key.into(), value)),
            }
        }
        Ok(self.envelope)
    }
}

fn key(row: &Benchmark) -> (&str, &str, &BTreeMap<String, String>) {
    (&row.name, row.variant.as_deref().unwrap_or(""), &row.params)
}

/// A gap in the bookkeeping is no failure, and an envelope cannot hold one name twice.
fn tidy_metrics(row: &mut Benchmark) {
    row.metrics.retain(|metric| !(metric.info && metric.has_failed()));
    row.metrics.shrink_to_fit();
    if row.metrics.len() < 2 {
        return;
    }
    let mut seen = BTreeSet::new();
    let is_first: Vec<bool> = row.metrics.iter().map(|m| seen.insert(m.name.as_str())).collect();
    if let Some(repeat) = is_first.iter().position(|is_first| !is_first) {
        let name = excerpt(&row.metrics[repeat].name);
        row.fail(Failure::NoResult, format!("`{name}` appears twice; keep only one"));
        let mut is_first = is_first.into_iter();
        row.metrics.retain(|_| is_first.next() == Some(true));
    }
}

/// What to call a figure of which only the unit is known. A change of scale keeps the name.
pub(crate) fn name_for(unit: Option<&str>) -> &'static str {
    match unit {
        Some(unit) if unit::factor(unit, "s").is_some() => "time",
        Some(unit) if unit::better(unit) == Some(Better::Higher) => "throughput",
        _ => "value",
    }
}

/// Sets what a source says about a metric, where it says anything.
pub(crate) fn described(mut metric: Metric, unit: Option<&str>, better: Option<Better>) -> Metric {
    metric.unit = unit.map(str::to_owned);
    metric.better = better;
    metric
}

/// A figure that is recorded, and never compared.
pub(crate) fn info(name: &str, value: f64, unit: Option<&str>) -> Metric {
    let mut metric = described(Metric::from_value(name, value), unit, None);
    metric.info = true;
    metric
}

/// Marks a row that its harness chose not to run.
pub(crate) fn skip(row: &mut Benchmark) {
    row.unimplemented = true;
    Caveat::new(CaveatKind::Skipped, "its harness skipped it").add_to(&mut row.caveats);
}

/// A direction as a cell or field spells it: `lower`, `higher_is_better`, `max`.
pub(crate) fn direction(word: &str) -> Result<Better, String> {
    let starts = |stems: &[&str]| stems.iter().any(|s| crate::source::after(word, s).is_some());
    if starts(&["low", "small", "less", "min", "down"]) {
        Ok(Better::Lower)
    } else if starts(&["high", "big", "large", "greater", "more", "max", "up"]) {
        Ok(Better::Higher)
    } else {
        Err("the direction is neither `lower` nor `higher`".into())
    }
}

/// A model or file without the folders that it lay in, which can name a user, and without the
/// password and query of its address.
pub(crate) fn without_folders(path: &str) -> &str {
    if let Some((_, address)) = path.split_once("://") {
        let address = address.split(['?', '#']).next().unwrap_or(address).trim_end_matches('/');
        return match address.rsplit_once('/') {
            Some((_, name)) => name,
            None => address.rsplit('@').next().unwrap_or(address),
        };
    }
    let path = path.split('?').next().unwrap_or(path);
    let is_local = path.starts_with(['/', '~', '.']) || path.contains(['\\', ':']);
    let mut parts = path.rsplit(['/', '\\']).filter(|part| !part.is_empty());
    if is_local { parts.next().unwrap_or(path) } else { path }
}
