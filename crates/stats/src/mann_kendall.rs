//! The Mann-Kendall test for a steady trend.

/// The test's normal score, which is above zero where the values rise. Its cost is quadratic.
pub fn score(values: &[f64]) -> f64 {
    let concordance = |(at, &earlier): (usize, &f64)| -> i64 {
        let sign = |&later: &f64| i64::from(later > earlier) - i64::from(later < earlier);
        values[at + 1..].iter().map(sign).sum()
    };
    let rises: i64 = values.iter().enumerate().map(concordance).sum();
    let count = values.len() as f64;
    rises as f64 / (count * (count - 1.0) * (2.0 * count + 5.0) / 18.0).sqrt()
}
