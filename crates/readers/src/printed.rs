//! Quantities as harnesses print them for people: `4.646 µs`, `1.5 KiB`.

use iron_envelope::{Better, Metric, unit};

/// A quantity in the unit `target`, since tools choose a scale for each figure.
pub(crate) fn quantity(text: &str, target: &str) -> Option<f64> {
    let (value, unit) = text.trim().split_once(char::is_whitespace)?;
    Some(scaled(value.parse().ok()?, unit::factor(unit.trim(), target)?))
}

/// Rounds the product to twelve digits, so that 4.646 µs is 4646 ns and not 4645.999999999999.
pub(crate) fn scaled(value: f64, factor: f64) -> f64 {
    format!("{:.11e}", value * factor).parse().unwrap_or(f64::NAN)
}

/// Something of which less is better.
pub(crate) fn cost(metric: Metric, unit: &str) -> Metric {
    metric.with_unit(unit).with_better(Better::Lower)
}
