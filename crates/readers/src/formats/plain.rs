//! Formats that hold one value for each name, and little else.
//!
//! Several flat JSON objects in one file are runs of one benchmark. If they differ in `name`,
//! `benchmark`, `test` or `case`, that field names the row instead.

use iron_envelope::{Benchmark, Better, CaveatKind, Envelope, Metric, Values};

use crate::documents::Documents;
use crate::error::Fault;
use crate::json::Json;
use crate::rows::{self, Rows};
use crate::source::excerpt;
use crate::spec::{JsonSign, Read, Spec, read_each};

pub(crate) const ACTION_LIST: Spec =
    Spec::json("github-action-benchmark", is_action_list, read_action_list);

pub(crate) const BMF: Spec =
    Spec { json: JsonSign::Unmarked(is_bmf), ..Spec::json("bmf", is_bmf, read_bmf) };

pub(crate) const FLAT: Spec = Spec {
    name: "json",
    json: JsonSign::Unmarked(is_flat),
    is_in_text: None,
    read: Read::Whole(|_, documents| read_flat_objects(documents)),
};

/// The one result of a flat object, whose keys are metrics so that the policy sees their names.
const FLAT_NAME: &str = "metrics";

/// Fields that may say what a flat object measured.
const NAME_FIELDS: [&str; 4] = ["name", "benchmark", "test", "case"];

fn is_action_list(document: &Json) -> bool {
    document.has_row(&["name", "value"])
}

/// github-action-benchmark keeps the direction in the workflow, so only the unit can tell it.
fn read_action_list(document: &Json) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    let key = |row: &Json| row.text("name").map(Benchmark::new);
    rows.read_list("", document.as_list()?, key, |row, result| {
        let metric = Metric::from_value("value", row.number("value")?);
        result.metrics.push(rows::described(metric, row.get("unit").as_str(), None));
        Ok(())
    });
    rows.finish()
}

fn is_bmf(document: &Json) -> bool {
    let is_measure = |measure: &Json| measure.get("value").as_number().is_some();
    let is_benchmark = |row: &Json| row.fields().any(|(_, measure)| is_measure(measure));
    let benchmarks = document.fields().filter(|(_, row)| is_benchmark(row)).count();
    benchmarks > 0 && benchmarks * 2 >= document.fields().count()
}

/// The bounds beside a value have no fixed meaning, so they are no evidence.
fn read_bmf(document: &Json) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    for (name, measures) in object(document)?.fields() {
        let metrics = object(measures).and_then(|m| m.fields().map(bmf_measure).collect());
        let mut result = Benchmark::new(name);
        match metrics {
            Ok(metrics) => {
                result.metrics = metrics;
                rows.push(result);
            }
            Err(cause) => rows.broken(format!("`{}`", excerpt(name)), result, cause),
        }
    }
    rows.finish()
}

fn bmf_measure((name, measure): (&str, &Json)) -> Result<Metric, String> {
    let value = measure.number("value").map_err(|cause| format!("`{}`: {cause}", excerpt(name)))?;
    let better = match name.to_ascii_lowercase().replace(' ', "-").as_str() {
        "latency" | "build-time" | "file-size" => Some(Better::Lower),
        "throughput" => Some(Better::Higher),
        _ => None,
    };
    Ok(rows::described(Metric::from_value(name, value), None, better))
}

fn is_flat(document: &Json) -> bool {
    let count = |is: fn(&Json) -> bool| document.fields().filter(|(_, value)| is(value)).count();
    let numbers = count(|value| matches!(value, Json::Number(_)));
    let nested = count(|value| matches!(value, Json::List(_) | Json::Object(_)));
    let with_quoted = count(|value| value.as_number().is_some());
    numbers > 0 && nested == 0 || with_quoted * 2 > document.fields().count()
}

/// Objects in one file are runs of one thing, unless they name different things.
fn read_flat_objects(documents: &Documents) -> Result<Envelope, Fault> {
    let objects = || documents.found.iter().map(|d| &d.value).filter(|value| is_flat(value));
    let varies = |field: &&str| {
        let mut names = objects().filter_map(|object| object.get(field).as_str());
        names.next().is_some_and(|first| names.any(|name| name != first))
    };
    let name_field = NAME_FIELDS.into_iter().find(varies);
    let mut envelope = read_each(documents, is_flat, |found| read_flat(&found.value, name_field))?;
    // Rows with different names are not expected in every object, as the rows of a run are.
    for result in envelope.results.iter_mut().filter(|_| name_field.is_some()) {
        result.caveats.retain(|caveat| caveat.kind != CaveatKind::Incomplete);
    }
    Ok(envelope)
}

/// Text is named and not copied: it may be a host name or a key. The name is kept as a blank
/// metric, so that a comparison can fail a figure that has turned into text.
fn read_flat(document: &Json, name_field: Option<&str>) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    let own_name = name_field.and_then(|field| document.get(field).as_str());
    let mut result = Benchmark::new(own_name.unwrap_or(FLAT_NAME));
    let is_name = |name: &str| name_field.is_some_and(|field| field.eq_ignore_ascii_case(name));
    for (name, value) in object(document)?.fields().filter(|(name, _)| !is_name(name)) {
        match value.figure() {
            Ok(value) => result.metrics.push(Metric::from_value(name, value)),
            Err(cause) => {
                result.metrics.push(Metric::from_text(name, ""));
                rows.unreadable(format!("`{}`", excerpt(name)), cause);
            }
        }
    }
    if result.metrics.iter().any(|metric| !matches!(metric.values, Values::Text(_))) {
        rows.push(result);
    }
    rows.finish()
}

fn object(value: &Json) -> Result<&Json, String> {
    if matches!(value, Json::Object(_)) { Ok(value) } else { Err(value.mismatch("an object")) }
}
