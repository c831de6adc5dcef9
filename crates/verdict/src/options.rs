use iron_envelope::{Better, Kind, Metric, Values};
use iron_meaning::direction;

use crate::patterns::Patterns;
use crate::rule::Rule;

/// The smallest relative change that matters, unless the options or the metric say otherwise.
pub const DEFAULT_TOLERANCE: f64 = 0.02;

/// What two snapshots of unchanged code are taken to differ by, until that has been measured.
pub(crate) const ASSUMED_FLOOR: f64 = 0.05;

/// How to compare.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The smallest relative change that matters. It overrides a metric's own.
    pub tolerance: Option<f64>,
    /// The noise floor of every stored row. It overrides a measured one.
    pub noise_floor: Option<f64>,
    /// Rows for which more is better, whatever the file says.
    pub higher_is_better: Patterns,
    /// Rows for which less is better, whatever the file says.
    pub lower_is_better: Patterns,
    /// Directions for the rows that have none otherwise.
    pub last_resort: Vec<(Patterns, Better)>,
    /// Only these rows are compared; all of them if it is empty.
    pub filter: Patterns,
    /// Intended changes: shown, but they do not gate. A check is accepted only by its exact name.
    pub accept: Patterns,
    /// The rows that matter most. They come first.
    pub hot: Patterns,
    /// Results that differ only in these params are compared.
    pub ignore_params: Vec<String>,
    /// Results that differ only in params which their reader knows as settings are compared.
    pub across_settings: bool,
    /// Rules for some rows.
    pub rules: Vec<Rule>,
}

impl Options {
    /// Which way is better: by these options, then the file, the metric's name, and its unit.
    pub fn direction(&self, metric: &Metric) -> Option<Better> {
        self.direction_in(&["", "", &metric.name], metric)
    }

    /// The threshold for a single value of this metric, as a fraction. A smaller change is no
    /// change.
    pub fn band(&self, metric: &Metric) -> f64 {
        let floor = self.noise_floor.or(metric.noise).filter(|_| metric.kind != Kind::Count);
        self.tolerance_of(metric.tolerance).max(floor.unwrap_or(0.0))
    }

    /// The threshold for a stored result, whose samples get an assumed noise floor until theirs is
    /// measured.
    pub fn stored_threshold(&self, metric: &Metric) -> f64 {
        let is_single = matches!(metric.values, Values::Runs(_)) && metric.samples().count() == 1;
        let has_floor = self.noise_floor.or(metric.noise).is_some() || metric.kind == Kind::Count;
        self.band(metric).max(if is_single || has_floor { 0.0 } else { ASSUMED_FLOOR })
    }

    pub(crate) fn tolerance_of(&self, own: Option<f64>) -> f64 {
        self.tolerance.or(own).unwrap_or(DEFAULT_TOLERANCE)
    }

    /// The tolerance of the most specific rule for a row, and of two such the smaller.
    pub fn tolerance_by_rule(&self, names: &[&str; 3]) -> Option<f64> {
        let all =
            self.rules.iter().filter_map(|rule| Some((rule.tolerance?, rule.closeness(names)?)));
        all.min_by(|a, b| b.1.cmp(&a.1).then(a.0.total_cmp(&b.0))).map(|(tolerance, _)| tolerance)
    }

    /// Which way is better in one row. `names` are the benchmark's label and name, and the metric's name.
    pub fn direction_in(&self, names: &[&str; 3], metric: &Metric) -> Option<Better> {
        let closest = |names: &[&str]| {
            (self.higher_is_better.closest(names), self.lower_is_better.closest(names))
        };
        // What is said of a metric holds for its percentiles, unless they are named themselves.
        let found = match (closest(names), &metric.percentile) {
            ((None, None), Some(percentile)) => closest(&[&percentile.of]),
            (found, _) => found,
        };
        match found {
            (None, None) => direction::of(metric, names[1]).or_else(|| {
                self.last_resort.iter().find(|(rows, _)| rows.matches(names)).map(|rule| rule.1)
            }),
            (higher, lower) if higher > lower => Some(Better::Higher),
            _ => Some(Better::Lower),
        }
    }
}
