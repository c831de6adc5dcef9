//! Whether two snapshots were made in the same circumstances.

use std::collections::BTreeMap;

use iron_envelope::{Caveat, CaveatKind, Envelope, context as key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DEVICE: &str = "device";

/// A difference in one of these can explain a change by itself.
const WARNED: [&str; 10] = [
    DEVICE,
    key::CPU_GENERATION,
    key::SUITE_ID,
    key::MODEL_ID,
    key::ENGINE_NAME,
    key::ENGINE_VERSION,
    key::QUANTIZATION_FORMAT,
    key::HARDWARE_FINGERPRINT,
    key::STORAGE,
    key::CACHE,
];

/// One fact of the context, on both sides.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Sides {
    /// The baseline's value, if it states one.
    pub baseline: Option<String>,
    /// The candidate's value, if it states one.
    pub candidate: Option<String>,
    /// Whether they are the same.
    #[serde(rename = "match")]
    pub matches: bool,
}

/// The six facts that say what was measured, and on what.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ContextMatch {
    /// The benchmark suite.
    pub suite_id: Sides,
    /// The model.
    pub model_id: Sides,
    /// The engine.
    pub engine_name: Sides,
    /// The engine's version.
    pub engine_version: Sides,
    /// The number format of the weights.
    pub quantization_format: Sides,
    /// The kind of hardware.
    pub hardware_fingerprint: Sides,
    /// Whether all six match.
    pub all_match: bool,
}

fn sides(envelopes: [&Envelope; 2], key: &str) -> Sides {
    let [baseline, candidate] = envelopes.map(|envelope| match key {
        DEVICE => envelope.device.clone(),
        _ => envelope.context.get(key).cloned(),
    });
    Sides { matches: baseline == candidate, baseline, candidate }
}

pub(crate) fn matching(envelopes: [&Envelope; 2]) -> ContextMatch {
    let mut all_match = true;
    let mut fact = |key| {
        let sides = sides(envelopes, key);
        all_match &= sides.matches;
        sides
    };
    ContextMatch {
        suite_id: fact(key::SUITE_ID),
        model_id: fact(key::MODEL_ID),
        engine_name: fact(key::ENGINE_NAME),
        engine_version: fact(key::ENGINE_VERSION),
        quantization_format: fact(key::QUANTIZATION_FORMAT),
        hardware_fingerprint: fact(key::HARDWARE_FINGERPRINT),
        all_match,
    }
}

pub(crate) fn differences(envelopes: [&Envelope; 2]) -> BTreeMap<String, Sides> {
    let keys = envelopes.iter().flat_map(|envelope| envelope.context.keys().map(String::as_str));
    keys.chain([DEVICE])
        .map(|key| (key.to_owned(), sides(envelopes, key)))
        .filter(|(_, sides)| !sides.matches)
        .collect()
}

pub(crate) fn warnings(differences: &BTreeMap<String, Sides>) -> impl Iterator<Item = Caveat> {
    WARNED.iter().filter_map(|&key| {
        let Sides { baseline, candidate, .. } = differences.get(key)?;
        let [baseline, candidate] =
            [baseline, candidate].map(|v| v.as_deref().unwrap_or("not stated"));
        Some(Caveat::new(CaveatKind::Context, format!("{key} differs: {baseline} → {candidate}")))
    })
}
