//! Checks that a case which touched no difference gives like figures on both sides.
//!
//! This is a second line of defence, for a change that arrives in a way that watching misses.

use std::collections::HashMap;

use iron_envelope::{Benchmark, Kind, Metric, unit};
use iron_schedule::{BySide, Side};

/// Figures are far apart from this ratio on. Noise and the luck of a layout seldom come near it.
const FAR_APART: f64 = 1.5;

/// The figures of all the watched runs of one case.
#[derive(Debug, Default)]
pub(super) struct Figures {
    pub runs: usize,
    /// By the label of a result and the name of its metric.
    ranges: HashMap<(String, String), Ranges>,
}

#[derive(Debug)]
struct Ranges {
    /// The least and the greatest value of each side.
    sides: BySide<(f64, f64)>,
    /// A smaller difference means nothing.
    resolution: f64,
    /// It may be a size or a count, of which any steady difference is real.
    may_be_exact: bool,
}

impl Figures {
    /// A harness does as many iterations as fit in its time, so only its timings can be compared.
    pub(super) fn add(&mut self, results: &BySide<Vec<Benchmark>>, is_harness: bool) {
        self.runs += 1;
        for side in Side::BOTH {
            for result in &results[side] {
                for metric in result.metrics.iter().filter(|metric| !metric.info) {
                    let seconds = seconds_per_unit(metric);
                    let is_wanted = seconds.is_some() || !is_harness;
                    let Some(value) = metric.centre().filter(|_| is_wanted) else { continue };
                    let (key, scale) =
                        ((result.label(), metric.name.clone()), seconds.unwrap_or(1.0));
                    let ranges = self.ranges.entry(key).or_insert_with(|| Ranges {
                        sides: BySide::from_fn(|_| (f64::INFINITY, f64::NEG_INFINITY)),
                        resolution: metric.resolution.unwrap_or(0.0) * scale,
                        may_be_exact: !is_harness
                            && (metric.resolution.is_none() || metric.kind == Kind::Count),
                    });
                    let (least, greatest) = &mut ranges.sides[side];
                    (*least, *greatest) = (least.min(value * scale), greatest.max(value * scale));
                }
            }
        }
    }

    /// Whether some figure of every run of one side is far from that of every run of the other.
    pub(super) fn are_apart(&self) -> bool {
        self.ranges.values().any(|Ranges { sides, resolution, may_be_exact }| {
            let is_steady =
                *may_be_exact && sides.iter().all(|(least, greatest)| least == greatest);
            Side::BOTH.into_iter().any(|side| {
                let (low, high) = (sides[side].1, sides[side.other()].0);
                high - low > *resolution
                    && (is_steady || high - low > low.abs() * (FAR_APART - 1.0))
            })
        })
    }
}

/// Whether the two sides have the same rows, with the same answers to their checks.
pub(super) fn have_same_rows(results: &BySide<Vec<Benchmark>>) -> bool {
    let [old, new] = Side::BOTH.map(|side| {
        let outlines = results[side].iter().map(|result| {
            let metrics =
                Vec::from_iter(result.metrics.iter().filter(|m| !m.info).map(|m| &m.name));
            (result.label(), &result.checks, metrics)
        });
        let mut outlines = Vec::from_iter(outlines);
        outlines.sort();
        outlines
    });
    old == new
}

fn seconds_per_unit(metric: &Metric) -> Option<f64> {
    unit::factor(metric.unit.as_deref()?.trim_end_matches("/op"), "s")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_apart(runs: &[[f64; 2]], is_harness: bool) -> bool {
        let mut figures = Figures::default();
        for run in runs {
            let result = |side: Side| {
                let mut metric = Metric::from_value("figure", run[side as usize]);
                metric.unit = is_harness.then(|| "ns".into());
                vec![Benchmark::new("case").with_metric(metric)]
            };
            figures.add(&BySide::from_fn(result), is_harness);
        }
        figures.are_apart()
    }

    #[test]
    fn timings_are_apart_until_some_runs_come_close() {
        assert!(!are_apart(&[[100.0, 130.0]], true));
        assert!(are_apart(&[[100.0, 200.0], [105.0, 190.0]], true));
        assert!(are_apart(&[[200.0, 100.0]], true));
        assert!(!are_apart(&[[100.0, 200.0], [105.0, 110.0]], true));
    }

    #[test]
    fn a_figure_of_a_command_that_never_varies_must_be_equal() {
        assert!(are_apart(&[[100.0, 101.0], [100.0, 101.0]], false));
        assert!(!are_apart(&[[100.0, 101.0], [100.0, 102.0]], false));
        assert!(!are_apart(&[[0.0, 0.0]], false));
    }
}
