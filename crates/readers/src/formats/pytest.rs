//! pytest-benchmark's JSON. All rounds are samples from one process.
//!
//! A pytest-benchmark row is keyed by `fullname`.

use iron_envelope::{Benchmark, Better, Envelope, Metric, Summary, context};

use crate::error::Fault;
use crate::json::Json;
use crate::rows::{DEVICE, HARNESS_VERSION, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("pytest-benchmark", is_in, read);

const FACTS: &[(&str, &str)] = &[
    (DEVICE, "machine_info.cpu.brand_raw"),
    (DEVICE, "machine_info.cpu.brand"),
    (context::ENGINE_NAME, "machine_info.python_implementation"),
    (context::ENGINE_VERSION, "machine_info.python_version"),
    (context::OS, "machine_info.system"),
    (HARNESS_VERSION, "version"),
];

fn is_in(document: &Json) -> bool {
    document.has(&["machine_info", "benchmarks"])
        || document.get("benchmarks").has_row(&["fullname", "stats"])
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    let key = |row: &Json| row.text("fullname").map(Benchmark::new);
    rows.read_list("benchmarks", document.list("benchmarks")?, key, fill);
    rows.state_from(document, FACTS);
    rows.measured_at(document.get("datetime"));
    rows.measured_commit(document.get("commit_info").get("id"));
    rows.envelope.dirty = document.get("commit_info").get("dirty").is_true();
    rows.finish()
}

fn fill(row: &Json, result: &mut Benchmark) -> Result<(), String> {
    let stats = row.get("stats");
    let time = if stats.get("data").is_null() {
        let deviation = stats.get("stddev").as_number().unwrap_or(f64::NAN);
        let rounds = stats.get("rounds").as_number().map(|rounds| rounds as u64);
        Metric::from_summary("time", Summary::new(row.number("stats.mean")?, deviation, rounds))
    } else {
        Metric::from_runs("time", vec![row.need("stats.data", Json::figures)?])
    };
    result.metrics.push(time.with_unit("s").with_better(Better::Lower));
    Ok(())
}
