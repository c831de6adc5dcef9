//! Tools that give a median as their figure, with the mean beside it.

use iron_envelope::{Benchmark, unit};

/// The mean that a result only records beside the median `name`, as divan and k6 do, in `unit`.
pub fn mean_beside(result: &Benchmark, name: &str, unit: Option<&str>) -> Option<f64> {
    let trend = name.strip_suffix(".med").or_else(|| name.strip_suffix(".p50"));
    let is_its_mean = |other: &str| match trend {
        Some(trend) => other.strip_suffix(".avg") == Some(trend),
        None => other == "mean",
    };
    if trend.is_none() && name != "time" {
        return None;
    }
    let mean = result.metrics.iter().find(|other| other.info && is_its_mean(&other.name))?;
    Some(mean.centre()? * unit::factor(mean.unit.as_deref()?, unit?)?)
}
