//! Exact sign-flip tests of whether paired differences lie above zero.
//!
//! Where a coin decides the order within each pair and the sides are the same, each difference is
//! as likely to have one sign as the other, whatever the noise. Any weights that depend only on the
//! sizes of the differences therefore give an exact test.

/// With more pairs, counting every outcome takes too long and a bound is used.
const MOST_TO_COUNT: usize = 200;

/// Below this cap, a few pairs could not outweigh one that barely disagrees.
const LOWEST_CAP: usize = 6;

/// Sizes are rounded to this many levels, so that the outcomes can be counted.
const SIZE_LEVELS: f64 = 32.0;

/// The p-value where a difference weighs as much as its rank, capped at a third of the pairs.
///
/// This is the test of a shift in the typical pair. A large difference is usually a disturbance, so
/// it counts for no more than a middling one, as it would with Wilcoxon's plain ranks.
pub fn by_rank(differences: impl IntoIterator<Item = f64>) -> f64 {
    let mut differences = Vec::from_iter(differences.into_iter().filter(|&d| d != 0.0));
    differences.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()));
    let cap = differences.len().div_ceil(3).max(LOWEST_CAP);

    // Twice the rank, so that ties can share one and stay whole numbers.
    let mut weights = Vec::with_capacity(differences.len());
    for tied in differences.chunk_by(|a, b| a.abs() == b.abs()) {
        let weight = (2 * weights.len() + tied.len() + 1).min(2 * cap);
        weights.extend(tied.iter().map(|_| weight));
    }
    p_value(weights.into_iter().zip(differences))
}

/// The p-value where a difference weighs as much as its size. This is the test of the mean.
pub fn by_size(differences: &[f64]) -> f64 {
    let largest = differences.iter().fold(0.0, |largest, d| d.abs().max(largest));
    p_value(differences.iter().map(|&d| ((SIZE_LEVELS * d.abs() / largest).round() as usize, d)))
}

/// The chance that random signs give the negative differences no more weight than they have.
fn p_value(weighted: impl Iterator<Item = (usize, f64)>) -> f64 {
    let (mut weights, mut against) = (Vec::new(), 0);
    for (weight, difference) in weighted.filter(|&(weight, _)| weight > 0) {
        weights.push(weight);
        against += if difference < 0.0 { weight } else { 0 };
    }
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
        assert_eq!(by_rank([1.0, 2.0, 3.0, 4.0, 5.0]), 1.0 / 32.0);
        assert_eq!(by_rank([-1.0, 2.0, 3.0, 4.0, 5.0]), 2.0 / 32.0);
        assert_eq!(by_rank([0.0, 0.0, 1.0, 1.0, -1.0]), 4.0 / 8.0);
        assert_eq!(by_rank([]), 1.0);
        assert_eq!(by_size(&[0.01, -0.01, -0.02, 5.0, 6.0, 7.0]), 1.0 / 8.0);
    }

    #[test]
    fn holds_its_level_over_every_toss_of_the_coins() {
        let sizes = [0.1, 0.1, 0.2, 0.5, 0.5, 0.5, 0.9, 1.3, 2.0, 7.0, 7.0, 40.0];
        let tossed = |coins: usize| {
            Vec::from_iter((0..).zip(sizes).map(|(i, s)| if coins >> i & 1 == 1 { s } else { -s }))
        };
        let outcomes = Vec::from_iter((0..1 << sizes.len()).map(tossed));
        for test in [by_size, |differences: &[f64]| by_rank(differences.iter().copied())] {
            for level in [0.01, 0.05, 0.2] {
                let alarms = outcomes.iter().filter(|outcome| test(outcome) <= level).count();
                assert!(alarms as f64 <= level * outcomes.len() as f64);
                assert!(alarms > 0 || level < 0.05);
            }
        }
    }
}
