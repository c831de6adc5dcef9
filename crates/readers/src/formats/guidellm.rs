//! guidellm's JSON report, which has a benchmark for each load. Latencies and rates are those of
//! the requests that succeeded.
//!
//! A guidellm row is keyed by its strategy and its concurrency or rate. A sweep chooses its own
//! rates, so between its two ends only `ok_rate` is judged.

use iron_envelope::{Benchmark, Envelope, Failure, context};

use crate::error::Fault;
use crate::json::Json;
use crate::requests;
use crate::rows::{self, HARNESS_VERSION, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("guidellm", is_in, read);

/// Each latency, its name, and how many milliseconds its unit is. `time_per_output_token_ms` is
/// computed from the same times as these.
const LATENCIES: [(&str, &str, f64); 3] = [
    ("time_to_first_token_ms", "ttft", 1.0),
    ("inter_token_latency_ms", "itl", 1.0),
    ("request_latency", "e2el", 1e3),
];
const STATISTICS: [(&str, &str); 5] = [
    ("mean", "mean"),
    ("median", "median"),
    ("percentiles.p90", "p90"),
    ("percentiles.p95", "p95"),
    ("percentiles.p99", "p99"),
];
const RATES: [(&str, &str, &str); 3] = [
    ("requests_per_second", "request_throughput", "req/s"),
    ("output_tokens_per_second", "output_throughput", "tok/s"),
    ("request_goodput", "request_goodput", "req/s"),
];
const LOAD: [(&str, &str); 3] =
    [("streams", "concurrency"), ("max_concurrency", "max_concurrency"), ("rate", "rate")];
const SWEEP: &str = "sweep";

fn is_in(document: &Json) -> bool {
    let is_benchmark =
        |row: &Json| row.get("metrics").has(&["requests_per_second", "request_latency"]);
    document.get("benchmarks").items().iter().any(is_benchmark)
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let list = document.list("benchmarks")?;
    let mut rows = Rows::new();
    rows.read_list("benchmarks", list, key, fill);
    for row in list {
        let model = row.text_at("config.backend.model").or(row.text_at("worker.backend_model"));
        rows.state(context::MODEL_ID, model.as_deref().map(rows::without_folders));
    }
    rows.state(HARNESS_VERSION, document.text_at("metadata.guidellm_version"));
    rows.finish()
}

fn key(row: &Json) -> Result<Benchmark, String> {
    // Version 0.4 renamed `args`.
    let config = row.find("config").unwrap_or(row.get("args"));
    let mut result = Benchmark::new(config.text("strategy.type_")?);
    let is_sweep =
        ["type_", "kind"].iter().any(|k| config.get("profile").get(k).as_str() == Some(SWEEP));
    // A sweep works out its rates from what it has measured, so they differ from run to run.
    if is_sweep && config.get("strategy").has(&["rate"]) {
        let step = config.text_at("run_index").or(config.text_at("strategy_index"));
        result.name = SWEEP.into();
        result.params.extend(step.map(|step| ("step".into(), step)));
        return Ok(result);
    }
    for (field, name) in LOAD {
        result.params.extend(config.get("strategy").text_at(field).map(|v| (name.into(), v)));
    }
    Ok(result)
}

fn fill(row: &Json, result: &mut Benchmark) -> Result<(), String> {
    let successful = |field| row.get("metrics").get(field).get("successful");
    for (field, name, scale) in LATENCIES {
        // Without streaming, or with one token of output, there is nothing to time.
        if successful(field).get("mean").as_number() == Some(0.0) {
            continue;
        }
        for (path, statistic) in STATISTICS {
            if successful(field).at(path).is_some() {
                let value = successful(field).number(path)?;
                result.metrics.push(requests::latency(statistic, name, value * scale));
            }
        }
    }
    for (field, name, unit) in RATES {
        if successful(field).has(&["mean"]) {
            result.metrics.push(requests::rate(name, successful(field).number("mean")?, unit));
        }
    }
    // A faster server is given more load at each step of a sweep, which can look like a loss.
    if result.name == SWEEP {
        result.metrics.iter_mut().for_each(|metric| metric.info = true);
    }
    // An `incomplete` request has not failed: it was in flight when the time was up.
    let totals = row.at("metrics.request_totals").unwrap_or(row.get("request_totals"));
    let ok_rate = requests::count(result, totals.number("successful")?, totals.number("errored")?);
    result.metrics.push(ok_rate);
    for (field, name) in [("prompt_token_count", "input_len"), ("output_token_count", "output_len")]
    {
        let length = successful(field).get("mean").as_number();
        result.metrics.extend(length.map(|length| rows::info(name, length, Some("tok"))));
    }
    if row.text_at("run_stats.status").is_some_and(|status| status != "success") {
        result.fail(Failure::Error, "guidellm stopped it early");
    }
    Ok(())
}
