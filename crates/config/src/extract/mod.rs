//! The user's own metrics and checks, taken from what a command put out.

mod formula;
mod percentile;
mod search;

use std::collections::BTreeMap;
use std::path::Path;

use formula::Formula;
use iron_envelope::{Agreement, Benchmark, Caveat, CaveatKind, Failure, Kind, Metric};
pub use search::Output;
use search::Search;
use sha2::{Digest, Sha256};

use crate::figures;
use crate::file::{Bench, CheckRule, MetricRule, Take};
use crate::nearest::nearest;
use iron_host::digest::digest_of_file;

#[derive(Debug)]
pub struct Extractor {
    /// Each comes after those that it is derived from.
    metrics: Vec<(String, MetricSource, MetricRule)>,
    checks: Vec<(String, CheckSource)>,
    agree_within: BTreeMap<String, Agreement>,
}

#[derive(Debug)]
enum MetricSource {
    Found(Search),
    Derived(Formula),
}

#[derive(Debug)]
enum CheckSource {
    Found(Search),
    DigestOfStdout,
    DigestOfFile(String),
}

impl Extractor {
    pub fn new(bench: &Bench, params: &BTreeMap<String, String>) -> Result<Self, String> {
        let metric = |(name, rule): (&String, &MetricRule)| {
            let source = match (Search::new(&rule.regex, &rule.pointer), &rule.expr) {
                (Some(search), None) => search.map(MetricSource::Found),
                (None, Some(expr)) => Formula::new(expr).map(MetricSource::Derived),
                _ => Err("give one of `regex`, `pointer` and `expr`".into()),
            };
            let source = source.map_err(|cause| format!("metric {name}: {cause}"))?;
            Ok((name.clone(), source, rule.clone()))
        };
        let check = |(name, rule): (&String, &CheckRule)| {
            let answer = match (Search::new(&rule.regex, &rule.pointer), rule.sha256.as_deref()) {
                (Some(search), None) => search.map(CheckSource::Found),
                (None, Some("stdout")) => Ok(CheckSource::DigestOfStdout),
                (None, Some(path)) => Ok(CheckSource::DigestOfFile(path.to_owned())),
                _ => Err("give one of `regex`, `pointer` and `sha256`".into()),
            };
            Ok((name.clone(), answer.map_err(|cause| format!("check {name}: {cause}"))?))
        };
        percentile::check(bench)?;
        let metrics = bench.metrics.iter().map(metric).collect::<Result<_, String>>()?;
        let checks = bench.checks.iter().map(check).collect::<Result<_, String>>()?;
        let usual = bench.agree_within.filter(|_| bench.reference.is_none());
        let within = |(name, rule): (&String, &CheckRule)| {
            Some((name.clone(), rule.agree_within.or(usual).filter(|_| rule.sha256.is_none())?.0))
        };
        let agree_within = bench.checks.iter().filter_map(within).collect();
        Ok(Self { metrics: in_order_of_need(metrics, params)?, checks, agree_within })
    }

