//! The CSV and JSON exports of GenAI-Perf and of its successor, AIPerf. A file is one run at one
//! load, which only the JSON names.
//!
//! A GenAI-Perf row is keyed by its concurrency and rate. The CSV has neither, so save both sides
//! in the same way. iron judges the mean and the 99th percentile of each latency. A cancelled run
//! is a failure.

use std::collections::BTreeMap;

use iron_envelope::{Benchmark, Envelope, Failure, Metric, context, unit};

use crate::delimited::{Delimited, column};
use crate::documents::Documents;
use crate::error::Fault;
use crate::json::Json;
use crate::rows::{self, HARNESS_VERSION, Rows};
use crate::spec::{JsonSign, Read, Spec, by_line, read_each};
use crate::{printed, requests};

pub(crate) const FORMAT: Spec = Spec {
    name: "genai-perf",
    json: JsonSign::Marked(is_json),
    is_in_text: Some(is_csv),
    read: Read::Whole(read),
};

const NAME: &str = "serve";
const MAX_LINES_ABOVE_HEADER: usize = 100;
/// The CSV's figures have two decimals.
const CSV_STEP: f64 = 0.01;

const SUCCEEDED: &str = "request_count";
const FAILED: &str = "error_request_count";
const LATENCIES: [(&str, &str); 3] =
    [("time_to_first_token", "ttft"), ("inter_token_latency", "itl"), ("request_latency", "e2el")];
const STATISTICS: [(&str, &str); 5] =
    [("avg", "mean"), ("p50", "median"), ("p90", "p90"), ("p95", "p95"), ("p99", "p99")];
const RATES: [(&str, &str, &str); 4] = [
    ("request_throughput", "request_throughput", "req/s"),
    ("output_token_throughput", "output_throughput", "tok/s"),
    ("request_goodput", "request_goodput", "req/s"),
    ("goodput", "request_goodput", "req/s"),
];
/// The amounts of work, under their names in the CSV and in the JSON.
const TOTALS: [([&str; 2], &str); 2] = [
    (["total_input_sequence_length", "total_isl"], "total_input_tokens"),
    (["total_output_sequence_length", "total_osl"], "total_output_tokens"),
];
const MODEL: [&str; 4] =
    ["models.items.0.name", "endpoint.model_names.0", "model_names.0", "model.0"];

/// What a run's file holds of one quantity.
#[derive(Default)]
struct Figures {
    unit: String,
    by_statistic: BTreeMap<String, f64>,
}

/// A run's figures, by their names in the JSON.
type Run = BTreeMap<String, Figures>;

fn read(text: &str, documents: &Documents) -> Result<Envelope, Fault> {
    if is_csv(text) {
        return by_line(read_csv, text);
    }
    read_each(documents, is_json, |document| read_json(&document.value))
}

/// The first versions of AIPerf keep the figures under `records`.
fn records(document: &Json) -> &Json {
    document.find("records").unwrap_or(document)
}

fn is_json(document: &Json) -> bool {
    let has = |name| records(document).get(name).has(&["unit", "avg"]);
    has("request_latency") || has("request_throughput") || has(FAILED)
}

fn read_json(document: &Json) -> Result<Envelope, Fault> {
    let mut run = Run::new();
    for (name, record) in records(document).fields().filter(|(_, record)| record.has(&["unit"])) {
        let unit = record.text_at("unit").unwrap_or_default();
        // Null stands for a statistic that does not apply, except in the mean.
        let stated = record.fields().filter(|(key, value)| *key == "avg" || !value.is_null());
        let figures = stated.map(|(key, v)| (key.to_lowercase(), v.figure().unwrap_or(f64::NAN)));
        run.insert(name.to_lowercase(), Figures { unit, by_statistic: figures.collect() });
    }
    let config = document.get("input_config");
    let mut row = Benchmark::new(NAME);
    let is_measured = |phase: &&Json| {
        !phase.get("exclude_from_results").is_true()
            && ["kind", "name"].iter().all(|key| phase.get(key).as_str() != Some("warmup"))
    };
    let phase = config.get("phases").items().iter().find(is_measured);
    let load = phase.or(config.find("loadgen")).or(config.at("perf_analyzer.stimulus"));
    for (field, name) in
        [("concurrency", "concurrency"), ("request_rate", "rate"), ("rate", "rate")]
    {
        row.params.extend(load.unwrap_or(config).text_at(field).map(|value| (name.into(), value)));
    }
    fill(&run, None, &mut row)?;
    if document.get("was_cancelled").is_true() || document.get("is_complete") == &Json::Bool(false)
    {
        row.fail(Failure::Error, "the run was cancelled, or broke off");
    }
    let mut rows = Rows::new();
    rows.push(row);
    let model = MODEL.iter().find_map(|path| config.text_at(path)).unwrap_or_default();
    rows.state(context::MODEL_ID, Some(rows::without_folders(&model)));
    rows.state(HARNESS_VERSION, document.text_at("aiperf_version"));
    rows.measured_at(document.get("start_time"));
    rows.finish()
}

fn is_header(cells: &[&str]) -> bool {
    column(cells, "metric").is_some() && column(cells, "avg").or(column(cells, "value")).is_some()
}

