//! The evidence of live pairs in random order.
//!
//! The typical pair shows a change soonest, because it ignores the runs that the machine disturbed.
//! But users pay the mean, so the mean can show a loss too, and can veto what the typical pair says.

use iron_envelope::{CaveatKind, Layout, Pairing};
use iron_stats::sequential::{AlphaSpending, FEWEST_TO_RULE_OUT, FIRST_ANALYSIS};
use iron_stats::{Estimate, PairedEstimate, Scale, TAIL, mean, sign_flip};

use super::goal::Goal;
use super::significance::Significance;
use crate::claims::{Claims, Doubt, Evidence};
use crate::limits::{LARGE_MOVE, Limits};
use crate::remedy::Remedy;
use crate::row::Row;

/// Each interim analysis is another chance of a wrong pass, so it allows only this much of the
/// estimate beyond each edge of the threshold.
const INTERIM_TAIL: f64 = 0.01;

/// The test of the mean gets this share of a row's allowance for false alarms.
const SHARE_OF_THE_MEAN: f64 = 0.1;

/// Moving a program as a whole keeps the distances between its functions, and so keeps some of
/// the linker's luck. A change must clear the threshold by this much more.
const LUCK_OF_SHIFTED_LAYOUT: f64 = 0.01;

/// One or two pairs say next to nothing about noise, however many samples their processes took.
pub(super) fn too_few(row: &mut Row, pairing: &Pairing, limits: Limits) -> Evidence {
    Goal::new(row, limits).show_threshold(row, limits);
    Evidence { remedy: Some(Remedy::FirstPairs(pairing.pair_ms)), ..Evidence::default() }
}

/// Every run must have a partner. `tests` is the number of rows, for pairs that do not state it.
pub(super) fn weigh(
    row: &mut Row,
    pairing: &Pairing,
    limits: Limits,
    is_interim: bool,
    tests: usize,
) -> Evidence {
    let method = pairing.method.unwrap_or_default();
    let mut goal = Goal::new(row, limits);
    if method.layout == Layout::Shifted {
        goal.margin = LUCK_OF_SHIFTED_LAYOUT.ln_1p();
    }
    let spending = AlphaSpending {
        tests: if pairing.rows > 0 { pairing.rows } else { tests },
        interim_analyses: pairing.looks.len().saturating_sub(1),
        resumptions: (pairing.sitting as usize).checked_sub(1),
    };
    let (alpha, tail) = match is_interim {
        true => (spending.interim_level(), INTERIM_TAIL),
        false => (spending.final_level(), TAIL),
    };

    let differences = Vec::from_iter(goal.scale.differences(&row.values));
    let clusters = pairing.cluster_of_each();
    let typical = PairedEstimate::new(&differences, &clusters, goal.scale.whole(&differences));
    let significance = Significance {
        differences: &differences,
        typical: &typical,
        has_both_orders: pairing.order.contains('A') && pairing.order.contains('B'),
        alpha: alpha * (1.0 - SHARE_OF_THE_MEAN),
    };
    let mut evidence = Evidence::of(goal.claims(typical.estimate, tail, || significance.holds()));
    if differences.len() < FEWEST_TO_RULE_OUT {
        evidence.claims &= Claims::CHANGE;
    }

    let mut shown = typical.estimate;
    let cost = MeanCost::of(row, goal, clusters);
    if is_indistinguishable(row, limits, is_interim) {
        evidence.claims = Claims::UNCHANGED;
    } else if evidence.claims != Claims::LOSS && cost.shows_a_loss(alpha * SHARE_OF_THE_MEAN) {
        (evidence.claims, shown) = (Claims::LOSS, cost.estimate);
        let message = "the loss is in the mean, and hits only some of the runs";
        row.warn(CaveatKind::UnevenLoss, message);
    } else if let Some(doubt) = cost.doubt(evidence.claims, is_interim) {
        evidence.doubts.push(doubt);
        shown = cost.estimate;
    }

    goal.show_threshold(row, limits);
    goal.show_estimate(row, shown);
    let detectable = goal.detectable(typical.estimate, significance.alpha);
    row.detectable = goal.scale.relative(detectable.max(significance.least_effect()));
    if Claims::NO_SLOWER.contains(evidence.claims) {
        evidence.remedy =
            Some(Remedy::Pairs(goal.pairs_needed(evidence.claims, &typical, spending)));
    }
    evidence
}

