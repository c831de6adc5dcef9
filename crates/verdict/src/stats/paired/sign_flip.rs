//! An exact test of whether pairs favour one side.
//!
//! A coin decides who runs first, so for identical code each pair's difference is as likely to
//! have one sign as the other, whatever the noise. Any weights that depend only on the sizes of
//! the differences therefore give an exact test.
//!
//! The weights are ranks, capped at a third of the pairs. On a shared machine a large difference
//! is a disturbance that hit one run, so it should count for no more than a middling one, as it
//! would with Wilcoxon's plain ranks. The smallest differences still count for little.

/// With more pairs, counting every outcome takes too long and a bound is used.
const MOST_TO_COUNT: usize = 200;

/// Below this cap, a few pairs could not outweigh one that barely disagrees.
const LOWEST_CAP: usize = 6;

/// The chance, for identical code, of differences that are at least this much above zero.
pub(super) fn p_value(differences: impl Iterator<Item = f64>) -> f64 {
    let mut differences: Vec<f64> = differences.filter(|&difference| difference != 0.0).collect();
    differences.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()));
    let cap = differences.len().div_ceil(3).max(LOWEST_CAP);

    // Twice the rank, so that ties can share one and stay whole numbers.
    let mut weights = Vec::with_capacity(differences.len());
    for tied in differences.chunk_by(|a, b| a.abs() == b.abs()) {
        let weight = (2 * weights.len() + tied.len() + 1).min(2 * cap);
        weights.extend(tied.iter().map(|_| weight));
    }
    let against: usize =
        weights.iter().zip(&differences).filter(|(_, d)| **d < 0.0).map(|(w, _)| w).sum();
    if weights.len() > MOST_TO_COUNT {
        return hoeffding_bound(&weights, against);
    }

    // `chance[sum]` is the chance that the weights of the negative pairs add up to `sum`.
    let mut chance = vec![0.0; against + 1];
    chance[0] = 1.0;
    for weight in weights {
        for sum in (0..=against).rev() {
            chance[sum] =
                (chance[sum] + sum.checked_sub(weight).map_or(0.0, |rest| chance[rest])) / 2.0;
        }
    }
    chance.iter().sum()
}

fn hoeffding_bound(weights: &[usize], against: usize) -> f64 {
    let lead = weights.iter().sum::<usize>().saturating_sub(2 * against) as f64;
    let squares: f64 = weights.iter().map(|&weight| (weight as f64).powi(2)).sum();
    (-lead.powi(2) / (2.0 * squares)).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_the_outcomes_that_are_as_extreme() {
        assert_eq!(p_value([1.0, 2.0, 3.0, 4.0, 5.0].into_iter()), 1.0 / 32.0);
        assert_eq!(p_value([-1.0, 2.0, 3.0, 4.0, 5.0].into_iter()), 2.0 / 32.0);
        assert_eq!(p_value([0.0, 0.0, 1.0, 1.0, -1.0].into_iter()), 4.0 / 8.0);
        assert_eq!(p_value(std::iter::empty()), 1.0);
    }

    #[test]
    fn holds_its_level_over_every_toss_of_the_coins() {
        let sizes = [0.1, 0.1, 0.2, 0.5, 0.5, 0.5, 0.9, 1.3, 2.0, 7.0, 7.0, 40.0];
        let p_values: Vec<f64> = (0..1 << sizes.len())
            .map(|coins| {
                p_value((0..).zip(sizes).map(|(i, s)| if coins >> i & 1 == 1 { s } else { -s }))
            })
            .collect();
        for level in [0.001, 0.01, 0.05] {
            let alarms = p_values.iter().filter(|&&p| p <= level).count();
            assert!(alarms > 0 && alarms as f64 <= level * p_values.len() as f64);
        }
    }
}
