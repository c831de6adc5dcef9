//! The evidence of two snapshots that were made at different times: the ratio of their means.
//!
//! A few stray values can make the means too unsure to decide a row. The typical values may then
//! decide it, but they can only confirm what the means point to, because users pay the mean.

use iron_envelope::{CaveatKind, Metric, Values};
use iron_stats::sequential::AlphaSpending;
use iron_stats::{Estimate, Moments, PairedEstimate, Scale, TAIL, median};

use super::goal::Goal;
use crate::claims::{Claims, Evidence};
use crate::limits::Limits;
use crate::options::ASSUMED_FLOOR;
use crate::remedy::{Remedy, enough_runs};
use crate::row::{Basis, Row};

/// The level of a whole suite. The means and the typical values are each tested at it, since they
/// come from the same runs and their false alarms mostly coincide.
const SUITE_ALPHA: f64 = 0.05;

/// Two snapshots differ by more than their runs suggest. The floor bounds 95% of the whole
/// difference, which makes its deviation half the floor; most of that is between snapshots.
const BETWEEN_SNAPSHOTS: f64 = 0.4;

/// That deviation is assumed or roughly measured, so it is not treated as exact.
const BETWEEN_DEGREES_OF_FREEDOM: usize = 30;

/// The fewest samples from which a tool would print a deviation without their count.
const UNSTATED_COUNT: usize = 3;

/// With fewer values than this, a trimmed mean is too sure of itself.
const FEWEST_TO_TRIM: usize = 10;

/// `tests` is how many rows share the allowance for false alarms.
pub(super) fn weigh(
    row: &mut Row,
    metrics: [&Metric; 2],
    limits: Limits,
    tests: usize,
) -> Evidence {
    let floor = limits.floor.unwrap_or(ASSUMED_FLOOR);
    let limits = Limits { floor: Some(floor), ..limits };
    let (goal, by_process) = (Goal::new(row, limits), row.basis == Some(Basis::Runs));
    let alpha = SUITE_ALPHA / tests as f64;
    let sides @ [old, new] = [0, 1]
        .map(|side| goal.scale.of_moments(moments(metrics[side], &row.values[side], by_process)));
    let within = Estimate::difference_of_means(sides);
    let between = BETWEEN_SNAPSHOTS * floor.ln_1p();
    let widened = |within: Estimate| within.with_error(between, BETWEEN_DEGREES_OF_FREEDOM);
    let claims_of =
        |estimate: Estimate| goal.claims(estimate, TAIL, || estimate.is_significant(alpha));
    let mut estimate = widened(within);
    let mut claims = claims_of(estimate);

    if Claims::NO_SLOWER.contains(claims)
        && goal.scale == Scale::Log
        && let Some(typical) = typical(metrics, &row.values, by_process)
    {
        let typical_estimate = widened(Estimate::difference_of_means(typical));
        let confirmed = claims_of(typical_estimate) & pointed_to(goal, within);
        if (claims | confirmed).strongest() != claims.strongest() {
            (claims, estimate) = (claims | confirmed, typical_estimate);
            [row.baseline, row.candidate] = typical.map(|side| Some(side.mean.exp()));
            let message = "stray values blur the means, so the typical values are shown";
            row.warn(CaveatKind::Outliers, message);
        }
    }

    row.noise_floor = Some(floor);
    row.detectable = goal.scale.relative(goal.detectable(estimate, alpha));
    goal.show_threshold(row, limits);
    goal.show_estimate(row, estimate);
    if !by_process {
        row.warn(CaveatKind::OneProcess, "one process a side, which understates the noise");
    } else if row.run_counts.iter().any(|&runs| runs < 3) {
        let message = "fewer than three runs on a side, so the spread is barely known";
        row.warn(CaveatKind::FewRuns, message);
    }

    let remedy = Claims::NO_SLOWER.contains(claims).then(|| {
        // The variance of the difference that one run a side would give.
        let one_run =
            2.0 * within.error.powi(2) / (1.0 / old.count as f64 + 1.0 / new.count as f64);
        let is_enough = |runs: usize| {
            let error = (one_run / runs as f64).sqrt();
            let within = Estimate { error, degrees_of_freedom: 2 * runs - 2, ..within };
            goal.would_add_to(claims, widened(within), alpha)
        };
        // Endless runs would leave only the noise between snapshots. Where even that is too much,
        // as it is for most inconclusive rows, no count of runs needs to be tried.
        let runs = is_enough(1 << 30).then(|| enough_runs(old.count.min(new.count), is_enough));
        runs.flatten().map(Remedy::Runs).unwrap_or_else(|| {
            let live = Goal::new(row, Limits { floor: None, ..limits });
            let pair = PairedEstimate::of_one_pair(within.centre, one_run);
            Remedy::PairsInstead(live.pairs_needed(claims, &pair, AlphaSpending::among(tests)))
        })
    });
    Evidence { remedy, ..Evidence::of(claims) }
}

/// The claims that the means would support if they were exact. A row whose own values show a loss
/// beyond the tolerance in the mean is not unchanged, even within the noise floor.
fn pointed_to(goal: Goal, means: Estimate) -> Claims {
    let least_loss = means.centre * goal.sign - means.margin_of_error(TAIL);
    let claims = goal.claims(Estimate { error: 0.0, ..means }, TAIL, || true);
    if least_loss > goal.tolerated_loss { claims & Claims::LOSS } else { claims }
}

/// Each side's trimmed mean of logarithms, in which a process counts with its median. There is none
/// unless both sides have values of the same sort, so that both get the same statistic.
fn typical(
    metrics: [&Metric; 2],
    values: &[Vec<f64>; 2],
    by_process: bool,
) -> Option<[Moments; 2]> {
    let [Values::Runs(old), Values::Runs(new)] = metrics.map(|metric| &metric.values) else {
        return None;
    };
    let has_medians = by_process && old.iter().chain(new).all(|run| run.len() > 1);
    let of_side = |runs: &[Vec<f64>], values: &[f64]| {
        let logarithms: Vec<f64> = match has_medians {
            true => runs.iter().filter_map(|run| median(run)).map(f64::ln).collect(),
            false => values.iter().map(|value| value.ln()).collect(),
        };
        let count = logarithms.len();
        let is_usable = count > 1
            && (runs.len() > 1) == by_process
            && logarithms.iter().all(|value| value.is_finite());
        let cut = if count < FEWEST_TO_TRIM { 0 } else { count / 5 };
        is_usable.then(|| Moments::trimmed(&logarithms, cut))
    };
    Some([of_side(old, &values[0])?, of_side(new, &values[1])?])
}

/// Where the process is the unit, a side with one process has one value, however many samples.
fn moments(metric: &Metric, values: &[f64], by_process: bool) -> Moments {
    let all = Moments::of(values);
    match &metric.values {
        Values::Summary(summary) if summary.processes == by_process => Moments {
            variance: summary.deviation.powi(2),
            count: summary.count.map_or(UNSTATED_COUNT, |count| count.clamp(1, 1 << 30) as usize),
            ..all
        },
        Values::Runs(runs) if (runs.len() > 1) == by_process => all,
        _ => Moments { variance: 0.0, count: 1, ..all },
    }
}
