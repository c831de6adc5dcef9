//! Where a step lies, and how sure that is.

use std::f64::consts::LN_2;
use std::ops::Range;

use super::median;
use super::steps::SHORTEST_LEVEL;

/// How likely each value is to be the first at the new level, given two levels and Laplace noise.
pub(super) struct Posterior {
    /// The place to which the first likelihood belongs.
    first: usize,
    likelihoods: Vec<f64>,
}

impl Posterior {
    /// The posterior of a step in `range`, whose levels are the medians on each side of `guess`.
    pub(super) fn of(values: &[f64], range: Range<usize>, guess: usize) -> Self {
        let sides = [&values[range.start..guess], &values[guess..range.end]];
        let [before, after] = sides.map(|side| median(side.iter().copied()));
        let residuals = (sides.iter().zip([before, after]))
            .flat_map(|(side, level)| side.iter().map(move |value| (value - level).abs()));
        // Values that mostly equal their level have no spread, and the bounds keep the scale usable.
        let least_scale = ((after - before).abs() * 1e-3).max(f64::MIN_POSITIVE);
        let scale = (median(residuals) / LN_2).max(least_scale);

        let first = guess.min(range.start + SHORTEST_LEVEL);
        let last = guess.max(range.end - SHORTEST_LEVEL);
        let add = |cost: &mut f64, value: &f64| {
            *cost += (value - before).abs() - (value - after).abs();
            Some(*cost)
        };
        let costs: Vec<f64> = values[first - 1..last].iter().scan(0.0, add).collect();
        let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
        let likelihoods = costs.iter().map(|cost| ((least - cost) / scale).exp()).collect();
        Self { first, likelihoods }
    }

    /// The place at or before which the step lies with this probability.
    pub(super) fn quantile(&self, probability: f64) -> usize {
        let mut rest = self.likelihoods.iter().sum::<f64>() * probability;
        let reached = self.likelihoods.iter().position(|likelihood| {
            rest -= likelihood;
            rest <= 0.0
        });
        self.first + reached.unwrap_or(self.likelihoods.len() - 1)
    }
}
