//! k6's end-of-test summary: the JSON of `--summary-export` or `handleSummary`, the newer
//! machine-readable JSON, or the text that k6 prints. A test is one row.
//!
//! iron judges the median and the 95th percentile of each trend, but not those of a request's
//! phases. `--summary-export` gives your own trends no unit. A crossed k6 threshold is a failure,
//! and so is a printed figure that was cut short.

mod test;
mod text;

use iron_envelope::Envelope;

use self::test::{BUILT_IN, BUILT_IN_TIMES, Figure, Series, Test};
use crate::documents::Documents;
use crate::error::Fault;
use crate::json::Json;
use crate::rows::Rows;
use crate::spec::{JsonSign, Read, Spec, by_line, read_each};

pub(crate) const FORMAT: Spec = Spec {
    name: "k6",
    json: JsonSign::Marked(is_json),
    is_in_text: Some(text::is_in),
    read: Read::Whole(read),
};

fn read(text: &str, documents: &Documents) -> Result<Envelope, Fault> {
    if documents.found.iter().any(|document| is_summary(&document.value)) {
        return read_each(documents, is_summary, |document| read_json(&document.value));
    }
    if text::is_in(text) {
        return by_line(text::read, text);
    }
    match documents.breaks.first() {
        Some(broken) if documents.found.is_empty() => Err(broken.fault()),
        _ => Err(Fault::at("", "it is not k6's summary; rerun k6 with `--summary-export FILE`")),
    }
}

/// The points of `--out json` are recognised too, so that the error can say what to do.
fn is_json(document: &Json) -> bool {
    is_summary(document)
        || document.has(&["metric", "type"]) && document.at("data.contains").is_some()
}

fn is_summary(document: &Json) -> bool {
    let is_series = |value: &Json| {
        value.has(&["type", "values"]) || value.has(&["count", "rate"]) || value.has(&["med"])
    };
    document.has(&["metrics", "root_group"])
        || all_series(document).any(|(name, value)| BUILT_IN.contains(&name) && is_series(value))
}

/// The machine-readable summary has lists where the others have an object.
fn all_series(document: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let results = document.get("results");
    let checks = results.get("checks").get("metrics");
    let listed = results.get("metrics").items().iter().chain(checks.items());
    let listed = listed.chain(checks.fields().map(|(_, series)| series));
    let named = listed.filter_map(|series| Some((series.get("name").as_str()?, series)));
    document.get("metrics").fields().chain(named)
}

fn read_json(document: &Json) -> Result<Envelope, Fault> {
    let crossed_a_threshold = document.at("results.passed") == Some(&Json::Bool(false));
    let mut test = Test { crossed_a_threshold, ..Test::default() };
    for (name, series) in all_series(document) {
        let is_time = match series.get("contains").as_str() {
            Some(contains) => contains == "time",
            None => BUILT_IN_TIMES.iter().any(|start| name.starts_with(start)),
        };
        let figure =
            |value: &Json| Figure { value: value.figure().unwrap_or(f64::NAN), print_step: None };
        let values = series.find("values").unwrap_or(series).fields();
        let values = values.map(|(key, value)| (key.to_lowercase(), figure(value))).collect();
        test.series.insert(name.to_owned(), Series { is_time, values });
        // `--summary-export` writes `true` for a threshold that was crossed.
        let is_crossed = |state: &Json| state.is_true() || state.get("ok") == &Json::Bool(false);
        test.crossed_a_threshold |= series.get("thresholds").fields().any(|t| is_crossed(t.1));
    }
    let mut rows = Rows::new();
    rows.push(test.row()?);
    rows.finish()
}
