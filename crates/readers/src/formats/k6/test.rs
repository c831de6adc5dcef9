//! The figures of one k6 test, whichever output they came from.

use std::collections::BTreeMap;

use iron_envelope::{Benchmark, Better, Caveat, CaveatKind, Failure, Metric};

use crate::error::Fault;
use crate::{requests, rows};

const NAME: &str = "k6";

/// Every test has one of these, unless its `handleSummary` took them out.
pub(super) const BUILT_IN: [&str; 4] =
    ["http_req_duration", "http_reqs", "iteration_duration", "data_sent"];

/// `--summary-export` does not say which trends are times. Those whose names start so are.
pub(super) const BUILT_IN_TIMES: [&str; 10] = [
    "http_req_",
    "iteration_duration",
    "group_duration",
    "grpc_req_duration",
    "ws_",
    "browser_http_req_duration",
    "browser_web_vital_f",
    "browser_web_vital_inp",
    "browser_web_vital_lcp",
    "browser_web_vital_ttfb",
];

/// One of k6's metrics, whichever layout it came in.
#[derive(Default)]
pub(super) struct Series {
    pub is_time: bool,
    /// By k6's names for them: `med`, `p(95)`, `rate`, `count`, `passes`.
    pub values: BTreeMap<String, Figure>,
}

#[derive(Clone, Copy)]
pub(super) struct Figure {
    pub value: f64,
    pub print_step: Option<f64>,
}

#[derive(Default)]
pub(super) struct Test {
    pub series: BTreeMap<String, Series>,
    pub crossed_a_threshold: bool,
}

impl Test {
    pub(super) fn row(&self) -> Result<Benchmark, Fault> {
        let mut row = Benchmark::new(NAME);
        for (name, series) in &self.series {
            series.add_trend(name, is_judged(name), &mut row);
        }
        let rate = |name: &str| self.series.get(name)?.values.get("rate");
        if let Some(rate) = rate("http_reqs") {
            row.metrics.push(requests::rate("http_reqs", rate.value, "req/s"));
        } else if let Some(rate) = rate("iterations") {
            row.metrics.push(requests::rate("iterations", rate.value, "iter/s"));
        }
        if row.metrics.is_empty() {
            return Err(Fault::Empty);
        }
        // A rate's `passes` are the times that it was true, so here they are the failures.
        if let Some((failed, succeeded)) = self.outcomes("http_req_failed") {
            let ok_rate = requests::count(&mut row, succeeded, failed);
            row.metrics.push(with_sampling_error(ok_rate, succeeded, failed));
        }
        if let Some((passed, failed)) =
            self.outcomes("checks").or(self.outcomes("checks_succeeded"))
        {
            let mut share = Metric::from_value("checks_passed", passed / (passed + failed));
            (share.better, share.tolerance) = (Some(Better::Higher), Some(0.0));
            row.metrics.push(with_sampling_error(share, passed, failed));
            if failed > 0.0 {
                let message = format!("{failed} of {} checks failed", passed + failed);
                Caveat::new(CaveatKind::Check, message).add_to(&mut row.caveats);
            }
        }
        if let Some(dropped) = self.value("dropped_iterations", "count").filter(|n| *n > 0.0) {
            let message =
                format!("k6 dropped {dropped} iterations, so the load was less than asked");
            Caveat::new(CaveatKind::Incomplete, message).add_to(&mut row.caveats);
        } else {
            // k6 adds users of its own accord only once it drops iterations, so these were asked for.
            let most = |name| self.value(name, "max").or(self.value(name, "value"));
            let users = most("vus_max").or(most("vus"));
            row.metrics.extend(users.and_then(|users| requests::load("vus_max", users)));
        }
        if self.crossed_a_threshold {
            row.fail(Failure::Error, "one of the test's own thresholds was crossed");
        }
        Ok(row)
    }

    fn value(&self, name: &str, key: &str) -> Option<f64> {
        Some(self.series.get(name)?.values.get(key)?.value)
    }

    /// How often a rate was true, and how often false.
    fn outcomes(&self, name: &str) -> Option<(f64, f64)> {
        let yes = self.value(name, "passes").or(self.value(name, "matches"))?;
        let no = self.value(name, "fails").or_else(|| Some(self.value(name, "total")? - yes))?;
        (yes + no > 0.0).then_some((yes, no))
    }
}

/// A request's phases are parts of its duration. An iteration or a group is judged, since it
/// also grows with the number of its requests.
fn is_judged(name: &str) -> bool {
    let (base, tags) = name.split_once('{').unwrap_or((name, ""));
    match base {
        "http_req_duration" => tags != "expected_response:true}",
        _ => !base.starts_with("http_req_"),
    }
}

/// Under load a few requests in many fail by chance, so a share changes only once it is past the
/// 95% margin of error for the difference of two proportions.
fn with_sampling_error(mut share: Metric, yes: f64, no: f64) -> Metric {
    share.resolution = Some(1.96 * (2.0 * yes * no / (yes + no).powi(3)).sqrt());
    share.resolution = share.resolution.filter(|margin| margin.is_finite() && *margin > 0.0);
    share
}

impl Series {
    /// Of a trend, the middle and one tail are judged.
    fn add_trend(&self, name: &str, is_judged: bool, row: &mut Benchmark) {
        let is_statistic = |key: &str| matches!(key, "avg" | "med") || key.starts_with("p(");
        let statistics = || self.values.iter().filter(|(key, _)| is_statistic(key));
        // k6 lists a trend that has a threshold and no samples, with zeros.
        if statistics().all(|(_, figure)| figure.value == 0.0) {
            return;
        }
        let first_of =
            |keys: &[&'static str]| keys.iter().copied().find(|k| self.values.contains_key(*k));
        let judged = [first_of(&["med", "p(50)", "avg"]), first_of(&["p(95)", "p(99)", "p(90)"])];
        for (key, figure) in statistics() {
            let name = format!("{name}.{}", key.replace(['(', ')'], ""));
            let (unit, better) = self.is_time.then_some(("ms", Better::Lower)).unzip();
            let mut metric = rows::described(Metric::from_value(name, figure.value), unit, better);
            metric.info = !is_judged || !judged.contains(&Some(key));
            metric.print_step = figure.print_step;
            row.metrics.push(metric);
        }
    }
}