/// A table of `Metric,Value` alone is anybody's, unless it is that of a run in which all failed.
fn is_csv(text: &str) -> bool {
    let has_statistics = |cells: &[&str]| is_header(cells) && column(cells, "p99").is_some();
    let has_row = |is_header: &dyn Fn(&[&str]) -> bool, names: &[&str]| {
        Delimited::find(text, MAX_LINES_ABOVE_HEADER, is_header).is_some_and(|table| {
            let is_named = |cell: &str| names.contains(&&*title(cell).0);
            table.records().take(1000).any(|(_, record)| record.iter().any(is_named))
        })
    };
    has_row(&has_statistics, &LATENCIES.map(|latency| latency.0)) || has_row(&is_header, &[FAILED])
}

/// `Time to First Token (ms)` is `time_to_first_token`, in `ms`.
fn title(cell: &str) -> (String, &str) {
    let with_unit = cell.strip_suffix(')').and_then(|cell| cell.rsplit_once('('));
    let (name, unit) = with_unit.unwrap_or((cell, ""));
    (Vec::from_iter(name.split_whitespace()).join("_").to_lowercase(), unit)
}

fn read_csv(text: &str) -> Result<Envelope, Fault> {
    let table = Delimited::find(text, MAX_LINES_ABOVE_HEADER, is_header).ok_or(Fault::Empty)?;
    table.check_size()?;
    let number = table.numbers();
    let mut rows = Rows::new();
    // The column of names, and the titles of all columns. A table of telemetry has none.
    let (mut run, mut header) = (Run::new(), None::<(usize, Vec<String>)>);
    let end_run = |run: Run, rows: &mut Rows| {
        let mut row = Benchmark::new(NAME);
        fill(&run, Some(CSV_STEP), &mut row).map(|()| rows.push_run(row, ""))
    };
    for (line, record) in table.records() {
        rows.check_room_for(run.len())?;
        let (cells, place) = (Vec::from_iter(&record), format!("line {line}"));
        if is_header(&cells) && cells.iter().any(|cell| cell.starts_with("GPU")) {
            rows.unreadable(place, "the table that starts there is of GPU telemetry".into());
            header = None;
        } else if is_header(&cells) {
            if column(&cells, "avg").is_some() && !run.is_empty() {
                end_run(std::mem::take(&mut run), &mut rows)?;
            }
            let titles = cells.iter().map(|cell| cell.to_lowercase().replace("value", "avg"));
            header = column(&cells, "metric").map(|names| (names, titles.collect()));
        } else if let Some((names, titles)) = &header {
            let (name, unit) = title(cells.get(*names).unwrap_or(&""));
            if name.is_empty() || cells.len() == 1 {
                rows.unreadable(place, "it is not a name with figures".into());
                continue;
            }
            // The last figure of a line that was cut off may have lost digits.
            let is_whole = titles.iter().skip(cells.len()).all(String::is_empty);
            let mut by_statistic = BTreeMap::new();
            for (statistic, cell) in titles.iter().zip(&cells) {
                if !cell.is_empty() || statistic == "avg" {
                    let value = number(cell).ok().filter(|_| is_whole);
                    by_statistic.insert(statistic.clone(), value.unwrap_or(f64::NAN));
                }
            }
            run.insert(name, Figures { unit: unit.into(), by_statistic });
        }
    }
    end_run(run, &mut rows)?;
    rows.finish()
}

fn fill(run: &Run, step: Option<f64>, row: &mut Benchmark) -> Result<(), String> {
    let mean = |name: &str| run.get(name)?.by_statistic.get("avg").copied();
    let mut push = |mut metric: Metric, scale: f64| {
        metric.print_step = step.map(|step| step * scale);
        row.metrics.push(metric);
    };
    for (field, name) in LATENCIES {
        let Some(Figures { unit, by_statistic }) = run.get(field) else { continue };
        let scale = unit::factor(unit, "ms").ok_or(format!("`{field}` has no unit of time"))?;
        // Without streaming, or with one token of output, there is nothing to time.
        if name != "e2el" && mean(field) == Some(0.0) {
            continue;
        }
        for (key, statistic) in STATISTICS {
            if let Some(&value) = by_statistic.get(key) {
                push(requests::latency(statistic, name, printed::scaled(value, scale)), scale);
            }
        }
    }
    for (field, name, unit) in RATES {
        mean(field).into_iter().for_each(|value| push(requests::rate(name, value, unit), 1.0));
    }
    if row.metrics.is_empty() && mean(FAILED).is_none() {
        return Err("it has no latency and no throughput".into());
    }
    if mean(SUCCEEDED).or(mean(FAILED)).is_some() {
        let succeeded = mean(SUCCEEDED).unwrap_or(0.0);
        let ok_rate = requests::count(row, succeeded, mean(FAILED).unwrap_or(0.0));
        row.metrics.extend([ok_rate, rows::info("completed", succeeded, None)]);
    }
    for (fields, name) in TOTALS {
        // GenAI-Perf has only the mean length.
        let from_mean = || Some(mean(fields[0].strip_prefix("total_")?)? * mean(SUCCEEDED)?);
        let total = fields.into_iter().find_map(mean).or_else(from_mean);
        row.metrics.extend(total.map(|total| rows::info(name, total.round(), Some("tok"))));
    }
    Ok(())
}
