use iron_envelope::{Benchmark, Better, Metric, unit};
use iron_verdict::Options;
use serde::Serialize;

/// Throughputs, the most telling first.
const RATES: &[&str] = &["throughput_tok_per_s", "output_throughput"];
/// The names of typical latencies. Tail latencies are left out, since they are too noisy to compare
/// between machines.
const TIMES: &[&str] = &[
    "total_p50_ms",
    "median_e2el_ms",
    "median_e2e_latency_ms",
    "tpot_p50_ms",
    "median_tpot_ms",
    "ttft_p50_ms",
    "median_ttft_ms",
    "wall_time",
    "real_time",
];

/// A figure that says how fast a row is.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Speed {
    /// The metric's name.
    pub metric: String,
    /// Its median, which is above zero.
    pub value: f64,
    /// Its unit, where the file declared one. Rows of one configuration share it where they can.
    pub unit: Option<String>,
    /// Which way is faster.
    pub better: Better,
}

impl Speed {
    /// A result's throughput and its typical latency, as far as it has them. Both are needed: a
    /// server under a fixed request rate keeps its throughput when it slows down.
    pub(crate) fn of(result: &Benchmark) -> Vec<Self> {
        let options = Options::default();
        let usable = |metric: &Metric| {
            let better = options.direction(metric).filter(|_| !metric.info)?;
            let value = metric.median().filter(|&value| value > 0.0 && !metric.has_failed())?;
            Some(Self { metric: metric.name.clone(), value, unit: metric.unit.clone(), better })
        };
        let pick = |names: &[&str], better: Better, kinds: &[fn(&Metric) -> bool]| {
            let fits = |speed: &Self| speed.better == better;
            let named = names.iter().filter_map(|name| result.metric(name));
            named.filter_map(usable).find(fits).or_else(|| {
                kinds.iter().find_map(|is_kind| {
                    let speeds = result.metrics.iter().filter(|m| is_kind(m)).filter_map(usable);
                    speeds.filter(fits).min_by(|a, b| a.metric.cmp(&b.metric))
                })
            })
        };
        let rate = pick(RATES, Better::Higher, &[is_token_rate, is_rate]);
        // The latency of a server that turned requests away is left out, since it answers the rest
        // sooner.
        let all_answered =
            result.metric("ok_rate").and_then(Metric::centre).is_none_or(|r| r >= 1.0);
        let time = pick(TIMES, Better::Lower, &[is_time]).filter(|_| all_answered);
        let mut speeds: Vec<_> = rate.into_iter().chain(time).collect();
        if let ([], [only]) = (speeds.as_slice(), result.metrics.as_slice()) {
            speeds.extend(usable(only));
        }
        speeds
    }

    /// Whether the two values can be compared.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.kind() == other.kind()
    }

    pub(crate) fn kind(&self) -> (&str, Option<&str>, bool) {
        (&self.metric, self.unit.as_deref(), self.better == Better::Higher)
    }

    /// Restates it in another unit, if its own converts to that.
    pub(crate) fn convert(&mut self, to: &str) {
        let from = self.unit.as_deref().filter(|&from| from != to);
        if let Some(factor) = from.and_then(|from| unit::factor(from, to)) {
            (self.value, self.unit) = (self.value * factor, Some(to.into()));
        }
    }
}

fn converts_to(metric: &Metric, target: &str) -> bool {
    metric.unit.as_deref().is_some_and(|own| unit::factor(own, target).is_some())
}

fn is_token_rate(metric: &Metric) -> bool {
    converts_to(metric, "tok/s")
}

fn is_rate(metric: &Metric) -> bool {
    ["op/s", "req/s", "B/s", "FLOP/s", "item/s", "frame/s"].iter().any(|u| converts_to(metric, u))
        || metric.unit.as_deref().is_some_and(|unit| unit.ends_with("/s"))
        || ["throughput", "per_s"].iter().any(|part| metric.name.contains(part))
}

fn is_time(metric: &Metric) -> bool {
    converts_to(metric, "s") || converts_to(metric, "s/tok") || metric.name.ends_with("_ms")
}

/// Whether two speeds differ by more than this fraction of the smaller, so that a rate and the
/// time that it implies give the same answer.
pub(crate) fn are_apart(one: f64, other: f64, fraction: f64) -> bool {
    // The allowance keeps a value that lies exactly on the edge inside it, whatever the rounding.
    one.max(other) > one.min(other) * (1.0 + fraction + 1e-12)
}
