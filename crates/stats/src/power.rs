//! The chance that more pairs decide a test, for stopping it for futility.

use statrs::function::erf::erfc;

use crate::estimate::{Estimate, TAIL};
use crate::paired::PairedEstimate;
use crate::sequential::FEWEST_TO_RULE_OUT;

/// The middles of ten equally likely slices of the standard normal distribution.
const NORMAL_DECILES: [f64; 10] =
    [-1.645, -1.036, -0.674, -0.385, -0.126, 0.126, 0.385, 0.674, 1.036, 1.645];

/// The effects to expect, as a mixture of normal distributions: each one's weight and
/// deviation. Most effects are nil, so a noisy estimate far from zero is probably just noise.
const PRIOR_EFFECTS: [(f64, f64); 3] = [(0.6, 0.005), (0.3, 0.05), (0.1, 0.5)];

/// The predictive probability that `pairs` pairs in all would show the effect to be above `edge` at
/// the level `alpha`, or else to be below it. It averages over what the noise's variance may really
/// be, and over where the centre may end up.
pub fn predictive_power(so_far: &PairedEstimate, pairs: usize, edge: f64, alpha: f64) -> f64 {
    let pairs = pairs.max(so_far.pairs);
    let chance_given = |true_factor: f64| {
        // The variance that the final analysis finds blends what is known and what is to come.
        let known = so_far.pairs as f64 / pairs as f64;
        let last = so_far.projected(pairs, known + (1.0 - known) * true_factor);
        let errors = [so_far.pairs, pairs].map(|n| so_far.projected(n, true_factor).error);
        let above = |size: f64| last_centre_above(size, last.centre, errors, so_far.whole);
        let change = last.detectable(edge, alpha);
        let ruled_out = if pairs < FEWEST_TO_RULE_OUT {
            -change
        } else {
            (edge - last.margin_of_error(TAIL)).max(-change)
        };
        above(change) + 1.0 - above(ruled_out)
    };
    let chances = NORMAL_DECILES.map(|z| chance_given(variance_factor(so_far.estimate, z)));
    (chances.iter().sum::<f64>() / chances.len() as f64).clamp(0.0, 1.0)
}

/// The chance that the centre ends above `size` once its error has shrunk from `now` to `then`.
fn last_centre_above(size: f64, centre: f64, [now, then]: [f64; 2], whole: f64) -> f64 {
    let (mut above, mut total) = (0.0, 0.0);
    for (weight, deviation) in PRIOR_EFFECTS {
        let [before, after] = [now, then].map(|error| (deviation * whole).powi(2) + error.powi(2));
        let likelihood = weight * (-centre.powi(2) / (2.0 * before)).exp() / before.sqrt();
        let shrinkage = after / before;
        let drift = (shrinkage * (before - after)).max(0.0).sqrt();
        above += likelihood * normal_tail(size - shrinkage * centre, drift);
        total += likelihood;
    }
    above / total
}

/// The true variance over the estimated one, at the normal quantile `z`. That ratio is an inverse
/// chi-squared, here by the Wilson-Hilferty approximation.
fn variance_factor(estimate: Estimate, z: f64) -> f64 {
    let spread = 2.0 / (9.0 * estimate.degrees_of_freedom.max(2) as f64);
    (1.0 - spread + z * spread.sqrt()).powi(-3)
}

/// The chance that a normal variable with a mean of zero exceeds `distance`.
fn normal_tail(distance: f64, deviation: f64) -> f64 {
    if deviation > 0.0 {
        erfc(distance / deviation / std::f64::consts::SQRT_2) / 2.0
    } else {
        f64::from(distance < 0.0)
    }
}
