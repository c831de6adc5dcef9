//! Google Benchmark's JSON. Repetitions are rows of one name, all from one process.
//!
//! For a Google Benchmark with `UseManualTime` or `UseRealTime`, iron judges `real_time` and only
//! records `cpu_time`. A user counter has a direction if its name gives one. `error_occurred` is a
//! failure.

use std::collections::{HashMap, HashSet};

use iron_envelope::Better::{self, Higher, Lower};
use iron_envelope::{Benchmark, Envelope, Failure, Metric, Summary};

use crate::error::Fault;
use crate::json::Json;
use crate::rows::{self, HARNESS_VERSION, Rows};
use crate::source::excerpt;
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("google-benchmark", is_in, read);

const TIMES: [&str; 2] = ["real_time", "cpu_time"];

/// The library adds one of these to the name of a benchmark that chose its own clock, which it then
/// reports as `real_time`. The CPU time beside it is only that of waiting for a device or a thread.
const OWN_CLOCKS: [&str; 2] = ["manual_time", "real_time"];

/// Figures that the library itself adds. Any other number is a user's counter.
const BUILT_IN: [(&str, &str, Better); 4] = [
    ("bytes_per_second", "B/s", Higher),
    ("items_per_second", "items/s", Higher),
    ("allocs_per_iter", "allocs/op", Lower),
    ("max_bytes_used", "B", Lower),
];

/// Fields that describe the run, or that grow with however many iterations it took.
const BOOKKEEPING: &[&str] = &[
    "name",
    "run_name",
    "label",
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "iterations",
    "total_allocated_bytes",
    "net_heap_growth",
];

fn is_in(document: &Json) -> bool {
    document.get("benchmarks").has_row(&["name", "real_time"])
        || document.has(&["context", "benchmarks"])
}

