//! pyperf's JSON. Each run is a process, and metadata is inherited from file to benchmark to run.

use iron_envelope::{Benchmark, Better, Envelope, Metric, context};

use crate::error::Fault;
use crate::json::Json;
use crate::rows::{self, DEVICE, HARNESS_VERSION, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("pyperf", is_in, read);

const FACTS: &[(&str, &str)] = &[
    (DEVICE, "cpu_model_name"),
    (context::ENGINE_NAME, "python_implementation"),
    (context::ENGINE_VERSION, "python_version"),
    (context::OS, "platform"),
    (HARNESS_VERSION, "perf_version"),
];

fn is_in(document: &Json) -> bool {
    document.has(&["version"]) && document.get("benchmarks").has_row(&["runs"])
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let (list, shared) = (document.list("benchmarks")?, document.get("metadata"));
    let (shared_name, shared_unit) = (shared.text_at("name"), shared.text_at("unit"));
    let own = |row: &Json, key: &str| {
        [row, row.at("runs.0").unwrap_or(row)].iter().find_map(|o| o.get("metadata").text_at(key))
    };
    let key = |row: &Json| {
        let name = own(row, "name").or_else(|| shared_name.clone());
        name.map(Benchmark::new).ok_or_else(|| "`metadata.name` is missing".to_owned())
    };
    let mut rows = Rows::new();
    rows.read_list("benchmarks", list, key, |row, result| {
        let unit = own(row, "unit").or_else(|| shared_unit.clone());
        result.metrics.push(metric(row, unit.as_deref())?);
        Ok(())
    });
    let runs = list.iter().flat_map(|row| row.get("runs").items());
    for metadata in list.iter().chain(runs).map(|owner| owner.get("metadata")).chain([shared]) {
        rows.state_from(metadata, FACTS);
        rows.measured_at(metadata.get("date"));
    }
    rows.measured_commit(shared.get("commit_id"));
    rows.finish()
}

fn metric(row: &Json, unit: Option<&str>) -> Result<Metric, String> {
    let (name, unit) = match unit {
        None | Some("second") => ("time", Some("s")),
        Some("byte") => ("memory", Some("B")),
        Some("integer") => ("value", None),
        other => ("value", other),
    };
    // A calibration run has only warm-ups.
    let measured = row.list("runs")?.iter().filter(|run| match run.get("values") {
        Json::List(values) => !values.is_empty(),
        other => !other.is_null(),
    });
    let runs: Vec<_> =
        measured.map(|run| run.need("values", Json::figures)).collect::<Result<_, _>>()?;
    if runs.is_empty() {
        return Err("no run has `values`".into());
    }
    Ok(rows::described(Metric::from_runs(name, runs), unit, Some(Better::Lower)))
}
