//! The load generators of vLLM and SGLang. An object is one run at one load; runs at the same
//! load are repeats. The model is context and not key, so two models compare, with a warning.
//!
//! A vLLM row is keyed by its rate, concurrency, prompts and burstiness. Runs in one file are not
//! repeats if their backends or lengths differ.
//!
//! An SGLang row is keyed by its backend, dataset, rate, concurrency and lengths. Lines at the same
//! load are repeats, unless one completed under 70% as many requests or tokens as another, or the
//! server was set up differently.
//!
//! In both of those, a latency of 0 is a failure. An embedding, reranking or scoring run has no
//! first token, so only its rates and its whole latency are judged.

use std::collections::HashMap;

use iron_envelope::Better::{self, Higher, Lower};
use iron_envelope::{Benchmark, Envelope, Failure, Kind, Metric, context};
use iron_matching::Params;

use crate::documents::Documents;
use crate::error::Fault;
use crate::json::Json;
use crate::rows::{self, Rows};
use crate::spec::{JsonSign, Read, Spec};

pub(crate) const SGLANG: Spec = Spec {
    name: "sglang",
    json: JsonSign::Marked(is_sglang),
    is_in_text: None,
    read: Read::Whole(|_, documents| read_sglang(documents)),
};

pub(crate) const VLLM: Spec = Spec {
    name: "vllm",
    json: JsonSign::Marked(is_vllm),
    is_in_text: None,
    read: Read::Whole(|_, documents| read_vllm(documents)),
};

const NAME: &str = "serve";

