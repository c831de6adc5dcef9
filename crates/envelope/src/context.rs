//! The keys of [`Envelope::context`](crate::Envelope::context) that iron itself acts on.
//! A file may hold any others.

use std::collections::BTreeMap;

/// The benchmark suite.
pub const SUITE_ID: &str = "suite_id";
/// The model that was served or run.
pub const MODEL_ID: &str = "model_id";
/// The runtime or inference engine.
pub const ENGINE_NAME: &str = "engine_name";
/// The version of the runtime or inference engine.
pub const ENGINE_VERSION: &str = "engine_version";
/// The number format of the model's weights.
pub const QUANTIZATION_FORMAT: &str = "quantization_format";
/// A hash of the hardware's kind, not of one machine.
pub const HARDWARE_FINGERPRINT: &str = "hardware_fingerprint";
/// The GPU driver; on Apple silicon, the macOS build.
pub const DRIVER_VERSION: &str = "driver_version";
/// The CUDA, ROCm or Metal version that the program was compiled against.
pub const TOOLKIT_VERSION: &str = "toolkit_version";
/// The operating system's label, such as `Ubuntu 24.04`.
pub const OS: &str = "os";
/// The model file: a SHA-256, or publisher and file name.
pub const MODEL_BUILD: &str = "model_build";
/// Who made the measurement.
pub const OPERATOR: &str = "operator";
/// The storage device under the working folder.
pub const STORAGE: &str = "storage";
/// The state of the page cache, `warm` or `cold`.
pub const CACHE: &str = "cache";
/// The processor's family and model, where its name covers several generations.
pub const CPU_GENERATION: &str = "cpu_generation";

/// The name that a chip's baseline is kept under: its own, and its generation where that is stated.
pub fn chip(device: Option<&str>, context: &BTreeMap<String, String>) -> Option<String> {
    let parts = [device?].into_iter().chain(context.get(CPU_GENERATION).map(String::as_str));
    Some(Vec::from_iter(parts).join(" "))
}
