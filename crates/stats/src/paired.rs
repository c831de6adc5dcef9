//! The typical difference within pairs, and how its error would shrink with more of them.
//!
//! The typical pair shows a change soonest, because it ignores the runs that the machine disturbed.
//! It is estimated by a trimmed mean: the mean of the middle third of the pairs' log ratios, with
//! Yuen's standard error. The differences between neighbouring runs have a sharp peak and long
//! tails, for which this is steadier than a lighter trim.
//!
//! Pairs that ran the same layout share its luck. So once there are more pairs than layouts, iron
//! combines each layout's pairs into their median, and the posterior rests on those medians. When
//! every layout has two pairs, it trims a fifth from each end instead of a third. A change must
//! also pass a t-test over the layouts, at the row's level.

use std::collections::BTreeMap;

use crate::descriptive::median;
use crate::estimate::Estimate;

/// With fewer values than this, a trimmed mean keeps too few to estimate its own error.
pub const FEWEST_TO_TRIM: usize = 6;

/// A trimmed mean of paired differences. Pairs that share a cluster are not independent, so each
/// cluster counts once.
pub struct PairedEstimate {
    pub estimate: Estimate,
    pub pairs: usize,
    /// The effect that stands for a change of 100%.
    pub whole: f64,
    /// The differences of each cluster. It is empty unless some pairs share one.
    pub clusters: Vec<Vec<f64>>,
}

impl PairedEstimate {
    /// `cluster_of_each` names the cluster of each pair. Where it is empty, they are independent.
    pub fn new(differences: &[f64], cluster_of_each: &[usize], whole: f64) -> Self {
        let (pairs, mut named) = (differences.len(), BTreeMap::<usize, Vec<f64>>::new());
        for (&cluster, &difference) in cluster_of_each.iter().zip(differences) {
            named.entry(cluster).or_default().push(difference);
        }
        let is_shared = named.len() < pairs && cluster_of_each.len() == pairs;
        let clusters = Vec::from_iter(named.into_values().filter(|_| is_shared));
        let medians = Vec::from_iter(clusters.iter().filter_map(|cluster| median(cluster)));
        let units = if clusters.is_empty() { differences } else { &medians };
        let estimate = if units.len() < FEWEST_TO_TRIM {
            Estimate::moderated_mean(units, whole)
        } else {
            Estimate::trimmed_mean(units, cut(units.len(), pairs))
        };
        Self { estimate, pairs, whole, clusters }
    }

    /// The estimate of pairs that are yet to be measured, if one of them has this variance.
    pub fn of_one_pair(centre: f64, variance: f64) -> Self {
        let estimate = Estimate { centre, error: variance.sqrt(), degrees_of_freedom: 1 };
        Self { estimate, pairs: 1, whole: 1.0, clusters: Vec::new() }
    }

    /// The estimate after `pairs` pairs in all, if the centre holds and the noise has
    /// `noise_factor` times the variance that it has shown. More pairs bring more clusters too.
    pub fn projected(&self, pairs: usize, noise_factor: f64) -> Estimate {
        let units = match self.clusters.len() {
            0 => pairs,
            clusters => pairs.saturating_mul(clusters) / self.pairs,
        };
        let error = self.estimate.error * (noise_factor * self.pairs as f64 / pairs as f64).sqrt();
        let degrees_of_freedom = (units / 3).max(2);
        Estimate { error, degrees_of_freedom, ..self.estimate }
    }
}

/// How many values to trim from each end. Single pairs have a sharp peak and long tails, so only
/// their middle third is kept. The median of a cluster is steadier, and loses only a fifth.
fn cut(units: usize, pairs: usize) -> usize {
    if pairs < 2 * units { (units - 1) / 3 } else { units / 5 }
}
