//! tinybench's tasks as JSON, each with its `name` and `result`, or the rows of its `table()`. All
//! samples are from one process.

use iron_envelope::{Benchmark, Envelope, Failure, Metric, Summary, context};

use crate::error::Fault;
use crate::json::Json;
use crate::printed::cost;
use crate::rows::{self, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("tinybench", is_in, read);

const FACTS: &[(&str, &str)] =
    &[(context::ENGINE_NAME, "result.runtime"), (context::ENGINE_VERSION, "result.runtimeVersion")];

/// What the releases call the column of the mean.
const MEAN_COLUMNS: [&str; 3] = ["Latency avg (ns)", "Latency average (ns)", "Average Time (ns)"];

fn is_in(document: &Json) -> bool {
    let is_result =
        |own: &Json| own.has(&["period", "totalTime"]) || own.has(&["state", "runtime"]);
    document.items().iter().any(|task| {
        task.has(&["name"]) && (is_result(task) || is_result(task.get("result")))
            || task.has(&["Task name"]) && MEAN_COLUMNS.iter().any(|name| task.has(&[name]))
    })
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let (list, mut rows) = (document.as_list()?, Rows::new());
    let key = |task: &Json| {
        task.text_at("Task name").map_or_else(|| task.text("name"), Ok).map(Benchmark::new)
    };
    rows.read_list("", list, key, |task, row| match task.has(&["Task name"]) {
        true => fill_from_table(task, row),
        false => fill(task.find("result").unwrap_or(task), row),
    });
    list.iter().for_each(|task| rows.state_from(task, FACTS));
    rows.finish()
}

fn fill(result: &Json, row: &mut Benchmark) -> Result<(), String> {
    let state = result.get("state").as_str();
    if result.has(&["error"])
        || state.is_some_and(|state| !["completed", "not-started"].contains(&state))
    {
        row.fail(Failure::Error, "it threw an error, or was aborted");
    } else if state == Some("not-started") {
        rows::skip(row);
    } else {
        // Before version 3 the figures of the latency were the result's own.
        let latency = result.find("latency").unwrap_or(result);
        let count = latency.get("df").as_number().map(|freedom| freedom as u64 + 1);
        let summary = Summary::new(latency.number("mean")?, latency.number("sd")?, count);
        row.metrics.push(cost(Metric::from_summary("time", summary), "ms"));
    }
    Ok(())
}

/// A cell such as `1362180 ± 1.42%` has the mean and its 95% margin of error.
fn fill_from_table(task: &Json, row: &mut Benchmark) -> Result<(), String> {
    if task.has(&["Error"]) {
        row.fail(Failure::Error, "it threw an error");
        return Ok(());
    }
    let cell =
        MEAN_COLUMNS.iter().find_map(|name| task.get(name).label()).ok_or("it has no mean")?;
    let (mean, margin) = cell
        .split_once('±')
        .map_or((&*cell, task.text_at("Margin")), |(mean, rest)| (mean, Some(rest.into())));
    let mean = Json::Text(mean.trim().into()).figure()? / 1e6;
    let margin = margin.and_then(|text| text.trim_matches(['±', '%', ' ']).parse::<f64>().ok());
    let count = task.number("Samples")?;
    let deviation = margin.unwrap_or(f64::NAN) / 100.0 * mean * count.sqrt() / 1.96;
    row.metrics.push(cost(
        Metric::from_summary("time", Summary::new(mean, deviation, Some(count as u64))),
        "ms",
    ));
    Ok(())
}
