//! JMH's JSON. Each fork is a process, and its iterations are samples.
//!
//! A JMH row is keyed by its name, mode, threads and params. Of the secondary metrics, only
//! `gc.alloc.rate.norm` is judged. If a mode contradicts its unit, the unit says which way is
//! better, and the row has a caveat.

use iron_envelope::{Benchmark, Better, Caveat, CaveatKind, Envelope, Metric, context, unit};
use iron_matching::Params;

use crate::error::Fault;
use crate::json::Json;
use crate::rows::{self, HARNESS_VERSION, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("jmh", is_in, read);

const FACTS: &[(&str, &str)] = &[
    (context::ENGINE_NAME, "vmName"),
    (context::ENGINE_VERSION, "jdkVersion"),
    (HARNESS_VERSION, "jmhVersion"),
];

/// The one secondary metric with a plain meaning. The allocation rate, for one, rises when the
/// code gets faster.
const ALLOCATED: &str = "gc.alloc.rate.norm";

fn is_in(document: &Json) -> bool {
    document.has_row(&["benchmark", "mode"]) && document.has_row(&["primaryMetric"])
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let list = document.as_list()?;
    let mut rows = Rows::new();
    rows.read_list("", list, key, fill);
    list.iter().for_each(|row| rows.state_from(row, FACTS));
    rows.finish()
}

fn key(row: &Json) -> Result<Benchmark, String> {
    let mut result = Benchmark::new(row.text("benchmark")?);
    for (name, value) in row.get("params").fields() {
        result.params.insert(name.to_owned(), value.label().unwrap_or_default());
    }
    // A @Param may have one of these names too.
    let [mode, threads] = ["mode", "threads"].map(|name| match result.params.contains_key(name) {
        true => format!("jmh.{name}"),
        false => name.to_owned(),
    });
    result.params.insert(mode, row.text("mode")?.to_lowercase());
    match row.text_at("threads") {
        Some(count) if count == "1" => _ = result.notes_mut().defaults.insert(threads, count),
        Some(count) => {
            result.notes_mut().settings.insert(threads.clone());
            result.params.insert(threads, count);
        }
        None => {}
    }
    Ok(result)
}

fn fill(row: &Json, result: &mut Benchmark) -> Result<(), String> {
    let (name, better) = match row.text("mode")?.to_lowercase().as_str() {
        "thrpt" => ("throughput", Better::Higher),
        "avgt" | "ss" | "sample" => ("time", Better::Lower),
        _ => return Err("`mode` is none of thrpt, avgt, ss and sample".into()),
    };
    let score = row.need("primaryMetric", |score| metric(name, score))?;
    let by_unit = score.unit.as_deref().and_then(unit::better);
    if by_unit.is_some_and(|by_unit| by_unit != better) {
        let message = "its mode and its unit disagree on which way is better; the unit counts";
        result.caveats.push(Caveat::new(CaveatKind::Direction, message));
    }
    result.metrics.push(score.with_better(by_unit.unwrap_or(better)));
    for (name, score) in row.get("secondaryMetrics").fields() {
        let name = name.trim_start_matches('·');
        let mut metric = match metric(name, score) {
            Ok(metric) => metric,
            Err(cause) if name == ALLOCATED => return Err(format!("`{name}`: {cause}")),
            Err(_) => continue,
        };
        if metric.name == ALLOCATED && !metric.has_failed() {
            // Code that allocates nothing still shows a fraction of a byte.
            (metric.better, metric.resolution) = (Some(Better::Lower), Some(1.0));
        } else {
            metric.info = true;
        }
        result.metrics.push(metric);
    }
    Ok(())
}

fn metric(name: &str, score: &Json) -> Result<Metric, String> {
    let means = |fork: &Json| fork.as_list()?.iter().map(histogram_mean).collect();
    let forks = if !score.get("rawData").items().is_empty() {
        score.need("rawData", |forks| forks.items().iter().map(Json::figures).collect())?
    } else if !score.get("rawDataHistogram").items().is_empty() {
        score.need("rawDataHistogram", |forks| forks.items().iter().map(means).collect())?
    } else {
        vec![vec![score.number("score")?]]
    };
    Ok(rows::described(Metric::from_runs(name, forks), score.get("scoreUnit").as_str(), None))
}

/// Sample mode keeps `[value, count]` pairs for each iteration, and scores their mean.
fn histogram_mean(iteration: &Json) -> Result<f64, String> {
    let (mut sum, mut total) = (0.0, 0.0);
    for bucket in iteration.as_list()? {
        let [value, count] = bucket.figures()?[..] else {
            return Err("expected pairs of a value and a count".into());
        };
        sum += value * count;
        total += count;
    }
    Ok(sum / total)
}
