//! Whether live pairs rule out that the two sides are the same.
//!
//! Pairs are judged as pairs however few they are. With fewer than six, the posterior is a
//! moderated t, which is the plain mean with a fixed prior of one more pair that lies 2% away from
//! it.
//!
//! The exact test cannot reach its level with so few pairs. So pairs that all agree also count as a
//! change in two cases, both of which assume more about the noise than the exact test does.
//!
//! - The change is steady. The pairs include both orders, and they pass a t-test that is ten times
//!   stricter. Where runs have two modes, one pair in four can seem a steady loss by chance, so
//!   (1/4)^pairs must also be under the row's level.
//! - The change is large. It passes the moderated t-test, and it would still be significant if each
//!   pair's log ratio had a standard deviation of 0.22. With three pairs, a single row must take
//!   about 1.4 times as long. That rises to 1.6 times in a suite of 20 rows, and to 1.8 times in a
//!   suite of 1,000.

use iron_stats::{Estimate, FEWEST_TO_TRIM, PairedEstimate, median, sign_flip};

/// The t-test assumes normal noise, which timings seldom have, so its level is divided by this.
const T_TEST_MARGIN: f64 = 10.0;

/// The deviation of one pair's log ratio where runs fall evenly into two modes, a good third apart.
const TWO_MODE_DEVIATION: f64 = 0.22;

/// A test of the typical pair at the level `alpha`.
pub(super) struct Significance<'a> {
    pub differences: &'a [f64],
    pub typical: &'a PairedEstimate,
    /// If the first run of a pair were always slower, pairs of one order would all agree.
    pub has_both_orders: bool,
    pub alpha: f64,
}

impl Significance<'_> {
    /// Whether "no difference" is ruled out, in favour of the estimate's sign.
    pub(super) fn holds(&self) -> bool {
        let PairedEstimate { estimate, clusters: layouts, whole, .. } = self.typical;
        let signed = || self.differences.iter().map(|d| d * estimate.centre.signum());
        let pairs_differ = signed().all(|difference| difference > 0.0) && self.is_beyond_luck()
            || sign_flip::by_rank(signed()) < self.alpha;
        // Repeating a few lucky links proves only that those links differ, so the layouts must agree.
        let by_layout = Vec::from_iter(layouts.iter().filter_map(|pairs| median(pairs)));
        pairs_differ
            && (layouts.is_empty()
                || estimate.is_significant(self.alpha)
                || Estimate::moderated_mean(&by_layout, *whole).is_significant(self.alpha))
    }

    /// The least effect that so few pairs could show, however well they agreed.
    pub(super) fn least_effect(&self) -> f64 {
        if self.could_be_two_modes() { self.beyond_two_modes() } else { 0.0 }
    }

    /// Whether pairs that all agree show a change, even though they are too few for the exact test.
    fn is_beyond_luck(&self) -> bool {
        let mean = Estimate::mean(self.differences);
        let is_steady = self.has_both_orders && mean.is_significant(self.alpha / T_TEST_MARGIN);
        let is_large = mean.centre.abs() > self.beyond_two_modes()
            && (self.has_both_orders || self.differences.len() < FEWEST_TO_TRIM)
            && Estimate::moderated_mean(self.differences, self.typical.whole)
                .is_significant(self.alpha);
        is_large || is_steady && !self.could_be_two_modes()
    }

    /// Where runs have two modes, up to one pair in four has a fast baseline and a slow candidate.
    /// A series of such pairs looks exactly like a steady loss.
    fn could_be_two_modes(&self) -> bool {
        0.25_f64.powf(self.differences.len() as f64) >= self.alpha
    }

    /// The mean difference that is significant even if the runs have two modes that the pairs hide.
    fn beyond_two_modes(&self) -> f64 {
        // Four or five pairs still agree by chance too often to be held to less than three are.
        let pairs = self.differences.len();
        let pairs = if pairs < FEWEST_TO_TRIM { pairs.min(3) } else { pairs };
        let error = TWO_MODE_DEVIATION * self.typical.whole / (pairs as f64).sqrt();
        Estimate { centre: 0.0, error, degrees_of_freedom: usize::MAX }.margin_of_error(self.alpha)
    }
}