    pub fn is_empty(&self) -> bool {
        self.metrics.is_empty() && self.checks.is_empty()
    }

    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty()
    }

    /// Whether figures are read from the output, which therefore varies between runs.
    pub fn reads_figures(&self) -> bool {
        self.metrics.iter().any(|(_, source, _)| matches!(source, MetricSource::Found(_)))
    }

    /// The files that checks read, from the command's folder.
    pub fn checked_files(&self) -> impl Iterator<Item = &str> {
        self.checks.iter().filter_map(|(_, answer)| match answer {
            CheckSource::DigestOfFile(path) => Some(path.as_str()),
            _ => None,
        })
    }

    /// Whether a figure that is judged may come from a clock that the command reads by itself.
    pub fn reads_timings(&self) -> bool {
        self.metrics.iter().any(|(_, source, rule)| {
            matches!(source, MetricSource::Found(_)) && !rule.info && rule.kind != Some(Kind::Count)
        })
    }

    /// Adds the metrics to a result that has the built-in ones. One that cannot be had has failed.
    pub fn add_metrics(&self, output: &Output<'_>, result: &mut Benchmark) {
        for (name, source, rule) in &self.metrics {
            let found = match source {
                MetricSource::Found(search) => {
                    samples(search, rule, output).map(|all| (all, Kind::Measure))
                }
                MetricSource::Derived(formula) => {
                    formula.apply(result).map(|(one, kind)| (vec![one], kind))
                }
            };
            let (samples, kind) = found.unwrap_or_else(|cause| {
                let reason = format!("{name}: {cause}");
                let is_absent =
                    || matches!(source, MetricSource::Found(search) if search.find_samples(output).is_err());
                if rule.is_required && is_absent() {
                    result.fail(Failure::NoResult, reason);
                } else {
                    Caveat::new(CaveatKind::Failure, reason).add_to(&mut result.caveats);
                }
                (Vec::new(), Kind::Measure)
            });
            let mut metric =
                Metric::from_runs(name, vec![samples]).with_kind(rule.kind.unwrap_or(kind));
            metric.unit = rule.unit.clone();
            metric.better = rule.better;
            metric.tolerance = rule.tolerance.map(|fraction| fraction.0);
            metric.resolution = rule.resolution;
            metric.info = rule.info;
            result.metrics.retain(|builtin| builtin.name != *name);
            let percentiles = percentile::of(&metric, rule);
            result.metrics.push(metric);
            result.metrics.extend(percentiles);
        }
    }

    /// `may_lack` is for an older commit, which need not print what a new check reads.
    pub fn add_checks(
        &self,
        output: &Output<'_>,
        folder: &Path,
        may_lack: bool,
        result: &mut Benchmark,
    ) {
        result.agree_within.clone_from(&self.agree_within);
        for (name, answer) in &self.checks {
            let found = match answer {
                CheckSource::Found(search) => search.find(output).map(|matches| matches.join("\n")),
                CheckSource::DigestOfStdout => Ok(format!("{:x}", Sha256::digest(output.stdout))),
                CheckSource::DigestOfFile(path) => {
                    let path = iron_shell::fill_text(path, |name| result.params.get(name).cloned());
                    digest_of_file(&folder.join(&path))
                        .map_err(|cause| format!("cannot read {path}: {cause}"))
                }
            };
            match found {
                Ok(value) => _ = result.checks.insert(name.clone(), value),
                Err(_) if may_lack => {}
                Err(cause) => result.fail(Failure::Check, format!("check {name}: {cause}")),
            }
        }
    }
}

fn samples(search: &Search, rule: &MetricRule, output: &Output<'_>) -> Result<Vec<f64>, String> {
    let is_count = rule.kind == Some(Kind::Count);
    let mut matches = search.find_samples(output)?;
    match rule.take {
        Some(Take::First) => matches.truncate(1),
        Some(Take::Last) => _ = matches.drain(..matches.len() - 1),
        Some(Take::Sum) | None => {}
    }
    let numbers = iron_readers::plain::numbers(&matches, is_count).map_err(|e| e.to_string())?;
    if numbers.iter().any(|number| !number.is_finite()) {
        Err("its value is not a finite number".into())
    } else if rule.take == Some(Take::Sum) {
        Ok(vec![numbers.iter().sum()])
    } else if is_count && numbers.iter().any(|&number| number != numbers[0]) {
        Err("the output has several values for this count; set `take` to first, last or sum".into())
    } else {
        Ok(if is_count { numbers[..1].to_vec() } else { numbers })
    }
}

fn in_order_of_need(
    mut waiting: Vec<(String, MetricSource, MetricRule)>,
    params: &BTreeMap<String, String>,
) -> Result<Vec<(String, MetricSource, MetricRule)>, String> {
    let own: Vec<String> = waiting.iter().map(|(name, ..)| name.clone()).collect();
    let known = || {
        own.iter()
            .chain(params.keys())
            .map(String::as_str)
            .chain(figures::names().map(|n| n as &str))
    };
    let inputs = |source: &MetricSource| match source {
        MetricSource::Derived(formula) => formula.inputs().to_vec(),
        MetricSource::Found(_) => Vec::new(),
    };
    for (name, source, _) in &waiting {
        if let Some(input) = inputs(source).iter().find(|input| !known().any(|k| k == *input)) {
            let closest = nearest(input, known()).unwrap_or_default();
            return Err(format!(
                "metric {name}: `{input}` is no metric or param; the nearest is `{closest}`"
            ));
        }
    }
    let mut ordered = Vec::with_capacity(waiting.len());
    while !waiting.is_empty() {
        let is_waiting = |input: &String| waiting.iter().any(|(name, ..)| name == input);
        match waiting.iter().position(|(_, source, _)| !inputs(source).iter().any(is_waiting)) {
            Some(ready) => ordered.push(waiting.remove(ready)),
            None => return Err(format!("metric {} is derived from itself", waiting[0].0)),
        }
    }
    Ok(ordered)
}
