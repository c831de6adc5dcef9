//! Turns one of llama-bench's tests into a row, whichever output it came from.

use iron_envelope::{Benchmark, Better, Metric, Summary, context};
use iron_matching::Params;

use super::settings::{self, GPU_LAYERS, THREADS, without_hosts};
use crate::json::Json;
use crate::rows::{DEVICE, Rows};

const METRIC: &str = "throughput";

/// The fields that differ between repeats of one test.
const MEASURED: [&str; 7] =
    ["test_time", "avg_ns", "stddev_ns", "avg_ts", "stddev_ts", "samples_ns", "samples_ts"];

/// Returns whether the row could be read.
pub(super) fn add_row(place: String, row: &Json, rows: &mut Rows) -> bool {
    let result = match key(row) {
        Ok(result) => result,
        Err(cause) => {
            rows.unreadable(place, cause);
            return false;
        }
    };
    state_facts(row, rows);
    match throughput(row) {
        Ok(metric) => {
            let fixed = row.fields().filter(|(name, _)| !MEASURED.contains(name));
            let fixed: Vec<_> = fixed.filter_map(|(_, value)| value.label()).collect();
            rows.push_run(result.with_metric(metric), &fixed.join("\0"));
            true
        }
        Err(cause) => {
            rows.broken(place, result, cause);
            false
        }
    }
}

fn key(row: &Json) -> Result<Benchmark, String> {
    let test = match (row.number("n_prompt")?, row.number("n_gen")?) {
        (prompt, 0.0) => format!("pp{prompt}"),
        (0.0, generated) => format!("tg{generated}"),
        (prompt, generated) => format!("pp{prompt}+tg{generated}"),
    };
    let depth = row.get("n_depth").as_number().filter(|&depth| depth > 0.0);
    let depth = depth.map(|depth| format!(" @ d{depth}")).unwrap_or_default();
    let mut result = named(&row.text("model_type")?, &format!("{test}{depth}"));
    // Every version writes its settings between the size of the model and the size of the test.
    let mut is_among_settings = false;
    for (field, value) in row.fields() {
        let is_size =
            field.starts_with("model_") || ["n_prompt", "n_gen", "n_depth"].contains(&field);
        match value.label() {
            _ if is_size => is_among_settings = field == "model_n_params",
            Some(value) if settings::is_known(field) => settings::set(&mut result, field, &value),
            Some(value) if is_among_settings => settings::set_unknown(&mut result, field, &value),
            _ => {}
        }
    }
    let is_cpu = row.text_at("backends").is_some_and(|backend| settings::counts_as_cpu(&backend));
    settings::may_be_hidden(&mut result, if is_cpu { GPU_LAYERS } else { THREADS });
    Ok(result)
}

/// Another model does other work, so it is no setting, but two can be compared on request.
pub(super) fn named(model: &str, test: &str) -> Benchmark {
    let mut result = Benchmark::new(format!("{model} {test}"));
    result.notes_mut().in_name.insert("model".into(), model.into());
    result
}

/// A remote device may also be described by its bare `host:port`.
fn gpus(descriptions: &str) -> String {
    let is_address = |text: &str| {
        !text.contains(' ')
            && text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
    };
    let descriptions = without_hosts(descriptions);
    Vec::from_iter(descriptions.split(", ").map(|gpu| if is_address(gpu) { "RPC" } else { gpu }))
        .join(", ")
}

/// The `_ns` fields say the same again.
fn throughput(row: &Json) -> Result<Metric, String> {
    let metric = if row.get("samples_ts").is_null() {
        let deviation = row.get("stddev_ts").as_number().unwrap_or(0.0);
        summarised(row.number("avg_ts")?, deviation)
    } else {
        Metric::from_runs(METRIC, vec![row.need("samples_ts", Json::figures)?])
    };
    Ok(in_tokens_per_second(metric))
}

/// A deviation of 0 comes from a single repetition, not from a steady machine.
pub(super) fn summarised(mean: f64, deviation: f64) -> Metric {
    Metric::from_summary(METRIC, Summary::new(mean, deviation, (deviation == 0.0).then_some(1)))
}

pub(super) fn in_tokens_per_second(metric: Metric) -> Metric {
    metric.with_unit("t/s").with_better(Better::Higher)
}

fn state_facts(row: &Json, rows: &mut Rows) {
    let backend = row.text_at("backends");
    let is_on_gpu =
        backend.as_deref() != Some("CPU") && row.get("n_gpu_layers").as_number() != Some(0.0);
    let gpu = row.text_at("gpu_info").filter(|_| is_on_gpu).map(|all| gpus(&all));
    rows.state(DEVICE, gpu.or_else(|| row.text_at("cpu_info")));
    rows.state("backend", backend);
    state_model(row.get("model_type").as_str().unwrap_or(""), rows);
    state_build(row.text_at("build_commit"), row.text_at("build_number"), rows);
    let file = row.get("model_filename").as_str();
    rows.state(context::MODEL_BUILD, file.and_then(|path| path.rsplit(['/', '\\']).next()));
    rows.measured_at(row.get("test_time"));
}

/// `llama 7B Q4_K - Medium` is an architecture, a size and then the format of the weights.
pub(super) fn state_model(description: &str, rows: &mut Rows) {
    let is_format = |rest: &str| {
        ["Q", "IQ", "TQ", "F", "BF", "MXFP", "NVFP"].iter().any(|start| {
            rest.strip_prefix(start)
                .is_some_and(|bits| bits.starts_with(|c: char| c.is_ascii_digit()))
        })
    };
    let space = description.match_indices(' ').find(|(at, _)| is_format(&description[at + 1..]));
    let (model, format) = description.split_at(space.map_or(description.len(), |(at, _)| at));
    rows.state(context::MODEL_ID, Some(model.trim_end_matches(" mostly").trim_end_matches(" all")));
    rows.state(context::QUANTIZATION_FORMAT, Some(format));
    rows.state(context::ENGINE_NAME, Some("llama.cpp"));
}

/// Releases are named by build number. A shallow clone counts as build 1, which says nothing.
pub(super) fn state_build(commit: Option<String>, number: Option<String>, rows: &mut Rows) {
    let commit = commit.filter(|commit| commit != "unknown");
    let release = number.filter(|number| number.parse::<u64>().is_ok_and(|number| number > 1));
    rows.measured_commit(&commit.as_deref().map_or(Json::Null, |sha| Json::Text(sha.into())));
    rows.state(context::ENGINE_VERSION, release.map(|number| format!("b{number}")).or(commit));
}
