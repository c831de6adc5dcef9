//! nvbench's JSON. In the 2021 layout states and summaries are objects, keyed by display name;
//! since 2022 they are lists, and summaries have tags. Both give the same rows.
//!
//! Where an nvbench state has a GPU time, iron judges that and only records `cold_cpu_time`. A
//! state that was skipped for an `Unexpected error` is a failure.

use iron_envelope::Better::{self, Higher, Lower};
use iron_envelope::{Benchmark, Envelope, Failure, Metric, Summary};
use iron_matching::Params;

use crate::error::Fault;
use crate::json::Json;
use crate::rows::{self, DEVICE, HARNESS_VERSION, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("nvbench", is_in, read);

/// A summary's tag, and its name in the 2021 layout.
type Id = [&'static str; 2];

/// The relative deviation and the number of the samples behind a mean.
type Spread = Option<[Id; 2]>;

const COLD_SAMPLES: Id = ["nv/cold/sample_size", "Number of Samples (Cold)"];
const COLD_GPU: Spread = Some([
    ["nv/cold/time/gpu/stdev/relative", "GPU Relative Standard Deviation (Cold)"],
    COLD_SAMPLES,
]);
const COLD_CPU: Spread = Some([
    ["nv/cold/time/cpu/stdev/relative", "CPU Relative Standard Deviation (Cold)"],
    COLD_SAMPLES,
]);
const CPU_ONLY: Spread =
    Some([["nv/cpu_only/time/cpu/stdev/relative", ""], ["nv/cpu_only/sample_size", ""]]);

/// A rate is work divided by a mean time, so it has that time's relative deviation.
#[rustfmt::skip]
const METRICS: &[(&str, &str, Better, Id, Spread)] = &[
    ("cold_gpu_time", "s", Lower, ["nv/cold/time/gpu/mean", "Average GPU Time (Cold)"], COLD_GPU),
    ("cold_cpu_time", "s", Lower, ["nv/cold/time/cpu/mean", "Average CPU Time (Cold)"], COLD_CPU),
    ("batch_gpu_time", "s", Lower, ["nv/batch/time/gpu/mean", "Average GPU Time (Batch)"], None),
    ("item_rate", "items/s", Higher, ["nv/cold/bw/item_rate", "Element Throughput"], COLD_GPU),
    ("bandwidth", "B/s", Higher,
        ["nv/cold/bw/global/bytes_per_second", "Average Global Memory Throughput"], COLD_GPU),
    ("cpu_only_time", "s", Lower, ["nv/cpu_only/time/cpu/mean", ""], CPU_ONLY),
    ("cpu_only_item_rate", "items/s", Higher, ["nv/cpu_only/bw/item_rate", ""], CPU_ONLY),
];

fn is_in(document: &Json) -> bool {
    document.has(&["devices"]) && document.get("benchmarks").has_row(&["states"])
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    for (index, benchmark) in document.list("benchmarks")?.iter().enumerate() {
        let name = match benchmark.text("name") {
            Ok(name) => name,
            Err(cause) => {
                rows.unreadable(format!("benchmarks[{index}]"), cause);
                continue;
            }
        };
        let mut states = entries(benchmark.get("states"), "name").enumerate().peekable();
        if states.peek().is_none() {
            rows.unreadable(format!("benchmarks[{index}]"), "it has no `states`".into());
        }
        for (position, (axes, state)) in states {
            let mut result = Benchmark::new(format!("{name} {axes}").trim_end());
            for (axis, value) in axes.split(' ').filter_map(|axis| axis.split_once('=')) {
                result.notes_mut().in_name.insert(axis.into(), value.into());
            }
            match fill(state, &mut result) {
                Ok(()) => rows.push(result),
                Err(cause) => {
                    rows.broken(format!("benchmarks[{index}].states[{position}]"), result, cause);
                }
            }
        }
    }
    document.get("devices").items().iter().for_each(|gpu| rows.state(DEVICE, gpu.text_at("name")));
    rows.state_from(document, &[(HARNESS_VERSION, "meta.version.nvbench.string")]);
    rows.finish()
}

/// The members of an object, or those of a list under the name that each has in `field`.
fn entries<'a>(of: &'a Json, field: &'a str) -> impl Iterator<Item = (&'a str, &'a Json)> {
    let listed = of.items().iter().map(move |item| (item.get(field).as_str().unwrap_or(""), item));
    of.fields().chain(listed)
}

fn fill(state: &Json, result: &mut Benchmark) -> Result<(), String> {
    if state.get("is_skipped").is_true() {
        // nvbench catches an exception, and records it as a reason to skip.
        if state.get("skip_reason").as_str().is_some_and(|r| r.starts_with("Unexpected error")) {
            result.fail(Failure::Error, "nvbench reported an unexpected error");
        } else {
            rows::skip(result);
        }
        return Ok(());
    }
    let summaries = || entries(state.get("summaries"), "tag");
    let find = |id: Id| summaries().find(|(key, _)| !key.is_empty() && id.contains(key));
    for &(name, unit, better, id, spread) in METRICS {
        let Some((key, summary)) = find(id) else { continue };
        let mean = value_of(summary).map_err(|cause| format!("`{key}`: {cause}"))?;
        let stated = |at: usize| value_of(find(spread?[at])?.1).ok();
        let deviation = stated(0).map_or(f64::NAN, |relative| relative * mean);
        let summary = Summary::new(mean, deviation, stated(1).map(|count| count as u64));
        result
            .metrics
            .push(Metric::from_summary(name, summary).with_unit(unit).with_better(better));
    }
    // The host's time of a kernel adds the launch and the wait to the time that the GPU measured.
    if result.metric("cold_gpu_time").is_some() {
        result.metrics.iter_mut().filter(|m| m.name == "cold_cpu_time").for_each(|m| m.info = true);
    }
    // A benchmark may add summaries of its own, of which only the tag is known.
    let is_own = |tag: &str| !tag.is_empty() && !tag.starts_with("nv/");
    for summary in state.get("summaries").items() {
        if let Some(tag) = summary.get("tag").as_str().filter(|tag| is_own(tag))
            && let Ok(value) = value_of(summary)
        {
            result.metrics.push(Metric::from_value(tag, value));
        }
    }
    if result.metrics.is_empty() { Err("it has no summary of a time".into()) } else { Ok(()) }
}

fn value_of(summary: &Json) -> Result<f64, String> {
    let listed = entries(summary.get("data"), "name").find(|(name, _)| *name == "value");
    listed.map_or(summary.get("value"), |(_, entry)| entry).number("value")
}