/// The rows of one benchmark, each with its place in the list.
#[derive(Default)]
struct Group<'a> {
    name: &'a str,
    repetitions: Vec<(usize, &'a Json)>,
    mean: Option<(usize, &'a Json)>,
    median: Option<(usize, &'a Json)>,
    stddev: Option<&'a Json>,
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let list = document.list("benchmarks")?;
    let names: HashSet<&str> = list.iter().filter_map(|row| row.get("name").as_str()).collect();
    let mut rows = Rows::new();
    let mut groups: Vec<Group<'_>> = Vec::new();
    let mut by_key = HashMap::new();
    for (index, row) in list.iter().enumerate() {
        let Some(name) = row.get("name").as_str() else {
            rows.unreadable(format!("benchmarks[{index}]"), "`name` is missing".into());
            continue;
        };
        let (name, aggregate) = split_aggregate(row, name, &names);
        if aggregate.is_some_and(|aggregate| matches!(aggregate, "BigO" | "RMS")) {
            continue;
        }
        // One name can be registered twice.
        let family = ["family_index", "per_family_instance_index"].map(|key| row.text_at(key));
        let at = *by_key.entry((name, family)).or_insert(groups.len());
        if at == groups.len() {
            groups.push(Group { name, ..Group::default() });
        }
        match aggregate {
            None => groups[at].repetitions.push((index, row)),
            Some("mean") => groups[at].mean = Some((index, row)),
            Some("median") => groups[at].median = Some((index, row)),
            Some("stddev") => groups[at].stddev = Some(row),
            Some(_) => {}
        }
    }
    for group in groups {
        let mut result = Benchmark::new(group.name);
        if group.repetitions.is_empty() && group.mean.or(group.median).is_none() {
            let cause = "it has no repetition, mean or median".into();
            rows.unreadable(format!("`{}`", excerpt(group.name)), cause);
            continue;
        }
        match fill(&group, &mut result) {
            Ok(()) => rows.push(result),
            Err((index, cause)) => rows.broken(format!("benchmarks[{index}]"), result, cause),
        }
    }
    let context = document.get("context");
    rows.measured_at(context.get("date"));
    rows.state_from(context, &[(HARNESS_VERSION, "library_version")]);
    rows.finish()
}

/// A row's benchmark, and which aggregate of it the row is. Old files show that only by a suffix,
/// which a benchmark of its own may also have; an aggregate never comes alone.
fn split_aggregate<'a>(
    row: &'a Json,
    name: &'a str,
    names: &HashSet<&str>,
) -> (&'a str, Option<&'a str>) {
    let (stem, suffix) = name.rsplit_once('_').unwrap_or((name, ""));
    let is_aggregate = match (row.get("run_type").as_str(), suffix) {
        (Some(run_type), _) => run_type.eq_ignore_ascii_case("aggregate"),
        (None, "BigO" | "RMS") => true,
        (None, "mean" | "median" | "stddev" | "cv") => {
            ["mean", "stddev"].iter().all(|other| names.contains(&*format!("{stem}_{other}")))
        }
        _ => false,
    };
    if !is_aggregate {
        return (name, None);
    }
    let stated = |field, otherwise| row.get(field).as_str().unwrap_or(otherwise);
    (stated("run_name", stem), Some(stated("aggregate_name", suffix)))
}

fn fill(group: &Group<'_>, result: &mut Benchmark) -> Result<(), (usize, String)> {
    let any_is = |flag| group.repetitions.iter().any(|(_, row)| row.get(flag).is_true());
    if any_is("error_occurred") {
        result.fail(Failure::Error, "Google Benchmark reported an error");
    } else if any_is("skipped") {
        rows::skip(result);
    } else if let (Some((index, mean)), []) = (group.mean.or(group.median), &group.repetitions[..])
    {
        result.metrics = summaries(mean, group.stddev).map_err(|cause| (index, cause))?;
    } else {
        result.metrics = samples(&group.repetitions)?;
    }
    if group.name.split('/').skip(1).any(|part| OWN_CLOCKS.contains(&part)) {
        result.metrics.iter_mut().filter(|m| m.name == "cpu_time").for_each(|m| m.info = true);
    }
    Ok(())
}

fn samples(repetitions: &[(usize, &Json)]) -> Result<Vec<Metric>, (usize, String)> {
    let Some(&(_, first)) = repetitions.first() else { return Ok(Vec::new()) };
    let mut series: Vec<(&str, Vec<f64>)> = Vec::new();
    let mut by_name = HashMap::new();
    for &(index, row) in repetitions {
        for (name, value) in figures(row, time_unit(first)).map_err(|cause| (index, cause))? {
            let at = *by_name.entry(name).or_insert(series.len());
            if at == series.len() {
                series.push((name, Vec::new()));
            }
            series[at].1.push(value);
        }
    }
    let metric = |(name, samples)| describe(Metric::from_runs(name, vec![samples]), first);
    Ok(series.into_iter().map(metric).collect())
}

/// All that `--benchmark_report_aggregates_only` leaves.
fn summaries(mean: &Json, stddev: Option<&Json>) -> Result<Vec<Metric>, String> {
    let unit = time_unit(mean);
    let deviations = stddev.map(|row| figures(row, unit)).transpose()?.unwrap_or_default();
    let deviations: HashMap<&str, f64> = deviations.into_iter().collect();
    let count = mean.get("repetitions").as_number().filter(|&n| n > 1.0).map(|n| n as u64);
    let metric = |(name, centre)| {
        let deviation = deviations.get(name).copied().unwrap_or(f64::NAN);
        describe(Metric::from_summary(name, Summary::new(centre, deviation, count)), mean)
    };
    Ok(figures(mean, unit)?.into_iter().map(metric).collect())
}

/// A row's times, in `unit`, and then its counters.
fn figures<'a>(row: &'a Json, unit: &str) -> Result<Vec<(&'a str, f64)>, String> {
    let factor = iron_envelope::unit::factor(time_unit(row), unit);
    let factor = factor.ok_or("`time_unit` is not a unit of time")?;
    let mut figures = Vec::new();
    for name in TIMES.into_iter().filter(|&name| name == "real_time" || row.has(&[name])) {
        figures.push((name, row.number(name)? * factor));
    }
    let is_counter =
        |name: &str| !TIMES.iter().chain(BOOKKEEPING).any(|known| known.eq_ignore_ascii_case(name));
    let counters = row.fields().filter(|(name, _)| is_counter(name));
    figures.extend(counters.filter_map(|(name, value)| Some((name, value.figure().ok()?))));
    Ok(figures)
}

fn time_unit(row: &Json) -> &str {
    row.get("time_unit").as_str().unwrap_or("ns")
}

fn describe(metric: Metric, row: &Json) -> Metric {
    match BUILT_IN.iter().find(|known| known.0 == metric.name) {
        Some(&(_, unit, better)) => metric.with_unit(unit).with_better(better),
        None if TIMES.contains(&&*metric.name) => {
            metric.with_unit(time_unit(row)).with_better(Lower)
        }
        None => metric,
    }
}
