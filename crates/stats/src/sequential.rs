//! The design of a group-sequential test: when the pairs are analysed, and at what level.
//!
//! `iron ab --resume` judges the saved pairs again together with new ones, so the first comparison
//! and all its resumptions share the one allowance of 1%. The first comparison's final analysis
//! keeps its half, and its interim analyses get a quarter. The last quarter is for the resumptions.
//! Number *k* gets 1 / (*k* (*k* + 1)) of it, which adds up to the whole however many there are. A
//! resumption that may stop early splits its part between its final analysis and its interim ones.
//! One that adds no pair, or that ends with fewer than three, is not counted.

/// The chance of a false alarm that all tests together are allowed, over all their analyses.
const FAMILY_ALPHA: f64 = 0.01;

/// The number of pairs at the first interim analysis.
pub const FIRST_ANALYSIS: usize = 6;

/// Fewer pairs than this cannot rule an effect out, since they could all miss one that hits one
/// pair in seven.
pub const FEWEST_TO_RULE_OUT: usize = 14;

/// The numbers of pairs at which a test of at most `max_pairs` may stop. Each analysis spends some
/// of the allowance for false alarms, so they are spaced by about half again.
///
/// ```
/// assert_eq!(iron_stats::sequential::analyses(100), [6, 10, 14, 20, 30, 45, 67, 100]);
/// ```
pub fn analyses(max_pairs: usize) -> Vec<usize> {
    let later = std::iter::successors(Some(20_usize), |pairs| pairs.checked_add(pairs / 2));
    let all = [FIRST_ANALYSIS, 10, FEWEST_TO_RULE_OUT].into_iter().chain(later);
    all.take_while(|&pairs| pairs < max_pairs).chain([max_pairs]).collect()
}

/// How the allowance for false alarms is spent.
///
/// Each test gets an equal part, by the Bonferroni correction. Half of that goes to its final
/// analysis, and the interim ones share the rest. A test that can be resumed leaves half of that
/// rest to its resumptions. The k-th of those gets 1 / (k (k + 1)) of it, and these parts add up to
/// one however many there are.
#[derive(Debug, Clone, Copy, Default)]
pub struct AlphaSpending {
    pub tests: usize,
    pub interim_analyses: usize,
    /// How often the test has been resumed, where it can be.
    pub resumptions: Option<usize>,
}

impl AlphaSpending {
    /// The spending of tests that cannot be resumed, where only the final level is of interest.
    pub fn among(tests: usize) -> Self {
        Self { tests, ..Self::default() }
    }

    pub fn final_level(self) -> f64 {
        let level = FAMILY_ALPHA / 2.0 / self.tests.max(1) as f64;
        match self.resumptions.map_or(0.0, |count| count as f64) {
            0.0 => level,
            k if self.interim_analyses == 0 => level / (2.0 * k * (k + 1.0)),
            k => level / (4.0 * k * (k + 1.0)),
        }
    }

    pub fn interim_level(self) -> f64 {
        let share = if self.resumptions == Some(0) { 0.5 } else { 1.0 };
        self.final_level() * share / self.interim_analyses.max(1) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_analyses_of_all_resumptions_stay_within_the_allowance() {
        let spent = |resumptions| {
            let spending = AlphaSpending { tests: 3, interim_analyses: 7, resumptions };
            3.0 * (spending.final_level() + 7.0 * spending.interim_level())
        };
        assert!((spent(None) - FAMILY_ALPHA).abs() < 1e-12);
        let resumed: f64 = (0..1000).map(|count| spent(Some(count))).sum();
        assert!((0.999 * FAMILY_ALPHA..FAMILY_ALPHA).contains(&resumed));
    }
}
