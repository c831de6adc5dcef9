//! The memory and processor time of a benchmark's server, beside those of its client.

use std::time::Duration;

use iron_envelope::{Benchmark, Better, Metric};

use super::builtin::MEBIBYTE;
use crate::run::command::Run;
use iron_config::figures::{SERVER_CPU_TIME, SERVER_MAX_RSS, SERVER_TOTAL_CPU_TIME};
use iron_process::Usage;

/// Linux gives the times of a running process in hundredths of a second. It rounds user and system
/// time apart, so their sum can be off by two.
const CPU_RESOLUTION: Duration = Duration::from_millis(20);

/// The processor time that a server used between two readings of it.
pub(crate) fn cpu_time(before: Option<Duration>, after: Option<Duration>) -> Option<Metric> {
    Some(seconds(SERVER_CPU_TIME, after?.saturating_sub(before?)))
}

fn seconds(name: &str, time: Duration) -> Metric {
    figure(name, time.as_secs_f64(), "s", CPU_RESOLUTION.as_secs_f64())
}

fn figure(name: &str, value: f64, unit: &str, resolution: f64) -> Metric {
    let mut metric = Metric::from_value(name, value).with_unit(unit).with_better(Better::Lower);
    metric.resolution = Some(resolution);
    metric
}

impl Run<'_> {
    /// Where a harness's cases run in batches, no one case can be given the server's figures.
    pub(crate) fn reports_server(&self) -> bool {
        self.workload.bench.serve.is_some() && self.cases.is_empty()
    }

    /// With `timed = false`, a server's figure is judged only where `judge` names it.
    pub(crate) fn recorded_if_untimed(&self, mut metric: Metric) -> Metric {
        let bench = &self.workload.bench;
        metric.info |= bench.timed == Some(false) && !bench.judge.contains(&metric.name);
        metric
    }

    /// Adds what the server used in its whole life to the benchmark's own result.
    pub(crate) fn add_server_usage(&self, usage: Usage, results: &mut Vec<Benchmark>) {
        let (own, bench) = (self.workload.result(), &self.workload.bench);
        let is_own =
            |result: &Benchmark| (&result.name, &result.params) == (&own.name, &own.params);
        let at = results.iter().rposition(is_own).unwrap_or(results.len());
        let memory = usage.max_rss.map(|bytes| figure(SERVER_MAX_RSS, bytes as f64, "B", MEBIBYTE));
        let mut total = usage.cpu.map(|time| seconds(SERVER_TOTAL_CPU_TIME, time));
        // The total includes loading and warming up, so it is judged only for want of better.
        let has_better = results.get(at).is_some_and(|own| own.metric(SERVER_CPU_TIME).is_some());
        if let Some(total) = &mut total {
            total.info = has_better && !bench.judge.contains(&total.name);
        }
        for metric in memory.into_iter().chain(total) {
            if at == results.len() {
                results.push(own.clone());
            }
            // A metric of the user's own keeps its name.
            if results[at].metric(&metric.name).is_none() {
                results[at].metrics.push(self.recorded_if_untimed(metric));
            }
        }
    }
}
