//! llama-bench's settings, and which of them a row's key holds.
//!
//! A key leaves out every value that some version has had as its default, so that two versions
//! compare, and so that the table, which hides the defaults, gives the keys that JSON does.

use iron_envelope::Benchmark;
use iron_matching::Params;

pub(super) const THREADS: &str = "threads";
pub(super) const GPU_LAYERS: &str = "ngl";
pub(super) const FLASH_ATTENTION: &str = "fa";

/// Each setting's name in the table, its field in JSON, and the defaults that it has had.
const SETTINGS: &[(&str, &str, &[&str])] = &[
    (THREADS, "n_threads", &[]),
    (GPU_LAYERS, "n_gpu_layers", &["99", "-1"]),
    ("n_batch", "n_batch", &["2048"]),
    ("n_ubatch", "n_ubatch", &["512"]),
    ("type_k", "type_k", &["f16"]),
    ("type_v", "type_v", &["f16"]),
    (FLASH_ATTENTION, "flash_attn", &["0", "auto"]),
    ("n_cpu_moe", "n_cpu_moe", &["0"]),
    ("sm", "split_mode", &["layer"]),
    ("main_gpu", "main_gpu", &["0"]),
    ("nkvo", "no_kv_offload", &["0"]),
    ("dev", "devices", &["auto"]),
    ("ts", "tensor_split", &["0.00"]),
    ("ot", "tensor_buft_overrides", &["none"]),
    ("mmap", "use_mmap", &["1"]),
    ("dio", "use_direct_io", &["0"]),
    ("lm", "load_mode", &["auto"]),
    ("lazy_mode", "lazy_mode", &["auto"]),
    ("embd", "embeddings", &["0"]),
    ("nopo", "no_op_offload", &["0"]),
    ("noh", "no_host", &["0"]),
    ("repack", "repack", &["1"]),
    ("fitt", "fit_target", &["0"]),
    ("fitc", "fit_min_ctx", &["0"]),
    ("cpu_mask", "cpu_mask", &["0x0"]),
    ("cpu_strict", "cpu_strict", &["0"]),
    ("poll", "poll", &["50"]),
];

fn find(setting: &str) -> Option<&'static (&'static str, &'static str, &'static [&'static str])> {
    let is_called = |name: &str| name.eq_ignore_ascii_case(setting);
    SETTINGS.iter().find(|(column, field, _)| is_called(column) || is_called(field))
}

pub(super) fn is_known(setting: &str) -> bool {
    find(setting).is_some()
}

/// Records a setting under its name in the table: in the key, unless it is a default.
pub(super) fn set(result: &mut Benchmark, setting: &str, value: &str) {
    let Some(&(name, _, defaults)) = find(setting) else {
        result.params.insert(setting.to_owned(), spelled(setting, value));
        return;
    };
    let value = spelled(name, value);
    let is_default = defaults.contains(&value.as_str());
    // Where a setting has had two defaults, a clash between them may yet put it into the key.
    if !is_default || defaults.len() > 1 {
        result.notes_mut().settings.insert(name.to_owned());
    }
    let values = if is_default { &mut result.notes_mut().defaults } else { &mut result.params };
    values.insert(name.to_owned(), value);
}

/// Records a field of a version or fork whose default is not known. It enters the key only where
/// it tells two rows apart. Anything but a number or a word may be an address, and is left out.
pub(super) fn set_unknown(result: &mut Benchmark, field: &str, value: &str) {
    let is_word = value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !field.starts_with("rpc") && (is_word || value.parse::<f64>().is_ok()) {
        result.notes_mut().defaults.insert(field.to_owned(), spelled(field, value));
    }
}

/// Notes that this setting of the key may be one that a table of the same run would not show.
pub(super) fn may_be_hidden(result: &mut Benchmark, name: &str) {
    if let Some(value) = result.params.get(name).cloned() {
        result.notes_mut().defaults.insert(name.to_owned(), value);
    }
}

/// Whether the table takes this backend for a CPU's. It then always shows the threads and never
/// the GPU layers. Otherwise it shows the layers, and the threads unless they are the default.
pub(super) fn counts_as_cpu(backend: &str) -> bool {
    backend.split(',').any(is_cpu)
}

pub(super) fn is_cpu(backend: &str) -> bool {
    ["CPU", "BLAS", "ZenDNN"].contains(&backend)
}

/// One spelling for a value that the versions and the output modes write in several ways.
fn spelled(name: &str, value: &str) -> String {
    match (name, value) {
        (FLASH_ATTENTION, "-1") => "auto".into(),
        ("ts", "0") => "0.00".into(),
        (_, "true" | "on") => "1".into(),
        (_, "false" | "off") => "0".into(),
        _ => without_hosts(value),
    }
}

/// A remote device is named `RPC0[host:port]`.
pub(super) fn without_hosts(devices: &str) -> String {
    let (mut kept, mut depth) = (String::new(), 0);
    for c in devices.chars() {
        let is_remote = || kept.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with("RPC");
        match c {
            '[' if depth > 0 || is_remote() => depth += 1,
            ']' if depth > 0 => depth -= 1,
            _ if depth == 0 => kept.push(c),
            _ => {}
        }
    }
    kept
}
