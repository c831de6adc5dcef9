//! Estimates whose error follows Student's t.

use crate::descriptive::{Moments, mean};
use crate::student;

/// The chance of lying beyond either end of [`Estimate::interval`].
pub const TAIL: f64 = 0.05;

/// The moderated t adds one imagined value that is this share of the whole away from the mean.
const PRIOR_DEVIATION: f64 = 0.02;

/// An effect with its standard error. Under a flat prior it is also the effect's posterior.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub centre: f64,
    pub error: f64,
    pub degrees_of_freedom: usize,
}

impl Estimate {
    /// The mean, as in the one-sample t-test.
    pub fn mean(values: &[f64]) -> Self {
        Self::of(Moments::of(values))
    }

    fn of(Moments { mean, variance, count }: Moments) -> Self {
        let error = (variance / count as f64).sqrt();
        Self { centre: mean, error, degrees_of_freedom: count.saturating_sub(1) }
    }

    /// A moderated t with a fixed prior of one degree of freedom. A few values can agree closely by
    /// luck, and the prior keeps that from looking like certainty. `whole` is an effect of 100%.
    pub fn moderated_mean(values: &[f64], whole: f64) -> Self {
        let Moments { mean, variance, count } = Moments::of(values);
        let squares = variance * (count - 1) as f64 + (PRIOR_DEVIATION * whole).powi(2);
        Self { centre: mean, error: squares.sqrt() / count as f64, degrees_of_freedom: count }
    }

    /// The mean without the `cut` least and greatest values, with Yuen's standard error.
    pub fn trimmed_mean(values: &[f64], cut: usize) -> Self {
        Self::of(Moments::trimmed(values, cut))
    }

    /// The logarithm of the second mean over the first, for paired values above zero. The error is
    /// by the delta method.
    pub fn log_ratio_of_means([first, second]: [&[f64]; 2]) -> Self {
        let means = [first, second].map(mean);
        let linearised = first.iter().zip(second).map(|(a, b)| b / means[1] - a / means[0]);
        Self { centre: means[1].ln() - means[0].ln(), ..Self::mean(&Vec::from_iter(linearised)) }
    }

    /// The second mean less the first, for independent samples. The error is the larger of the
    /// pooled one and Welch's, since either can be too small where the sizes differ.
    pub fn difference_of_means([first, second]: [Moments; 2]) -> Self {
        let [a, b] = [first.count as f64, second.count as f64];
        let degrees_of_freedom = (first.count + second.count).saturating_sub(2).max(1);
        let squares = (a - 1.0) * first.variance + (b - 1.0) * second.variance;
        let pooled = squares / degrees_of_freedom as f64 * (1.0 / a + 1.0 / b);
        let welch = first.variance / a + second.variance / b;
        Self {
            centre: second.mean - first.mean,
            error: pooled.max(welch).sqrt(),
            degrees_of_freedom,
        }
    }

    /// The estimate with a further, independent error, by Satterthwaite's rule.
    #[must_use]
    pub fn with_error(self, error: f64, degrees_of_freedom: usize) -> Self {
        let total = self.error.powi(2) + error.powi(2);
        let share = if total > 0.0 { self.error.powi(2) / total } else { 1.0 };
        let inverse = share.powi(2) / self.degrees_of_freedom as f64
            + (1.0 - share).powi(2) / degrees_of_freedom as f64;
        Self { error: total.sqrt(), degrees_of_freedom: inverse.recip().round() as usize, ..self }
    }

    /// The distance from the centre beyond which `tail` of the distribution lies.
    pub fn margin_of_error(self, tail: f64) -> f64 {
        self.error * student::critical_value(self.degrees_of_freedom, tail)
    }

    /// The bounds beyond each of which `tail` of the distribution lies.
    pub fn bounds(self, tail: f64) -> [f64; 2] {
        let margin = self.margin_of_error(tail);
        [self.centre - margin, self.centre + margin]
    }

    /// The central 90%.
    pub fn interval(self) -> [f64; 2] {
        self.bounds(TAIL)
    }

    /// A one-sided t-test against zero, in the direction of the centre.
    pub fn is_significant(self, alpha: f64) -> bool {
        self.centre.abs() > self.margin_of_error(alpha)
    }

    /// The smallest centre whose interval would lie beyond `edge`, and that would be significant.
    pub fn detectable(self, edge: f64, alpha: f64) -> f64 {
        (edge + self.margin_of_error(TAIL)).max(self.margin_of_error(alpha))
    }

    /// The share of the distribution above `effect`.
    pub fn probability_above(self, effect: f64) -> f64 {
        if self.error == 0.0 {
            f64::from(self.centre > effect)
        } else {
            student::upper_tail((effect - self.centre) / self.error, self.degrees_of_freedom)
        }
    }

    /// The share of the distribution below `effect`.
    pub fn probability_below(self, effect: f64) -> f64 {
        Self { centre: -self.centre, ..self }.probability_above(-effect)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_of_means_matches_the_two_sample_t_test() {
        let sides = [&[1.0, 2.0, 3.0][..], &[4.0, 6.0, 8.0]].map(Moments::of);
        let difference = Estimate::difference_of_means(sides);
        assert_eq!((difference.centre, difference.degrees_of_freedom), (4.0, 4));
        assert!((difference.error.powi(2) - 5.0 / 3.0).abs() < 1e-12);
    }

    #[test]
    fn a_ratio_of_means_has_no_error_from_what_the_pairs_share() {
        let ratio = Estimate::log_ratio_of_means([&[1.0, 10.0, 100.0], &[2.0, 20.0, 200.0]]);
        assert!((ratio.centre - 2_f64.ln()).abs() < 1e-12 && ratio.error < 1e-12);
    }

    #[test]
    fn a_trimmed_mean_does_not_see_how_far_out_the_ends_are() {
        let with_end = |end: f64| Estimate::trimmed_mean(&[-end, 1.0, 2.0, 3.0, end], 1).interval();
        assert_eq!(with_end(5.0), with_end(5e9));
    }
}
