//! mitata's JSON. A benchmark has a run for each set of its arguments, and all are in one process.

use iron_envelope::{Benchmark, Envelope, Failure, Metric, context};

use crate::error::Fault;
use crate::json::Json;
use crate::printed::cost;
use crate::rows::{DEVICE, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("mitata", is_in, read);

const FACTS: &[(&str, &str)] = &[
    (DEVICE, "context.cpu.name"),
    (context::ENGINE_NAME, "context.runtime"),
    (context::ENGINE_VERSION, "context.version"),
];

fn is_in(document: &Json) -> bool {
    document.has(&["layout", "context"]) && document.get("benchmarks").has_row(&["alias", "runs"])
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    for (index, benchmark) in document.list("benchmarks")?.iter().enumerate() {
        let group = benchmark
            .text_at("group")
            .and_then(|at| document.text_at(&format!("layout.{at}.name")));
        let key = |run: &Json| {
            let mut row = Benchmark::new(
                Vec::from_iter(group.clone().into_iter().chain([run.text("name")?])).join(" > "),
            );
            // An argument that the name does not spell out still tells its runs apart.
            let alias = benchmark.get("alias").as_str().unwrap_or_default();
            for (name, value) in
                run.get("args").fields().filter(|(name, _)| !alias.contains(&format!("${name}")))
            {
                row.params.extend(value.label().map(|value| (name.to_owned(), value)));
            }
            Ok(row)
        };
        let place = format!("benchmarks[{index}].runs");
        match benchmark.list("runs") {
            Ok(runs) => rows.read_list(&place, runs, key, fill),
            Err(cause) => rows.unreadable(place, cause),
        }
    }
    rows.state_from(document, FACTS);
    rows.finish()
}

fn fill(run: &Json, row: &mut Benchmark) -> Result<(), String> {
    if !run.get("error").is_null() {
        row.fail(Failure::Error, "it threw an error");
        return Ok(());
    }
    let samples = match run.get("stats").get("samples").items() {
        [] => vec![run.number("stats.avg")?],
        _ => run.need("stats.samples", Json::figures)?,
    };
    row.metrics.push(cost(Metric::from_runs("time", vec![samples]), "ns"));
    Ok(())
}
