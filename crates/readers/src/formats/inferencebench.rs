//! An InferenceBench envelope: one run of one suite, with a flat map of metrics.

use iron_envelope::{Benchmark, Envelope, Metric, context};

use crate::error::Fault;
use crate::json::Json;
use crate::rows::{DEVICE, Rows};
use crate::source::excerpt;
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("inferencebench", is_in, read);

/// The suite is context and not key, so that two suites are compared, with a warning.
const NAME: &str = "inference";

const FACTS: &[(&str, &str)] = &[
    (context::SUITE_ID, "suite_id"),
    (context::MODEL_ID, "model.id"),
    (context::ENGINE_NAME, "engine.name"),
    (context::ENGINE_VERSION, "engine.version"),
    (context::QUANTIZATION_FORMAT, "quantization.format"),
    (context::HARDWARE_FINGERPRINT, "hardware_fingerprint.fingerprint_sha256"),
    ("suite_version", "suite_version"),
];

fn is_in(document: &Json) -> bool {
    document.has(&["envelope_version"]) || document.has(&["suite_id", "metrics", "engine"])
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    if let Some(version) = document.text_at("envelope_version")
        && version.trim_start_matches(['v', 'V']).split('.').next() != Some("1")
    {
        let cause = format!("iron reads v1, and this is {}; upgrade iron", excerpt(&version));
        return Err(Fault::at("envelope_version", cause));
    }
    let metrics = document.need("metrics", |metrics| match metrics {
        Json::Object(_) => Ok(metrics),
        other => Err(other.mismatch("an object")),
    })?;
    let mut rows = Rows::new();
    let mut result = Benchmark::new(NAME);
    for (name, value) in metrics.fields() {
        match value {
            // The tool writes null for what it did not measure, such as energy without a meter.
            Json::Null => {}
            _ if let Some(number) = value.as_number() => {
                result.metrics.push(Metric::from_value(name, number));
            }
            Json::Text(text) => result.metrics.push(Metric::from_text(name, &**text)),
            other => rows.unreadable(format!("metrics.{name}"), other.mismatch("a number or text")),
        }
    }
    if !result.metrics.is_empty() {
        fail_if_unanswered(&mut result);
        rows.push(result);
    }
    rows.state_from(document, FACTS);
    rows.measured_at(document.get("timestamp"));
    rows.measured_commit(document.get("software_provenance").get("git_commit"));

    let hardware = document.get("hardware_fingerprint");
    let known = |path| hardware.text_at(path).filter(|text| text != "unknown");
    let gpus = hardware.get("gpus").items();
    gpus.iter().for_each(|gpu| rows.state(DEVICE, gpu.text_at("model")));
    rows.state(DEVICE, known("cpu.model").filter(|_| gpus.is_empty()));
    rows.state("gpu_count", (!gpus.is_empty()).then(|| gpus.len().to_string()));
    rows.state(context::DRIVER_VERSION, known("driver"));
    let cuda = known("cuda").filter(|version| !version.trim().is_empty());
    rows.state(context::TOOLKIT_VERSION, cuda.map(|version| format!("CUDA {version}")));
    rows.finish()
}

fn fail_if_unanswered(result: &mut Benchmark) {
    if result.metric("ok_rate").and_then(Metric::centre) == Some(0.0) {
        super::serving::fail_unanswered(result);
    }
}
