//! The metrics to rank by.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use iron_envelope::Better::{self, Higher, Lower};
use iron_envelope::{Benchmark, Caveat, CaveatKind, Metric, unit};
use iron_verdict::Options;
use schemars::JsonSchema;
use serde::Serialize;

use super::error::Error;

/// A kind of metric that is ranked by default.
struct Role {
    better: Better,
    /// Names, the most telling first.
    names: &'static [&'static str],
    /// Units that give any other metric the role.
    units: &'static [&'static str],
}

#[rustfmt::skip]
const ROLES: [Role; 4] = [
    Role {
        better: Higher,
        names: &["throughput_tok_per_s", "output_throughput", "throughput", "req_per_s_all"],
        units: &["tok/s", "req/s", "op/s", "B/s", "FLOP/s", "item/s", "frame/s"],
    },
    Role {
        better: Lower,
        names: &[
            "ttft_p99_ms", "p99_ttft_ms", "total_p99_ms", "ttft_p50_ms", "median_ttft_ms",
            "total_p50_ms", "tpot_p50_ms", "wall_time", "real_time",
        ],
        units: &["s", "s/tok"],
    },
    Role { better: Lower, names: &["joules_per_token", "energy_joules_total"], units: &["J/tok", "J"] },
    Role { better: Lower, names: &["cost_usd_per_million_tokens"], units: &[] },
];

/// The metrics of a result that hold a number. A failed result has none.
pub(super) fn usable(result: &Benchmark) -> impl Iterator<Item = &Metric> {
    let is_sound = result.failure().is_none() && !result.unimplemented;
    result.metrics.iter().filter(move |m| is_sound && !m.has_failed() && m.centre().is_some())
}

/// The metrics that were asked for, or else the default ones.
pub(super) fn choose(
    results: &[&Benchmark],
    asked: &[String],
    options: &Options,
    warnings: &mut Vec<Caveat>,
) -> Result<Vec<Axis>, Error> {
    let mut by_name: BTreeMap<&str, Vec<&Metric>> = BTreeMap::new();
    for metric in results.iter().flat_map(|result| usable(result)) {
        by_name.entry(&metric.name).or_default().push(metric);
    }
    let known = || by_name.keys().map(|&name| name.to_owned()).collect();

    let mut names = Vec::new();
    for name in asked.iter().map(|name| name.trim()).filter(|name| !name.is_empty()) {
        let similar = || by_name.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let found = by_name.get_key_value(name).or_else(similar);
        names.push(
            *found.ok_or_else(|| Error::NoSuchMetric { name: name.into(), known: known() })?.0,
        );
    }
    if names.is_empty() {
        names = defaults(&by_name, results.len(), options, warnings);
    }
    if names.is_empty() {
        return Err(Error::NoDefault { known: known() });
    }
    let mut seen = BTreeSet::new();
    names.retain(|&name| seen.insert(name));
    names.into_iter().map(|name| axis(name, &by_name[name], options)).collect()
}

/// For each role, the metric that most runs have. One that few have would unrank all the others.
fn defaults<'a>(
    by_name: &BTreeMap<&'a str, Vec<&Metric>>,
    runs: usize,
    options: &Options,
    warnings: &mut Vec<Caveat>,
) -> Vec<&'a str> {
    let best = |role: &Role| {
        let place = |metric: &Metric| {
            let converts =
                |to: &&str| metric.unit.as_ref().and_then(|u| unit::factor(u, to)).is_some();
            let by_unit = || Some(role.names.len() + role.units.iter().position(converts)?);
            let place = role.names.iter().position(|&name| name == metric.name).or_else(by_unit);
            place.filter(|_| !metric.info && options.direction(metric) == Some(role.better))
        };
        let candidates = by_name.iter().filter_map(|(&name, metrics)| {
            Some((Reverse(metrics.len()), metrics.iter().find_map(|m| place(m))?, name))
        });
        candidates.min().map(|(Reverse(count), _, name)| (name, count))
    };
    let found: Vec<_> = ROLES.iter().filter_map(best).collect();
    let most = found.iter().map(|&(_, count)| count).max().unwrap_or(0);
    let (common, rare): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|&(_, count)| 2 * count >= most && count >= most.min(2));
    warnings.extend(rare.into_iter().map(|(name, count)| {
        let message = format!("{name} is left out, as it is in only {count} of {runs} runs");
        Caveat::new(CaveatKind::Incomplete, message)
    }));
    common.into_iter().map(|(name, _)| name).collect()
}

fn axis(name: &str, metrics: &[&Metric], options: &Options) -> Result<Axis, Error> {
    let mut directions = metrics.iter().filter_map(|metric| options.direction(metric));
    let better = directions.next().filter(|&first| directions.all(|other| other == first));
    Ok(Axis {
        name: name.into(),
        unit: metrics.iter().find_map(|metric| metric.unit.clone()),
        better: better.ok_or_else(|| Error::NoDirection(name.into()))?,
        band: 0.0,
    })
}

/// A metric that runs are ranked by.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Axis {
    /// Its name.
    pub name: String,
    /// The unit of every run's value.
    pub unit: Option<String>,
    /// Which way is better.
    pub better: Better,
    /// The widest threshold of any run. A difference within two runs' thresholds is a tie.
    pub band: f64,
}
