//! The centre and the spread of a sample.

/// The median absolute deviation of a normal distribution, in standard deviations.
const NORMAL_MAD: f64 = 0.6745;

/// The arithmetic mean, which is zero for no values. Equal values give exactly their own value.
pub fn mean(values: &[f64]) -> f64 {
    let (first, count) = (values.first().copied().unwrap_or(0.0), values.len().max(1) as f64);
    let offset = values.iter().map(|value| value - first).sum::<f64>() / count;
    // The offsets of huge values can overflow where their mean does not.
    if offset.is_finite() { first + offset } else { values.iter().map(|value| value / count).sum() }
}

/// The mean of rates that each stand for the same amount of work. They must all be above zero.
pub fn harmonic_mean(rates: impl IntoIterator<Item = f64>) -> Option<f64> {
    let add = |(count, sum), rate: f64| (rate > 0.0).then(|| (count + 1.0, sum + rate.recip()));
    let (count, sum) = rates.into_iter().try_fold((0.0, 0.0), add)?;
    (count > 0.0).then(|| count / sum)
}

/// The sample variance, which is zero for fewer than two values.
pub fn variance(values: &[f64]) -> f64 {
    Moments::of(values).variance
}

/// The middle value, or the mean of the middle two.
pub fn median(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| median_of(values.iter().copied()))
}

/// The median of at least one value.
pub fn median_of(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    let count = values.len();
    let (lower, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    match lower.iter().copied().reduce(f64::max) {
        Some(below) if count % 2 == 0 => below.midpoint(middle),
        _ => middle,
    }
}

/// The standard deviation of normal noise, from the median size of at least one residual. A few
/// outliers do not move it.
pub fn robust_deviation(residuals: impl IntoIterator<Item = f64>) -> f64 {
    median_of(residuals.into_iter().map(f64::abs)) / NORMAL_MAD
}

/// All that a t-test needs to know of a sample.
#[derive(Debug, Clone, Copy)]
pub struct Moments {
    pub mean: f64,
    pub variance: f64,
    pub count: usize,
}

impl Moments {
    pub fn of(values: &[f64]) -> Self {
        let (mean, count) = (mean(values), values.len());
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Self { mean, variance: squares / (count.max(2) - 1) as f64, count }
    }

    /// The mean without the `cut` least and greatest values. The variance is the winsorized one,
    /// scaled so that a t-test on these moments is Yuen's test.
    pub fn trimmed(values: &[f64], cut: usize) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let middle = &sorted[cut..sorted.len() - cut];
        let count = middle.len();
        let winsorized =
            Vec::from_iter(sorted.iter().map(|value| value.max(middle[0]).min(middle[count - 1])));
        let squares = variance(&winsorized) * (sorted.len() - 1) as f64;
        Self { mean: mean(middle), variance: squares / (count.max(2) - 1) as f64, count }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn centres_match_their_definitions() {
        assert_eq!(mean(&[0.1; 7]), 0.1);
        assert_eq!(mean(&[-f64::MAX, f64::MAX]), 0.0);
        assert_eq!((median(&[9.0, 1.0, 2.0, 4.0]), median(&[])), (Some(3.0), None));
        assert_eq!((harmonic_mean([2.0, 6.0]), harmonic_mean([2.0, 0.0])), (Some(3.0), None));
        assert_eq!(variance(&[1.0, 2.0, 6.0]), 7.0);
        assert_eq!(robust_deviation([0.0, -1.349, 100.0]), 2.0);
    }
}
