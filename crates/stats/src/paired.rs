//! The typical difference within pairs, and how its error would shrink with more of them.

use crate::descriptive::{median, variance};
use crate::estimate::Estimate;

/// With fewer values than this, a trimmed mean keeps too few to estimate its own error.
pub const FEWEST_TO_TRIM: usize = 6;

/// By chance alone, the clusters' means often scatter up to this many times more, in variance,
/// than their pairs predict. Only the excess is taken to be the clusters' own effect.
const CHANCE_VARIANCE_RATIO: f64 = 2.0;

/// A trimmed mean of paired differences. Pairs that share a cluster are not independent, so each
/// cluster counts once.
pub struct PairedEstimate {
    pub estimate: Estimate,
    pub pairs: usize,
    /// The effect that stands for a change of 100%.
    pub whole: f64,
    /// The differences of each cluster. It is empty unless some pairs share one.
    pub clusters: Vec<Vec<f64>>,
    /// How many clusters the pairs cycle through, where that is more than one.
    cycle: Option<usize>,
    /// The share of the squared error that more pairs would reduce. The clusters cause the rest.
    noise_share: f64,
}

impl PairedEstimate {
    /// Pair `i` belongs to cluster `i` modulo `cycle`. With a cycle under two there are no clusters.
    pub fn new(differences: &[f64], cycle: usize, whole: f64) -> Self {
        let (pairs, cycle) = (differences.len(), Some(cycle).filter(|&count| count > 1));
        let shared = cycle.filter(|&count| pairs > count).unwrap_or(0);
        let cluster = |first| differences.iter().copied().skip(first).step_by(shared).collect();
        let clusters: Vec<Vec<f64>> = (0..shared).map(cluster).collect();
        let medians = Vec::from_iter(clusters.iter().filter_map(|cluster| median(cluster)));
        let units = if clusters.is_empty() { differences } else { &medians };
        let estimate = if units.len() < FEWEST_TO_TRIM {
            Estimate::moderated_mean(units, whole)
        } else {
            Estimate::trimmed_mean(units, cut(units.len(), pairs))
        };
        let noise_share = if clusters.is_empty() { 1.0 } else { noise_share(&clusters, &medians) };
        Self { estimate, pairs, whole, clusters, cycle, noise_share }
    }

    /// The estimate of pairs that are yet to be measured, if one of them has this variance.
    pub fn of_one_pair(centre: f64, variance: f64) -> Self {
        let estimate = Estimate { centre, error: variance.sqrt(), degrees_of_freedom: 1 };
        Self { estimate, pairs: 1, whole: 1.0, clusters: Vec::new(), cycle: None, noise_share: 1.0 }
    }

    /// The estimate after `pairs` pairs in all, if the centre holds and the noise has
    /// `noise_factor` times the variance that it has shown.
    pub fn projected(&self, pairs: usize, noise_factor: f64) -> Estimate {
        let noise = self.noise_share * noise_factor * self.pairs as f64 / pairs as f64;
        let degrees_of_freedom = match self.cycle.filter(|&count| pairs > count) {
            Some(count) if count < FEWEST_TO_TRIM => count,
            Some(count) => count - 2 * cut(count, pairs) - 1,
            None => (pairs / 3).max(2),
        };
        let error = self.estimate.error * (1.0 - self.noise_share + noise).sqrt();
        Estimate { error, degrees_of_freedom, ..self.estimate }
    }
}

/// How many values to trim from each end. Single pairs have a sharp peak and long tails, so only
/// their middle third is kept. The median of a cluster is steadier, and loses only a fifth.
fn cut(units: usize, pairs: usize) -> usize {
    if pairs < 2 * units { (units - 1) / 3 } else { units / 5 }
}

/// A one-way analysis of variance: how much of the clusters' scatter the noise in them explains.
fn noise_share(clusters: &[Vec<f64>], medians: &[f64]) -> f64 {
    let pairs: usize = clusters.iter().map(Vec::len).sum();
    let squares: f64 = clusters.iter().map(|one| variance(one) * (one.len() - 1) as f64).sum();
    let within = squares / (pairs - clusters.len()) as f64;
    let between = variance(medians) * pairs as f64 / clusters.len() as f64;
    if between > 0.0 { (CHANCE_VARIANCE_RATIO * within / between).min(1.0) } else { 1.0 }
}
