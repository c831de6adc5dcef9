//! What makes two submissions the same measurement. Ids are stored, so the recipe must not change.
//!
//! The same measurement is one row, whoever sends it and however its file is laid out. That is
//! because a row's id comes from its numbers and from what the file says was measured. Where a file
//! has figures with a direction, only those count as its numbers, so another seed does not make
//! another measurement. A copy of exact numbers with edited labels gets a row of its own, but it
//! counts neither as a reproduction nor as another report.

use iron_envelope::{Benchmark, Envelope, Kind, Metric, Values, context};
use iron_verdict::Options;
use sha2::{Digest, Sha256};

/// Hexadecimal digits in an id.
pub(crate) const ID_LENGTH: usize = 16;

/// Noise scrambles a measurement from about its fourth digit on. Numbers that agree in this many
/// such digits are one measurement; rounder ones can agree by chance.
const TELLING_DIGITS: usize = 6;

/// A short hash of some bytes.
pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))[..ID_LENGTH].to_owned()
}

/// The id of a result. It rests on the numbers and on what the file says was measured, never on
/// the sender, the flags, a note or the file's layout.
pub(crate) fn id(file: &Envelope, result: &Benchmark) -> String {
    let mut metrics: Vec<_> = figures(result).into_iter().map(|m| (&m.name, numbers(m))).collect();
    metrics.sort_by_key(|&(name, _)| name);
    let subject = [
        context::SUITE_ID,
        context::MODEL_ID,
        context::QUANTIZATION_FORMAT,
        context::ENGINE_NAME,
        context::ENGINE_VERSION,
    ]
    .map(|key| file.context.get(key).map(|text| text.to_lowercase()));
    let device = file.device.as_deref().map(str::to_lowercase);
    let time = file.timestamp.filter(|_| fingerprint(result).is_none());
    let facts = (result.label(), metrics, subject, device, time);
    digest(serde_json::to_vec(&facts).expect("these facts hold no map"))
}

/// The measured numbers alone, where they are too exact to come up twice. It finds the copy whose
/// labels were edited, which has an id of its own.
pub(crate) fn fingerprint(result: &Benchmark) -> Option<[u8; 32]> {
    let measured = figures(result).into_iter().filter(|metric| metric.kind != Kind::Count);
    let mut values: Vec<f64> = measured.filter(|metric| !metric.info).flat_map(numbers).collect();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    let mut digits = 0;
    values.iter().find(|&&value| {
        digits += significant_digits(value).saturating_sub(3);
        digits >= TELLING_DIGITS
    })?;
    let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    Some(Sha256::digest(bytes).into())
}

/// The metrics that have a direction, where any has. The rest, such as a seed, are bookkeeping.
fn figures(result: &Benchmark) -> Vec<&Metric> {
    let options = Options::default();
    let is_directed = |metric: &Metric| !metric.info && options.direction(metric).is_some();
    let has_directed = result.metrics.iter().any(is_directed);
    result.metrics.iter().filter(|metric| !has_directed || is_directed(metric)).collect()
}

/// In ascending order, so that shuffling the samples makes no new measurement.
fn numbers(metric: &Metric) -> Vec<f64> {
    let mut numbers = match &metric.values {
        Values::Runs(runs) => runs.concat(),
        Values::Summary(summary) => vec![summary.centre, summary.deviation],
        _ => Vec::new(),
    };
    numbers.sort_unstable_by(f64::total_cmp);
    numbers
}

/// Counted within twelve places, since beyond them lies the rounding error of a unit conversion.
fn significant_digits(value: f64) -> usize {
    let text = format!("{:.11e}", value.abs());
    let mantissa = text.split('e').next().unwrap_or_default();
    mantissa.trim_end_matches('0').len().saturating_sub(1)
}
