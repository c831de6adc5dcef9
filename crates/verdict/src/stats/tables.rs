//! Quantiles and weights, each worked out once for a comparison.

use std::collections::BTreeMap;

use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc;

/// From here on a Student-t is as good as normal, and the tables stay small.
const MOST_FREEDOM: usize = 200;

#[derive(Default)]
pub(crate) struct Tables {
    critical: BTreeMap<(usize, u64), f64>,
    median_weights: BTreeMap<usize, Vec<f64>>,
}

impl Tables {
    /// The value that a Student-t exceeds with probability `tail`.
    pub(crate) fn critical(&mut self, freedom: usize, tail: f64) -> f64 {
        let freedom = freedom.clamp(1, MOST_FREEDOM);
        *self.critical.entry((freedom, tail.to_bits())).or_insert_with(|| {
            // Bisection stays exact in the far tails that a large suite asks for.
            let (mut low, mut high) = (-20.0_f64, 60.0_f64);
            for _ in 0..48 {
                let middle = low.midpoint(high);
                *(if upper_tail(middle.exp(), freedom) > tail { &mut low } else { &mut high }) =
                    middle;
            }
            high.exp()
        })
    }

    /// For each of `count` sorted values, the chance that it is the median of a resample.
    pub(super) fn median_weights(&mut self, count: usize) -> &[f64] {
        self.median_weights.entry(count).or_insert_with(|| {
            let size = count as f64;
            let below = |rank: usize| {
                let share = rank as f64 / size;
                if count > MOST_FREEDOM {
                    erfc((0.5 - share) * (2.0 * (size + 2.0)).sqrt()) / 2.0
                } else {
                    beta_reg((size + 1.0) / 2.0, (size + 1.0) / 2.0, share)
                }
            };
            (0..count).map(|rank| below(rank + 1) - below(rank)).collect()
        })
    }
}

/// The chance that a Student-t exceeds `score`.
pub(super) fn upper_tail(score: f64, freedom: usize) -> f64 {
    if score.is_nan() {
        return score;
    }
    let freedom = freedom.clamp(1, MOST_FREEDOM) as f64;
    let beyond = beta_reg(freedom / 2.0, 0.5, freedom / (freedom + score * score)) / 2.0;
    if score > 0.0 { beyond } else { 1.0 - beyond }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_match_the_textbook() {
        let mut tables = Tables::default();
        for (freedom, tail, expected) in [(1, 0.05, 6.314), (4, 0.025, 2.776), (30, 0.0005, 3.646)]
        {
            assert!((tables.critical(freedom, tail) - expected).abs() < 1e-3);
        }
    }

    #[test]
    fn median_weights_are_those_of_resampling() {
        // Of the 27 resamples of three values, 7 have the least as their median, and 13 the middle.
        let mut tables = Tables::default();
        for (weight, resamples) in tables.median_weights(3).iter().zip([7.0, 13.0, 7.0]) {
            assert!((weight - resamples / 27.0).abs() < 1e-12);
        }
        assert!((tables.median_weights(5000).iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }
}
