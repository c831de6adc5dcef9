//! Where a step lies, and how sure that is.
//!
//! A step is placed at the median of its posterior, which rests on a kernel density estimate of the
//! noise. The `iron bisect` command in the report spans the central 98% of that posterior.

use std::ops::Range;

use iron_stats::median_of;

/// How many values on each side of a step are used to place it.
const WINDOW: usize = 120;

/// The width of the kernel, as a share of the median absolute residual.
const BANDWIDTH: f64 = 0.4;

/// Values that mostly equal their level have no spread to take a bandwidth from.
const LEAST_BANDWIDTH: f64 = 1e-4;

/// How likely each value is to be the first at the new level, given two levels and their noise.
pub(super) struct StepPosition {
    /// The place to which the first likelihood belongs.
    first: usize,
    likelihoods: Vec<f64>,
}

impl StepPosition {
    /// The posterior of a step in `range`, whose levels are the medians on each side of `guess`.
    pub(super) fn of(values: &[f64], range: Range<usize>, guess: usize) -> Self {
        let range = range.start.max(guess.saturating_sub(WINDOW))..range.end.min(guess + WINDOW);
        let sides = [&values[range.start..guess], &values[guess..range.end]];
        let [before, after] = sides.map(|side| median_of(side.iter().copied()));
        let residuals = (sides.iter().zip([before, after]))
            .flat_map(|(side, level)| side.iter().map(move |value| value - level));
        let noise = Density::of(residuals.collect());

        let first = guess.min(range.start + SHORTEST_LEVEL);
        let last = guess.max(range.end - SHORTEST_LEVEL);
        let add = |cost: &mut f64, value: &f64| {
            *cost += (noise.at(value - after) / noise.at(value - before)).ln();
            Some(*cost)
        };
        let costs: Vec<f64> = values[first - 1..last].iter().scan(0.0, add).collect();
        let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
        let likelihoods = costs.iter().map(|cost| (least - cost).exp()).collect();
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

/// A kernel density estimate of the noise. A pool of unlike machines gives it several peaks, which
/// no fixed distribution would fit.
struct Density {
    residuals: Vec<f64>,
    bandwidth: f64,
}

impl Density {
    fn of(residuals: Vec<f64>) -> Self {
        let spread = median_of(residuals.iter().map(|residual| residual.abs()));
        Self { residuals, bandwidth: (BANDWIDTH * spread).max(LEAST_BANDWIDTH) }
    }

    /// The density, up to a constant. The kernel is Student's t with three degrees of freedom, whose
    /// long tails keep one outlier from deciding the place.
    fn at(&self, residual: f64) -> f64 {
        let kernel = |known: &f64| (3.0 + ((residual - known) / self.bandwidth).powi(2)).powi(-2);
        self.residuals.iter().map(kernel).sum()
    }
}

/// One value by itself is an outlier, however far out it lies.
pub(super) const SHORTEST_LEVEL: usize = 2;
