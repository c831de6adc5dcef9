//! BenchmarkDotNet's JSON, full or brief. Each launch is a process, and its iterations are samples.
//!
//! A BenchmarkDotNet row is keyed by `FullName` and the job. A job without a name goes by its
//! runtime, platform, JIT and GC settings. Allocated bytes are a count.

use std::collections::BTreeMap;

use iron_envelope::{Benchmark, Envelope, Failure, Kind, Metric, Summary, context};
use iron_matching::Params;

use crate::error::Fault;
use crate::json::Json;
use crate::printed::cost;
use crate::rows::{DEVICE, HARNESS_VERSION, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("benchmarkdotnet", is_in, read);

const FACTS: &[(&str, &str)] = &[
    (DEVICE, "HostEnvironmentInfo.ProcessorName"),
    (context::OS, "HostEnvironmentInfo.OsVersion"),
    (context::ENGINE_VERSION, "HostEnvironmentInfo.RuntimeVersion"),
    (HARNESS_VERSION, "HostEnvironmentInfo.BenchmarkDotNetVersion"),
];

/// The settings of a job that say what ran. The others say for how long, or hold a path.
const JOB_SETTINGS: [&str; 5] = ["Runtime=", "Platform=", "Jit=", "Server=", "Concurrent="];

/// The time of an empty method is taken off, which leaves up to a fraction of a cycle behind.
const RESOLUTION_NS: f64 = 0.1;

fn is_in(document: &Json) -> bool {
    document.has(&["HostEnvironmentInfo", "Benchmarks"])
        || document.get("Benchmarks").has_row(&["DisplayInfo", "Statistics"])
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    rows.read_list("Benchmarks", document.list("Benchmarks")?, key, fill);
    rows.state_from(document, FACTS);
    rows.finish()
}

fn key(row: &Json) -> Result<Benchmark, String> {
    let from_parts = |_| {
        let class = ["Namespace", "Type"].iter().filter_map(|part| row.text_at(part));
        let name = Vec::from_iter(class.chain([row.text("Method")?])).join(".");
        let params = row.text_at("Parameters").map(|params| format!("({params})"));
        Ok::<_, String>(name + &params.unwrap_or_default())
    };
    let mut result = Benchmark::new(row.text("FullName").or_else(from_parts)?);
    result.variant = row.get("DisplayInfo").as_str().and_then(job);
    let job = result.variant.clone().unwrap_or_else(|| "DefaultJob".into());
    let notes = result.notes_mut();
    let params = row.text_at("Parameters").unwrap_or_default();
    let params = params.split('&').filter_map(|param| param.split_once('='));
    notes.in_name.extend(params.map(|(name, value)| (name.into(), value.into())));
    // The job is the runtime and its options, so it is the one setting.
    notes.in_name.insert("job".into(), job);
    notes.settings.insert("job".into());
    Ok(result)
}

/// The job of `Class.Method: ID(SETTINGS) [PARAMS]`. A job with no name gets an id such as
/// `Job-QJDKBL`, which can differ from run to run.
fn job(display: &str) -> Option<String> {
    let job = display.split_once(": ")?.1.split(" [").next()?;
    let (id, settings) = job.split_once('(').unwrap_or((job, ""));
    if !id.starts_with("Job-") {
        return (id != "DefaultJob").then(|| id.to_owned());
    }
    let settings = settings.trim_end_matches(')').split(", ");
    let kept = Vec::from_iter(settings.filter(|s| JOB_SETTINGS.iter().any(|k| s.starts_with(k))));
    (!kept.is_empty()).then(|| kept.join(", "))
}

fn fill(row: &Json, result: &mut Benchmark) -> Result<(), String> {
    let statistics = row.get("Statistics");
    if statistics.is_null() {
        result.fail(Failure::Error, "BenchmarkDotNet has no figures for it, as when it throws");
        return Ok(());
    }
    let launches = launches(row)?;
    let mut time = if !launches.is_empty() {
        Metric::from_runs("time", launches)
    } else if !statistics.get("OriginalValues").items().is_empty() {
        Metric::from_runs("time", vec![statistics.need("OriginalValues", Json::figures)?])
    } else {
        let deviation = statistics.get("StandardDeviation").as_number().unwrap_or(f64::NAN);
        let count = statistics.get("N").as_number().map(|count| count as u64);
        Metric::from_summary("time", Summary::new(row.number("Statistics.Mean")?, deviation, count))
    };
    time.resolution = Some(RESOLUTION_NS);
    result.metrics.push(cost(time, "ns"));
    // Without the memory diagnoser, older versions write zeros here.
    let memory = row.get("Memory");
    if memory.get("TotalOperations").as_number() != Some(0.0)
        && let Some(bytes) = memory.get("BytesAllocatedPerOperation").as_number()
    {
        result
            .metrics
            .push(cost(Metric::from_value("allocated", bytes), "B").with_kind(Kind::Count));
    }
    Ok(())
}

/// The iterations of the stage `Result` are those that count, with the overhead taken off.
fn launches(row: &Json) -> Result<Vec<Vec<f64>>, String> {
    let mut launches: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
    for iteration in row.get("Measurements").items() {
        let stage = iteration.find("IterationStage").unwrap_or(iteration.get("IterationMode"));
        if stage.as_str() == Some("Result") {
            let time = iteration.number("Nanoseconds")? / iteration.number("Operations")?;
            let launch = iteration.get("LaunchIndex").as_number().unwrap_or(0.0);
            launches.entry(launch as u64).or_default().push(time);
        }
    }
    Ok(launches.into_values().collect())
}
