//! Whether the runs of a result agree well enough for a baseline.

use iron_envelope::{Benchmark, Envelope, Kind, Metric, unit};
use iron_stats::{mean, percent, variance};
use iron_verdict::Options;

use crate::error::list_some;

/// The standard deviation of a metric's runs may be this share of their mean, or its tolerance if
/// that is more. For five runs, that is a spread of about a quarter.
const MOST_DEVIATION: f64 = 0.1;

/// The start of a process varies by this many seconds even on a quiet machine.
const START_UP_NOISE: f64 = 0.005;

/// The spread of a result's most scattered metric, if its runs are too far apart.
pub(crate) fn excessive_spread<'a>(
    result: &'a Benchmark,
    options: &Options,
) -> Option<(&'a str, f64)> {
    let label = result.label();
    let spread = |metric: &'a Metric| {
        let (runs, names) = (metric.run_values(), [&*label, &result.name, &metric.name]);
        let is_exempt = options.rules.iter().any(|rule| rule.is_exempt && rule.matches(&names));
        if metric.info || metric.kind == Kind::Count || is_exempt || runs.len() < 3 {
            return None;
        }
        let tolerance = options.tolerance_by_rule(&names).or(metric.tolerance).unwrap_or(0.0);
        let of_process = ["wall_time", "cpu_time"].contains(&&*metric.name);
        let start_up =
            metric.unit.as_deref().filter(|_| of_process).and_then(|own| unit::factor("s", own));
        let noise =
            [metric.resolution, metric.print_step, start_up.map(|one| one * START_UP_NOISE)];
        let most = noise
            .into_iter()
            .flatten()
            .fold(MOST_DEVIATION.max(tolerance) * mean(&runs).abs(), f64::max);
        let range =
            runs.iter().copied().reduce(f64::max)? - runs.iter().copied().reduce(f64::min)?;
        (variance(&runs).sqrt() > most).then(|| (&*metric.name, range / mean(&runs).abs()))
    };
    result.metrics.iter().filter_map(spread).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// Names the results whose runs are too far apart, and what was seen to disturb them.
pub(crate) fn unsteady_in_words(snapshot: &Envelope, options: &Options) -> Option<String> {
    let unsteady =
        || snapshot.results.iter().filter_map(|own| Some((own, excessive_spread(own, options)?)));
    let described = unsteady().map(|(own, (metric, spread))| {
        format!("{} ({} in {metric})", own.label(), percent(spread))
    });
    let names = list_some(described)?;
    let seen = unsteady().find_map(|(own, _)| own.caveats.first());
    let seen = seen
        .map(|caveat| format!("; {}", caveat.message.trim_end_matches('.')))
        .unwrap_or_default();
    Some(format!("the spread of the runs is too wide in {names}{seen}"))
}