/// Whether no pair differs by more than the metric can resolve, which needs no statistics.
fn is_indistinguishable(row: &Row, limits: Limits, is_interim: bool) -> bool {
    let [old, new] = &row.values;
    if limits.resolution > 0.0 {
        old.iter().zip(new).all(|(old, new)| (new - old).abs() <= limits.resolution)
            && (!is_interim || old.len() >= FIRST_ANALYSIS)
    } else {
        !is_interim && old.iter().chain(new).all(|&value| value == old[0])
    }
}

/// The change in what all the runs cost together. The cost of a rate is its inverse.
struct MeanCost {
    goal: Goal,
    /// The change as an effect on the metric itself.
    estimate: Estimate,
    /// What each pair's candidate cost more than its baseline.
    losses: Vec<f64>,
    clusters: Vec<usize>,
}

impl MeanCost {
    fn of(row: &Row, goal: Goal, clusters: Vec<usize>) -> Self {
        let is_ratio = goal.scale == Scale::Log;
        let cost = |&value: &f64| match is_ratio {
            true => value.powf(goal.sign),
            false => goal.scale.of(value) * goal.sign,
        };
        let [old, new] = row.values.each_ref().map(|side| Vec::from_iter(side.iter().map(cost)));
        let losses = Vec::from_iter(old.iter().zip(&new).map(|(old, new)| new - old));
        let loss = match is_ratio {
            true => Estimate::log_ratio_of_means([&old, &new]),
            false => Estimate::mean(&losses),
        };
        Self {
            goal,
            estimate: Estimate { centre: loss.centre * goal.sign, ..loss },
            losses,
            clusters,
        }
    }

    /// As in the test of the typical pair, the layouts must agree where pairs share them.
    fn shows_a_loss(&self, alpha: f64) -> bool {
        let is_significant = || {
            let layouts = PairedEstimate::new(&self.losses, &self.clusters, 1.0).clusters;
            let by_layout = Vec::from_iter(layouts.iter().map(|losses| mean(losses)));
            sign_flip::by_size(&self.losses) < alpha
                && (layouts.is_empty() || Estimate::mean(&by_layout).is_significant(alpha))
        };
        self.goal.claims(self.estimate, TAIL, is_significant) == Claims::LOSS
    }

    /// Where the mean contradicts the claims of the typical pair.
    fn doubt(&self, claims: Claims, is_interim: bool) -> Option<Doubt> {
        let (loss, edge) = (self.estimate.centre * self.goal.sign, self.goal.tolerated_loss);
        let margin_of_error = self.estimate.margin_of_error(TAIL);
        let may_be_a_loss = match is_interim {
            // More pairs can still be had, so a hint is reason enough to go on.
            true => loss > edge / 2.0 && loss + margin_of_error > edge,
            false => loss > edge && loss > margin_of_error.min(LARGE_MOVE.ln_1p()),
        };
        if claims.intersects(Claims::PASSING) && may_be_a_loss {
            let reason = "the mean is worse than the typical run: a loss may hit only some runs";
            Some(Doubt::new(Claims::PASSING, CaveatKind::UnevenLoss, reason))
        } else if claims == Claims::LOSS && loss + margin_of_error < 0.0 {
            let reason = "the mean is better, though the typical run is worse";
            Some(Doubt::new(Claims::LOSS, CaveatKind::Undecided, reason))
        } else {
            None
        }
    }
}
