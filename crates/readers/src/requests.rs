//! The figures of a load generator, under the names that vLLM gives them.

use iron_envelope::{Benchmark, Better, Caveat, CaveatKind, Failure, Kind, Metric};

use crate::printed::cost;

/// The statistics of a latency that are judged. The others would mostly say the same again.
const JUDGED: [&str; 2] = ["mean", "p99"];

/// One statistic of a latency, such as `p99_ttft_ms`.
pub(crate) fn latency(statistic: &str, name: &str, milliseconds: f64) -> Metric {
    let mut metric = cost(Metric::from_value(format!("{statistic}_{name}_ms"), milliseconds), "ms");
    metric.info = !JUDGED.contains(&statistic);
    metric
}

pub(crate) fn rate(name: &str, value: f64, unit: &str) -> Metric {
    Metric::from_value(name, value).with_unit(unit).with_better(Better::Higher)
}

/// The load that the generator was asked for, which is recorded and not judged.
pub(crate) fn load(name: &str, value: f64) -> Option<Metric> {
    let mut metric = Metric::from_value(name, value);
    metric.info = true;
    (value > 0.0 && value.is_finite()).then_some(metric)
}

/// Records how many requests succeeded, and warns of any that failed. It returns their share,
/// `ok_rate`, of which any loss matters.
pub(crate) fn count(row: &mut Benchmark, succeeded: f64, failed: f64) -> Metric {
    let sent = succeeded + failed;
    if succeeded == 0.0 {
        row.fail(Failure::NoResult, "no request succeeded, so its latencies mean nothing");
    }
    if failed > 0.0 {
        let message = format!("{failed} of {sent} requests failed");
        Caveat::new(CaveatKind::Incomplete, message).add_to(&mut row.caveats);
    }
    let mut share = Metric::from_value("ok_rate", succeeded / sent).with_kind(Kind::Count);
    share.tolerance = Some(0.0);
    share.with_better(Better::Higher)
}
