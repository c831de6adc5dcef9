//! A team's own JSON, read by naming its fields.

use iron_envelope::{Benchmark, Better, Caveat, CaveatKind, Envelope, Metric, Reference};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Fault;
use crate::json::Json;
use crate::rows::{self, Rows};

/// Where the results are in a team's own JSON: one `[formats.NAME]` table of `iron.toml`.
/// A field is named by its path, such as `timing.median`.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    /// The list of rows. Leave it out where the file is that list, or has one row a line.
    #[serde(default)]
    rows: Option<String>,
    /// The field or fields whose values, joined by spaces, name a row.
    key: Fields,
    /// The field that holds the value, or a list of samples from one process.
    value: String,
    /// The field that holds the unit.
    #[serde(default)]
    unit: Option<String>,
    /// The unit of rows that state none, such as `GB/s`.
    #[serde(default)]
    default_unit: Option<String>,
    /// The field that says whether `lower` or `higher` is better.
    #[serde(default)]
    direction: Option<String>,
    /// Which way is better in rows that do not say. Without it, the unit decides.
    #[serde(default)]
    better: Option<Better>,
    /// The field that holds a reference implementation's value, in the same unit.
    #[serde(default)]
    reference: Option<String>,
    /// The field that says whether the answer was right: `true` or `false`, `pass` or `fail`.
    #[serde(default)]
    correct: Option<String>,
}

/// One field, or several.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a field's name, or a list of names")]
#[schemars(inline)]
enum Fields {
    One(String),
    Several(Vec<String>),
}

impl Mapping {
    /// Whether the rows stand at the top of the file, and not in a field of it.
    pub(crate) fn is_bare(&self) -> bool {
        self.rows.as_deref().is_none_or(|path| matches!(path, "" | "."))
    }

    pub(crate) fn is_in(&self, document: &Json) -> bool {
        let is_row = |row: &Json| self.key(row).is_ok() && row.at(&self.value).is_some();
        match self.list(document) {
            Ok(list) => list.iter().any(is_row),
            Err(_) => self.is_bare() && is_row(document),
        }
    }

    pub(crate) fn read(&self, document: &Json) -> Result<Envelope, Fault> {
        self.read_rows(&Vec::from_iter(self.list(document)?))
    }

    pub(crate) fn read_rows(&self, list: &[&Json]) -> Result<Envelope, Fault> {
        let mut rows = Rows::new();
        let place = self.rows.as_deref().filter(|_| !self.is_bare()).unwrap_or("");
        rows.read_list(
            place,
            list.iter().copied(),
            |row| self.key(row),
            |row, result| self.fill(row, result),
        );
        if let Some(field) = &self.correct {
            note_unchecked(&mut rows.envelope.results, field);
        }
        // A misspelt field would otherwise switch off a check in silence.
        let keys = self.key_fields().iter().map(|field| ("key", Some(field), ""));
        let others = [
            ("unit", self.unit.as_ref(), "; for a fixed unit, set `default_unit`"),
            ("direction", self.direction.as_ref(), "; for a fixed direction, set `better`"),
            ("reference", self.reference.as_ref(), ""),
            ("correct", self.correct.as_ref(), ""),
        ];
        for (setting, field, advice) in keys.chain(others) {
            if let Some(field) = field.filter(|f| list.iter().all(|row| row.at(f).is_none())) {
                let message =
                    format!("no row has `{field}`, the mapping's `{setting}` field{advice}");
                rows.warn(CaveatKind::UnreadInput, message);
            }
        }
        rows.finish()
    }

    fn list<'a>(&self, document: &'a Json) -> Result<&'a [Json], String> {
        match &self.rows {
            Some(path) if !self.is_bare() => document.list(path),
            _ => document.as_list(),
        }
    }

    fn key_fields(&self) -> &[String] {
        match &self.key {
            Fields::One(field) => std::slice::from_ref(field),
            Fields::Several(fields) => fields,
        }
    }

    fn key(&self, row: &Json) -> Result<Benchmark, String> {
        let fields = self.key_fields();
        let parts: Vec<String> = fields.iter().filter_map(|f| key_part(row.at(f)?)).collect();
        if parts.is_empty() {
            return Err(format!("the row has no key: `{}` is missing", fields.join("`, `")));
        }
        Ok(Benchmark::new(parts.join(" ")))
    }

    fn fill(&self, row: &Json, result: &mut Benchmark) -> Result<(), String> {
        let samples = |value: &Json| match value {
            Json::List(_) => value.figures(),
            _ => value.figure().map(|value| vec![value]),
        };
        let unit =
            optional(row, &self.unit, |unit| unit.label().ok_or_else(|| unit.mismatch("a unit")))?;
        let unit = unit.as_deref().or(self.default_unit.as_deref());
        let better = optional(row, &self.direction, |v| rows::direction(v.as_str().unwrap_or("")))?;
        let metric = Metric::from_runs(rows::name_for(unit), vec![row.need(&self.value, samples)?]);
        let mut metric = rows::described(metric, unit, better.or(self.better));
        metric.reference =
            optional(row, &self.reference, samples)?.map(|r| Reference::new(vec![r]));
        result.correct = optional(row, &self.correct, correctness)?;
        result.metrics.push(metric);
        Ok(())
    }
}

/// Where some rows say whether they were right, one that does not may have lost its check.
fn note_unchecked(results: &mut [Benchmark], field: &str) {
    if results.iter().any(|row| row.correct.is_some()) {
        let message = format!("it has no `{field}`, so its answer was not checked");
        for row in results.iter_mut().filter(|row| row.correct.is_none() && !row.has_failed()) {
            row.caveats.push(Caveat::new(CaveatKind::Check, &*message));
        }
    }
}

/// Reads a field that may be unmapped, absent, null or blank.
fn optional<T>(
    row: &Json,
    field: &Option<String>,
    read: impl FnOnce(&Json) -> Result<T, String>,
) -> Result<Option<T>, String> {
    let is_stated = |field: &&String| match row.at(field) {
        None | Some(Json::Null) => false,
        Some(text @ Json::Text(_)) => text.as_str().is_some(),
        Some(_) => true,
    };
    field.as_ref().filter(is_stated).map(|field| row.need(field, read)).transpose()
}

/// A shape may be a list, `[64, 128]`, or an object, whose order must not matter.
fn key_part(value: &Json) -> Option<String> {
    match value {
        Json::List(items) => {
            let parts: Vec<_> = items.iter().map(|v| key_part(v).unwrap_or_default()).collect();
            Some(format!("[{}]", parts.join(",")))
        }
        Json::Object(_) => {
            let part = |(name, value)| Some(format!("{name}={}", key_part(value)?));
            let mut parts: Vec<String> = value.fields().filter_map(part).collect();
            parts.sort_unstable();
            (!parts.is_empty()).then(|| parts.join(" "))
        }
        _ => value.label(),
    }
}

pub(crate) fn correctness(value: &Json) -> Result<bool, String> {
    match value.label().unwrap_or_default().to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "ok" | "pass" | "passed" | "correct" | "success" => Ok(true),
        "false" | "0" | "no" | "fail" | "failed" | "incorrect" | "wrong" | "error" => Ok(false),
        _ => Err(value.mismatch("true or false, or `pass` or `fail`")),
    }
}
