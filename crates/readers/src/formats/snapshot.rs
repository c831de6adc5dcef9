//! Snapshots of the earlier `iron`, and its raw `{device, summary, results}` output.
//!
//! A row is keyed by `op` and `shape`, and by `subop` where both sides have it. A null value is a
//! kernel that is not implemented, and `correct: false` is a failure.

use iron_envelope::{Benchmark, CaveatKind, Envelope, Metric, Reference};

use crate::error::Fault;
use crate::json::Json;
use crate::mapping::correctness;
use crate::rows::{self, DEVICE, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("iron-snapshot", is_in, read);

/// The value's key has followed the tool's name.
const VALUE_KEYS: [&str; 3] = ["mt", "ffai", "iron"];

fn is_in(document: &Json) -> bool {
    let is_row = |row: &Json| row.has(&["op"]) && VALUE_KEYS.iter().any(|key| row.has(&[key]));
    let results = document.get("results");
    results.items().iter().any(is_row) || results.has_row(&["op", "shape", "metric", "ref"])
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    rows.read_list("results", document.list("results")?, key, fill);
    rows.state(DEVICE, document.text_at("device"));
    rows.measured_at(document.get("timestamp"));
    rows.measured_commit(document.get("git_sha"));
    rows.envelope.gpu_family = document.text_at("gpu_family");
    rows.envelope.note = document.text_at("note");

    let count = |name| document.get("summary").get(name).as_number();
    if let (Some(implemented), Some(correct)) = (count("implemented"), count("correct"))
        && correct + count("unchecked").unwrap_or(0.0) < implemented
    {
        let message = format!("its summary counts only {correct} of {implemented} rows as correct");
        rows.warn(CaveatKind::Check, message);
    }
    rows.finish()
}

fn key(row: &Json) -> Result<Benchmark, String> {
    let op = row.text("op")?;
    let mut result = Benchmark::new(match row.text_at("shape") {
        Some(shape) => format!("{op} {shape}"),
        None => op,
    });
    result.variant = row.text_at("subop");
    Ok(result)
}

fn fill(row: &Json, result: &mut Benchmark) -> Result<(), String> {
    let key = VALUE_KEYS.into_iter().find(|key| row.has(&[key]));
    let key = key.ok_or("the value is missing: there is no `mt`, `ffai` or `iron`")?;
    let unit = row.get("metric").as_str();
    let metric = Metric::from_value(rows::name_for(unit), row.number(key)?);
    let mut metric = rows::described(metric, unit, None);
    if !row.get("ref").is_null() {
        metric.reference = Some(Reference::new(vec![vec![row.number("ref")?]]));
    }
    result.metrics.push(metric);
    if !row.get("correct").is_null() {
        result.correct = Some(row.need("correct", correctness)?);
    }
    result.unimplemented = row.get(key).is_null();
    Ok(())
}
