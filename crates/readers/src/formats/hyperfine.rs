//! hyperfine's JSON, of versions 1 and 2. Every time is a process of its own.
//!
//! hyperfine's command becomes the row's name, with its secrets redacted. Name it with `-n` if it
//! holds a path that changes. A signal or an exit code other than 0 is a failure.

use iron_envelope::{Benchmark, Better, Envelope, Failure, Metric, Summary, context};
use iron_matching::Params;

use crate::error::Fault;
use crate::json::Json;
use crate::rows::{self, HARNESS_VERSION, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("hyperfine", is_in, read);

const WALL_TIME: &str = "wall_time";

fn is_in(document: &Json) -> bool {
    let has = |figures| document.get("results").has_row(&["command", figures]);
    has("mean") || has("times") || has("measurements")
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    rows.read_list("results", document.list("results")?, key, |row, result| {
        if row.has(&["measurements"]) { fill_v2(row, result) } else { fill_v1(row, result) }
    });
    let metadata = document.get("metadata");
    rows.state_from(
        metadata,
        &[(HARNESS_VERSION, "hyperfine_version"), (context::OS, "platform.os")],
    );
    rows.measured_at(metadata.get("start_time"));
    rows.finish()
}

fn key(row: &Json) -> Result<Benchmark, String> {
    let mut result = Benchmark::new(row.text_at("name").map_or_else(|| row.text("command"), Ok)?);
    for (name, value) in row.get("parameters").fields() {
        let value = value.label().or_else(|| value.text_at("value"));
        result.params.insert(name.to_owned(), value.unwrap_or_default());
    }
    // hyperfine puts each value into the command, and into its name, in place of `{NAME}`.
    if !result.params.is_empty() {
        result.notes_mut().in_name = result.params.clone();
    }
    Ok(result)
}

fn fill_v1(row: &Json, result: &mut Benchmark) -> Result<(), String> {
    let time = if row.get("times").is_null() {
        let deviation = row.get("stddev").as_number().unwrap_or(f64::NAN);
        let mut summary = Summary::new(row.number("mean")?, deviation, None);
        summary.processes = true;
        Metric::from_summary(WALL_TIME, summary)
    } else {
        processes(WALL_TIME, row.need("times", Json::figures)?)
    };
    result.metrics.push(time.with_unit("s").with_better(Better::Lower));
    // Only their means are kept, and one value a side would raise false alarms.
    for (field, name) in [("user", "user_time"), ("system", "system_time")] {
        result.metrics.extend(row.get(field).as_number().map(|t| rows::info(name, t, Some("s"))));
    }
    check_exits(row.get("exit_codes").items().iter(), result);
    Ok(())
}

fn fill_v2(row: &Json, result: &mut Benchmark) -> Result<(), String> {
    let runs = row.list("measurements")?;
    let series = |field: &str, name: &str| {
        let values = runs.iter().map(|run| run.number(&format!("{field}.value")));
        let unit = runs.first().and_then(|run| run.get(field).get("unit").as_str());
        let unit = unit.map(|unit| match unit {
            "second" => "s",
            "byte" => "B",
            other => other,
        });
        let metric = processes(name, values.collect::<Result<_, _>>()?);
        Ok::<_, String>(rows::described(metric, unit, Some(Better::Lower)))
    };
    result.metrics.push(series("time_wall_clock", WALL_TIME)?);
    for (field, name, is_info) in [
        ("time_user", "user_time", true),
        ("time_system", "system_time", true),
        ("memory_peak_resident", "max_rss", false),
        ("instructions", "instructions", false),
        ("cpu_cycles", "cpu_cycles", true),
    ] {
        if let Ok(mut metric) = series(field, name) {
            metric.info = is_info;
            metric.resolution = (name == "max_rss").then_some(f64::from(1 << 20));
            result.metrics.push(metric);
        }
    }
    check_exits(runs.iter().filter_map(|run| run.find("exit_code")), result);
    Ok(())
}

fn processes(name: &str, values: Vec<f64>) -> Metric {
    Metric::from_runs(name, values.into_iter().map(|value| vec![value]).collect())
}

/// With `--ignore-failure`, a command that fails at once is timed like any other.
fn check_exits<'a>(mut codes: impl Iterator<Item = &'a Json>, result: &mut Benchmark) {
    match codes.find(|code| code.as_number() != Some(0.0)).map(Json::as_number) {
        Some(Some(code)) => result.fail(Failure::Exit, format!("a run exited with status {code}")),
        Some(None) => result.fail(Failure::Signal, "a signal ended a run"),
        None => {}
    }
}
