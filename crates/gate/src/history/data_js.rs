//! The `data.js` in which github-action-benchmark keeps a project's past: one assignment of a JSON
//! object that has a list of runs for each suite, oldest first. Its `external-data-json-path`
//! option writes the same object without the assignment.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use iron_envelope::{Benchmark, Better, Envelope, Metric, unit};
use iron_history::{Revision, Timeline};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::Error;

const VARIABLE: &str = "window.BENCHMARK_DATA";

#[derive(Deserialize)]
struct Data<Runs> {
    entries: BTreeMap<String, Runs>,
}

#[derive(Deserialize)]
struct Record<'a> {
    commit: Commit,
    /// When it was measured, in milliseconds since 1970.
    #[serde(default)]
    date: Value,
    #[serde(default)]
    tool: String,
    #[serde(borrow)]
    benches: Vec<Figure<'a>>,
}

#[derive(Deserialize)]
struct Commit {
    id: String,
    message: Option<String>,
    #[serde(default)]
    timestamp: Value,
}

#[derive(Deserialize)]
struct Figure<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    /// Null where the action met something that is not a number. A custom tool may give text.
    #[serde(default)]
    value: Value,
    #[serde(default, borrow)]
    unit: Cow<'a, str>,
    extra: Option<Box<Value>>,
}

/// Adds the file's runs to the timeline. It returns false if this is some other kind of file.
pub(super) fn read(bytes: &[u8], origin: &str, timeline: &mut Timeline<'_>) -> Result<bool, Error> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    let json = match bytes.strip_prefix(VARIABLE.as_bytes()) {
        Some(rest) => {
            let rest = rest.trim_ascii_start();
            let rest = rest.strip_prefix(b"=").unwrap_or(rest);
            rest.strip_suffix(b";").unwrap_or(rest)
        }
        None if is_bare(bytes) => bytes,
        None => return Ok(false),
    };
    let data: Data<Vec<Record<'_>>> = serde_json::from_slice(json)
        .map_err(|cause| Error::DataJs { origin: origin.to_owned(), cause: cause.to_string() })?;
    let has_several_suites = data.entries.len() > 1;
    for (suite, runs) in data.entries {
        for run in runs {
            let snapshot = run.snapshot(Some(&suite).filter(|_| has_several_suites));
            let mut revision = Revision::of_commit(run.commit.id);
            revision.subject = run.commit.message.and_then(|m| m.lines().next().map(str::to_owned));
            let committed = run.commit.timestamp.as_str().and_then(|text| text.parse().ok());
            let measured = || Timestamp::from_millisecond(run.date.as_i64()?).ok();
            revision.date = committed.or_else(measured);
            timeline.add_snapshot(revision, &snapshot);
        }
    }
    Ok(true)
}

fn is_bare(bytes: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Outline {
        #[serde(rename = "benches")]
        _benches: IgnoredAny,
    }
    bytes.starts_with(b"{") && serde_json::from_slice::<Data<Vec<Outline>>>(bytes).is_ok()
}

impl Record<'_> {
    fn snapshot(&self, suite: Option<&String>) -> Envelope {
        let mut snapshot = Envelope::new(Vec::new());
        if self.tool == "go" {
            self.add_go_results(&mut snapshot);
        } else {
            let result = |bench: &Figure<'_>| {
                Benchmark::new(&*bench.name).with_metric(self.metric("value", bench, &bench.unit))
            };
            snapshot.results.extend(self.benches.iter().map(result));
        }
        snapshot.results.iter_mut().for_each(|result| result.variant = suite.cloned());
        snapshot
    }

    /// For a Go benchmark with several metrics, the action stores the first with the rest of the
    /// line as its unit. Newer releases also store each metric again, named `BENCHMARK - UNIT`.
    fn add_go_results(&self, snapshot: &mut Envelope) {
        let mut whole_lines = HashSet::new();
        for bench in &self.benches {
            let unit = bench.unit.split_whitespace().next().unwrap_or("");
            let stem = bench.name.strip_suffix(unit).and_then(|name| name.strip_suffix(" - "));
            match stem {
                Some(stem) if whole_lines.contains(&(stem, unit)) => continue,
                Some(_) => {}
                None => _ = whole_lines.insert((&*bench.name, unit)),
            }
            let (name, metric) = (stem.unwrap_or(&bench.name), self.metric(unit, bench, unit));
            match snapshot.results.last_mut() {
                Some(last) if last.name == name && last.metric(unit).is_none() => {
                    last.metrics.push(metric);
                }
                _ => snapshot.results.push(Benchmark::new(name).with_metric(metric)),
            }
        }
        // The number of processors is all that the file says about the machine.
        let extras = self.benches.iter().filter_map(|bench| bench.extra.as_ref()?.as_str());
        let counts = extras.flat_map(str::lines).filter_map(|line| line.strip_suffix(" procs"));
        let counts = Vec::from_iter(BTreeSet::from_iter(counts));
        if !counts.is_empty() {
            snapshot.context.insert("procs".into(), counts.join(", "));
        }
    }

    fn metric(&self, name: &str, bench: &Figure<'_>, unit: &str) -> Metric {
        let value = bench.value.as_f64().or_else(|| bench.value.as_str()?.trim().parse().ok());
        let mut metric = Metric::from_value(name, value.unwrap_or(f64::NAN));
        metric.unit = Some(unit.to_owned()).filter(|unit| !unit.is_empty());
        metric.better = direction(&self.tool, unit);
        metric
    }
}

/// The action has one direction for each tool. That is wrong for JMH's `ops/s` and Go's `MB/s`, so
/// a known unit comes first, except where the user chose the direction by choosing the tool.
fn direction(tool: &str, unit: &str) -> Option<Better> {
    match tool {
        "customBiggerIsBetter" => Some(Better::Higher),
        "customSmallerIsBetter" => Some(Better::Lower),
        "benchmarkjs" | "pytest" => unit::better(unit).or(Some(Better::Higher)),
        "cargo" | "go" | "benchmarkluau" | "googlecpp" | "catch2" | "julia" | "jmh"
        | "benchmarkdotnet" => unit::better(unit).or(Some(Better::Lower)),
        _ => None,
    }
}
