//! What the order of a metric's runs gives away.

use iron_envelope::{Better, Caveat, CaveatKind, Kind, Metric};
use iron_meaning::direction;
use iron_stats::{mann_kendall, median, percent};

/// A trend or a cold start below this size gets no caveat, since a stored comparison assumes that
/// much noise anyway.
const WORTH_SAYING: f64 = 0.05;

/// Five runs that rise without exception just reach this Mann-Kendall score; chance does so one
/// time in sixty.
const TREND_SCORE: f64 = 2.4;

/// Longer series are thinned to about this many runs, to keep the test quick.
const MOST_TESTED: usize = 200;

/// A cold first run, or a trend across the runs.
pub fn run_order_caveats(metric: &Metric) -> Vec<Caveat> {
    let runs = metric.run_values();
    if metric.info || metric.kind == Kind::Count || runs.iter().any(|&value| value <= 0.0) {
        return Vec::new();
    }
    let is_resolved = |a: f64, b: f64| (a - b).abs() > metric.resolution.unwrap_or(0.0);
    let name = &metric.name;
    let cold = direction::of(metric, "").and_then(|better| cold_start(&runs, better));
    let cold = cold.filter(|&(first, usual)| is_resolved(first, usual)).map(|(first, usual)| {
        let size = percent((first / usual - 1.0).abs());
        let message =
            format!("the first run's {name} was {size} worse than the rest; raise `warmup`");
        Caveat::new(CaveatKind::ColdStart, message)
    });
    let trend = trend(&runs).filter(|&(early, late)| is_resolved(early, late)).map(|(early, late)| {
        let message = format!(
            "{name} {} by {} over the runs; check for heat, a filling cache, or state that one run \
             leaves to the next",
            if late > early { "rose" } else { "fell" },
            percent((late / early - 1.0).abs()),
        );
        Caveat::new(CaveatKind::Trend, message)
    });
    cold.into_iter().chain(trend).collect()
}

/// The first run and the usual one, if the first lies far outside the range of the others.
fn cold_start(runs: &[f64], better: Better) -> Option<(f64, f64)> {
    let (&first, rest) = runs.split_first().filter(|(_, rest)| rest.len() >= 2)?;
    let cost = |value: f64| if better == Better::Lower { value.ln() } else { -value.ln() };
    let costs = || rest.iter().map(|&value| cost(value));
    let (least, most) = (costs().reduce(f64::min)?, costs().reduce(f64::max)?);
    let is_cold = cost(first) - most > (2.0 * (most - least)).max(2.0 * WORTH_SAYING);
    is_cold.then_some((first, median(rest)?))
}

/// The typical early run and the typical late one, if the runs move steadily from one to the other.
fn trend(runs: &[f64]) -> Option<(f64, f64)> {
    let third = runs.len() / 3;
    let (early, late) = (median(&runs[..third])?, median(&runs[runs.len() - third..])?);
    let thinned = Vec::from_iter(runs.iter().copied().step_by(runs.len() / MOST_TESTED + 1));
    let is_steady = mann_kendall::score(&thinned).abs() > TREND_SCORE;
    (is_steady && (late / early).ln().abs() > WORTH_SAYING).then_some((early, late))
}