/// The fields that make up a load, what the key calls them, and the value that goes unsaid.
type Load = [(&'static str, &'static str, &'static str)];

const VLLM_LOAD: &Load = &[
    ("request_rate", "rate", ""),
    ("max_concurrency", "concurrency", ""),
    ("num_prompts", "prompts", ""),
    ("burstiness", "burstiness", "1"),
    ("ramp_up_strategy", "ramp_up", ""),
    ("ramp_up_start_rps", "ramp_up_start", ""),
    ("ramp_up_end_rps", "ramp_up_end", ""),
];
const SGLANG_LOAD: &Load = &[
    ("backend", "backend", ""),
    ("dataset_name", "dataset", ""),
    ("request_rate", "rate", ""),
    ("max_concurrency", "concurrency", ""),
    ("sharegpt_output_len", "sharegpt_output", ""),
    ("random_input_len", "input", ""),
    ("random_output_len", "output", ""),
    ("random_range_ratio", "range_ratio", "0"),
];

/// Runs against servers that differ in one of these are no repeats.
const SERVER_SETUP: [&str; 8] = [
    "model_path",
    "version",
    "quantization",
    "dtype",
    "tp_size",
    "dp_size",
    "attention_backend",
    "speculative_algorithm",
];

/// Backends whose answer is a vector or a score, which has no first token.
const WITHOUT_TOKENS: [&str; 5] = ["embedding", "rerank", "pooling", "score", "classify"];

const RATES: &[(&str, &str)] = &[
    ("request_throughput", "req/s"),
    ("request_goodput", "req/s"),
    ("input_throughput", "tok/s"),
    ("output_throughput", "tok/s"),
    ("total_throughput", "tok/s"),
    ("total_token_throughput", "tok/s"),
];
const BOOKKEEPING: &[(&str, Option<&str>)] = &[
    ("duration", Some("s")),
    ("total_input_tokens", Some("tok")),
    ("total_output_tokens", Some("tok")),
    ("max_output_tokens_per_s", Some("tok/s")),
    ("max_concurrent_requests", None),
    ("concurrency", None),
    ("accept_length", None),
];
const LATENCIES: [&str; 5] = ["ttft", "tpot", "itl", "e2el", "e2e_latency"];

fn is_vllm(document: &Json) -> bool {
    has_run_with(document, &["completed", "request_throughput"])
}

fn is_sglang(document: &Json) -> bool {
    has_run_with(document, &["total_output_tokens_retokenized"])
}

fn has_run_with(document: &Json, fields: &[&str]) -> bool {
    document.has(fields) || document.has_row(fields)
}

fn read_vllm(documents: &Documents) -> Result<Envelope, Fault> {
    let lost_none = documents.rows().all(|(_, run)| sent(run) <= run.get("completed").as_number());
    read(documents, VLLM_LOAD, |run, result, rows| {
        let completed = run.number("completed")?;
        result.metrics.push(match sent(run) {
            Some(sent) => exact("ok_rate", completed / sent),
            None => exact("completed", completed),
        });
        let model = run.text_at("model_id").unwrap_or_default();
        rows.state(context::MODEL_ID, Some(rows::without_folders(&model)));
        rows.measured_at(run.get("date"));
        // The lengths of the prompts show only in their total, which leaves out lost requests.
        let size = run.text_at("total_input_tokens").filter(|_| lost_none).unwrap_or_default();
        let backend = run.text_at("backend").unwrap_or_default();
        let sizes = [0, 0, per_request(run, "total_output_tokens")];
        Ok(Circumstances { exact: format!("{model}\0{size}\0{backend}"), sizes })
    })
}

fn sent(run: &Json) -> Option<f64> {
    let count = |field| run.get(field).as_number();
    let ended =
        count("completed").zip(count("failed")).map(|(completed, failed)| completed + failed);
    [count("num_prompts"), ended].into_iter().flatten().reduce(f64::max)
}

/// Zero where it is not known.
fn per_request(run: &Json, total: &str) -> u64 {
    let share = run.get(total).as_number().zip(run.get("completed").as_number());
    share.filter(|&(_, completed)| completed > 0.0).map_or(0, |(all, n)| (all / n).ceil() as u64)
}

/// Detailed files list an error for each request, which is empty where there was none.
fn failed(run: &Json) -> f64 {
    let listed = run.get("errors").items().iter().filter(|error| error.as_str().is_some()).count();
    let lost = sent(run).zip(run.get("completed").as_number()).map(|(sent, done)| sent - done);
    lost.unwrap_or(0.0).max(listed as f64)
}

fn read_sglang(documents: &Documents) -> Result<Envelope, Fault> {
    read(documents, SGLANG_LOAD, |run, result, rows| {
        // The number of requests that were sent is not stored.
        let completed = run.number("completed")?;
        result.metrics.push(exact("completed", completed));
        if run.get("dataset_name").as_str().is_some_and(|dataset| dataset == "sharegpt") {
            result.params.retain(|name, _| !matches!(&**name, "input" | "output" | "range_ratio"));
        }
        // `server_info` can hold keys and passwords: only these facts are taken from it.
        let server = run.get("server_info");
        let model = server.text_at("model_path").unwrap_or_default();
        rows.state(context::MODEL_ID, Some(rows::without_folders(&model)));
        rows.state(context::ENGINE_VERSION, server.text_at("version"));
        let dtype = || server.text_at("dtype").filter(|dtype| dtype != "auto");
        rows.state(context::QUANTIZATION_FORMAT, server.text_at("quantization").or_else(dtype));
        let setup = SERVER_SETUP.map(|field| server.text_at(field).unwrap_or_default()).join("\0");
        let [input, output] =
            ["total_input_tokens", "total_output_tokens"].map(|total| per_request(run, total));
        Ok(Circumstances { exact: setup, sizes: [completed as u64, input, output] })
    })
}

/// What must also agree for two runs at one load to be repeats.
struct Circumstances {
    exact: String,
    /// These need only be near: the requests that completed, where the number that were sent is not
    /// stored, and the tokens that each took in and gave out.
    sizes: [u64; 3],
}

/// A run with less than this share of another's requests or tokens was asked for fewer.
const LEAST_SHARE_OF_A_REPEAT: f64 = 0.7;

/// The sizes that were asked for at one load, as far as the counts show, largest first.
fn distinct_sizes(mut counts: Vec<u64>) -> Vec<u64> {
    counts.sort_unstable_by(|a, b| b.cmp(a));
    counts.dedup_by(|count, size| is_of_size(*count, *size));
    counts
}

fn is_of_size(count: u64, size: u64) -> bool {
    count == 0 || count as f64 >= size as f64 * LEAST_SHARE_OF_A_REPEAT
}

fn read(
    documents: &Documents,
    load: &Load,
    particulars: impl Fn(&Json, &mut Benchmark, &mut Rows) -> Result<Circumstances, String>,
) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    for broken in &documents.breaks {
        if documents.has_list() {
            return Err(broken.fault());
        }
        rows.unreadable(broken.place.clone(), broken.cause.clone());
    }
    let mut runs = Vec::new();
    let mut counts: HashMap<_, [Vec<u64>; 3]> = HashMap::new();
    for (place, run) in documents.rows() {
        if !run.has(&["completed"]) && !run.has(&["request_rate"]) {
            rows.unreadable(place, "`completed` is missing".into());
            continue;
        }
        let mut result = Benchmark::new(NAME);
        for &(field, name, usual) in load {
            let value = run.get(field).as_number().map(|n| n.to_string()).or(run.text_at(field));
            let is_usual = value.as_deref() == Some(usual);
            let values =
                if is_usual { &mut result.notes_mut().defaults } else { &mut result.params };
            values.extend(value.map(|value| (name.into(), value)));
        }
        // The backend is what answers the load. Every other param is part of that load.
        if result.params.contains_key("backend") {
            result.notes_mut().settings.insert("backend".into());
        }
        let outcome = particulars(run, &mut result, &mut rows);
        let outcome = outcome.and_then(|known| fill(run, &mut result).map(|()| known));
        if let Ok(Circumstances { exact, sizes }) = &outcome {
            let known = counts.entry((result.label(), exact.clone())).or_default();
            known.iter_mut().zip(sizes).for_each(|(all, size)| all.push(*size));
        }
        runs.push((place, result, outcome));
        // A backend of `openai` names the protocol, not the engine behind it.
        let backend = run.get("backend").as_str().filter(|backend| !backend.starts_with("openai"));
        rows.state(context::ENGINE_NAME, backend.map(engine));
    }
    let asked: HashMap<_, _> =
        counts.into_iter().map(|(load, all)| (load, all.map(distinct_sizes))).collect();
    for (place, result, outcome) in runs {
        match outcome {
            Ok(Circumstances { exact, sizes }) => {
                let asked = &asked[&(result.label(), exact.clone())];
                let class = |at: usize| asked[at].iter().position(|&s| is_of_size(sizes[at], s));
                let classes = [0, 1, 2].map(|at| class(at).unwrap_or(0));
                rows.push_run(result, &format!("{exact}\0{classes:?}"));
            }
            Err(cause) => rows.broken(place, result, cause),
        }
    }
    rows.finish()
}

fn engine(backend: &str) -> &str {
    let protocols = ["-chat", "-oai", "-native", "-embedding"];
    protocols.iter().fold(backend, |name, protocol| name.trim_end_matches(protocol))
}

/// Users' metadata lies among the results, so fields are taken by name and never by default.
fn fill(run: &Json, result: &mut Benchmark) -> Result<(), String> {
    let mut is_answered = run.number("completed")? > 0.0;
    let has_tokens = !["backend", "endpoint_type"].iter().any(|field| {
        let backend = run.get(field).as_str().unwrap_or("").to_ascii_lowercase();
        WITHOUT_TOKENS.iter().any(|kind| backend.contains(kind))
    });
    if failed(run) > 0.0 || run.has(&["errors"]) {
        result.metrics.push(rows::info("failed", failed(run), None));
    }
    for (field, value) in run.fields() {
        let name = field.trim_end_matches(':').to_ascii_lowercase();
        let figure = || value.figure().map_err(|cause| format!("`{field}`: {cause}"));
        let judged = |unit, better: Better| {
            Ok::<_, String>(
                Metric::from_value(&name, figure()?).with_unit(unit).with_better(better),
            )
        };
        let metric = match latency(&name) {
            // Goodput is null unless it was asked for. A null latency is a failed one.
            None if value.is_null() => continue,
            Some((_, "ttft" | "tpot" | "itl")) if !has_tokens => continue,
            Some(("std", _)) => rows::info(&name, figure()?, Some("ms")),
            // One token of output, or no streaming, leaves no gaps between tokens to time.
            Some((_, "tpot" | "itl")) if figure()? == 0.0 => continue,
            Some(_) => {
                is_answered &= figure()? != 0.0;
                judged("ms", Lower)?
            }
            None if let Some(rate) = RATES.iter().find(|rate| rate.0 == name) => {
                judged(rate.1, Higher)?
            }
            None if let Some(known) = BOOKKEEPING.iter().find(|known| known.0 == name) => {
                rows::info(&name, figure().unwrap_or(f64::NAN), known.1)
            }
            None => continue,
        };
        result.metrics.push(metric);
    }
    if !is_answered {
        fail_unanswered(result);
    }
    Ok(())
}

/// The statistic and the latency of a name such as `p99_ttft_ms`.
fn latency(name: &str) -> Option<(&str, &str)> {
    name.strip_suffix("_ms")?.split_once('_').filter(|(_, latency)| LATENCIES.contains(latency))
}

/// A count of work done, of which any loss matters.
fn exact(name: &str, value: f64) -> Metric {
    let mut metric = Metric::from_value(name, value).with_kind(Kind::Count).with_better(Higher);
    metric.tolerance = Some(0.0);
    metric
}

pub(super) fn fail_unanswered(result: &mut Benchmark) {
    result.fail(Failure::NoResult, "the server answered nothing, so its latencies mean nothing");
}
