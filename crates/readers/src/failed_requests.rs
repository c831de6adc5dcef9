//! Failed requests always get a word, even where the other side lost as many.

use iron_envelope::{Benchmark, Caveat, CaveatKind, Metric};

/// Shares of the requests, of which less than 1 means that some failed.
const SUCCESSES: [&str; 2] = ["ok_rate", "success_rate"];
const FAILURES: [&str; 4] = ["failed", "failed_requests", "error_rate", "timeout_rate"];

/// A reader may have said so already, with the count. These words hold no figure, so that repeated
/// runs share one caveat.
pub(crate) fn note(result: &mut Benchmark) {
    let is_said = result.caveats.iter().any(|caveat| caveat.message.contains("requests failed"));
    if !is_said && has_failed_requests(result) {
        let message = "some requests failed, so its figures describe only the others";
        Caveat::new(CaveatKind::Incomplete, message).add_to(&mut result.caveats);
    }
}

fn has_failed_requests(result: &Benchmark) -> bool {
    let values = |name| result.metric(name).map(Metric::run_values).unwrap_or_default();
    let has = |names: &[&'static str], is: fn(f64) -> bool| {
        names.iter().any(|name| values(name).into_iter().any(is))
    };
    // In a flat file, `error_rate` alone may be a classifier's.
    let is_load = || {
        result.metrics.iter().any(|metric| {
            ["req", "ttft", "latency", "completed", "ok_rate"]
                .iter()
                .any(|w| metric.name.contains(w))
        })
    };
    (has(&SUCCESSES, |share| share < 1.0)
        || has(&FAILURES, |count| count > 0.0)
        || values("n_ok").iter().zip(values("n_samples")).any(|(&ok, sent)| ok < sent))
        && is_load()
}
