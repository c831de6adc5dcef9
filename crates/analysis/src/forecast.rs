//! What the first pairs of a live comparison say about the rest.

use iron_envelope::CaveatKind;
use iron_stats::sequential::{AlphaSpending, FEWEST_TO_RULE_OUT};
use iron_stats::{PairedEstimate, Scale, predictive_power, variance};
use iron_verdict::{DEFAULT_TOLERANCE, Direction, Options, Row};

/// About the smallest relative change that a row could show with `pairs` pairs, in a suite of
/// `rows` rows. The row must have at least two pairs already.
pub fn foresee(row: &Row, options: &Options, pairs: usize, rows: usize) -> Option<f64> {
    let (scale, losses) = losses(row)?;
    let estimate = PairedEstimate::of_one_pair(0.0, variance(&losses)).projected(pairs.max(1), 1.0);
    let edge = options.tolerance.unwrap_or(DEFAULT_TOLERANCE).ln_1p();
    scale.relative(estimate.detectable(edge, AlphaSpending::among(rows).final_level()))
}

/// The probability that an open row would be shown to be changed, unchanged or no slower if it
/// had `pairs` pairs in all, in a suite of `rows` rows. This is a futility analysis. It gives 1
/// where there is no ground for giving up, as for a row that is not open or has under two pairs.
pub fn chance_to_decide(row: &Row, pairs: usize, rows: usize) -> f64 {
    let Some((scale, losses)) = losses(row).filter(|_| row.is_open()) else { return 1.0 };
    if row.runs_needed.is_none() {
        // A doubt holds the row back. More pairs can settle only whether a few slow runs recur.
        let is_uneven = row.caveats.iter().any(|caveat| caveat.kind == CaveatKind::UnevenLoss);
        return f64::from(is_uneven || losses.len() < FEWEST_TO_RULE_OUT);
    }
    let edge = match (scale, row.band.unwrap_or(0.0)) {
        (Scale::Log, width) => width.ln_1p(),
        (Scale::Linear(0.0), _) => 0.0,
        (Scale::Linear(_), width) => width,
    };
    let so_far = PairedEstimate::new(&losses, &[], scale.whole(&losses));
    let chance = predictive_power(&so_far, pairs, edge, AlphaSpending::among(rows).final_level());
    if chance.is_nan() { 1.0 } else { chance }
}

/// How much worse each pair's candidate is, where there are two pairs and no run without a partner.
fn losses(row: &Row) -> Option<(Scale, Vec<f64>)> {
    let [old, new] = row.values.each_ref().map(Vec::len);
    let has_pairs = old > 1 && old == new && row.run_counts == [old; 2];
    let scale = has_pairs.then(|| Scale::fitting(&row.values))?;
    let sign = if row.direction == Direction::Higher { -1.0 } else { 1.0 };
    Some((scale, scale.differences(&row.values).map(|difference| difference * sign).collect()))
}
