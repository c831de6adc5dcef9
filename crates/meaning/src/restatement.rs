//! Metrics that repeat another measurement of their benchmark, as a rate repeats its time.
//!
//! - It knows Go's `MB/s`, and Google Benchmark's `bytes_per_second` and `items_per_second`, by
//!   name. The rate times the time must be the same constant on both sides.
//! - `cpu_time` restates `wall_time` or `real_time` where all their values are equal, as they are
//!   when the sides run together.
//! - Any other figure restates one of the 32 metrics before it if it is proportional or inversely
//!   proportional to that metric, apart from rounding. Each side needs three values that vary by
//!   ten times the rounding.
//!
//! A rate is judged by itself if its constant differs between the sides, as when one operation
//! handles more bytes. So is a count, and so is a figure that has another tolerance.

use iron_envelope::{Better, Kind, Metric, Values};

/// A metric on both sides, with the way that is better for it.
pub type Candidate<'a> = ([&'a Metric; 2], Better);

/// Rates that harnesses compute from a time, each with that time.
const KNOWN_RATES: [(&str, &str); 5] = [
    ("MB/s", "ns/op"),
    ("bytes_per_second", "cpu_time"),
    ("bytes_per_second", "real_time"),
    ("items_per_second", "cpu_time"),
    ("items_per_second", "real_time"),
];

/// Where two sides run together, iron gives these clocks the very values of `cpu_time`.
const WALL_CLOCKS: [&str; 2] = ["wall_time", "real_time"];

/// A known rate may stray this far from its time, since both may have been rounded and then scaled.
const KNOWN_RATE_SLACK: f64 = 0.002;

/// Go prints its rate with two decimals.
const RATE_STEP: f64 = 0.01;

/// Print rounding never excuses a larger misfit than this, which is half the usual tolerance.
const MOST_ROUNDING: f64 = 0.01;

/// Metrics that no name connects must have this many values a side, and vary this many times more
/// than their rounding. Otherwise they could be proportional by chance.
const FEWEST_VALUES: usize = 3;
const VARIATION_OVER_ROUNDING: f64 = 10.0;

/// How many metrics before it each metric is tried against, so that a wide result stays fast.
const NEIGHBOURS: usize = 32;

/// Whether this metric could restate another, or be restated.
pub fn is_eligible([old, new]: [&Metric; 2]) -> bool {
    let is_measured = |metric: &Metric| {
        metric.kind != Kind::Count && !metric.has_failed() && metric.samples().all(|v| v > 0.0)
    };
    let is_text = |metric: &Metric| matches!(metric.values, Values::Text(_));
    old.unit == new.unit && [old, new].into_iter().all(|m| !is_text(m) && is_measured(m))
}

/// For each metric, the position of the one that it restates, which itself restates none.
pub fn originals(metrics: &[Option<Candidate<'_>>]) -> Vec<Option<usize>> {
    let named = |name: &str| metrics.iter().position(|m| m.is_some_and(|m| m.0[1].name == name));
    let mut originals = vec![None; metrics.len()];
    let mut link = |copy: Option<usize>, original: Option<usize>, fits: &dyn Fn(&Link) -> bool| {
        if let (Some(copy), Some(original)) = (copy, original)
            && originals[copy].is_none()
            && root(&originals, original) != copy
            && Link::new(metrics[copy], metrics[original]).is_some_and(|link| fits(&link))
        {
            originals[copy] = Some(original);
        }
    };
    for clock in WALL_CLOCKS {
        link(named("cpu_time"), named(clock), &|link| link.is_equal());
    }
    for (rate, time) in KNOWN_RATES {
        link(named(rate), named(time), &|link| link.is_known_rate());
    }
    for copy in 1..metrics.len() {
        for original in copy.saturating_sub(NEIGHBOURS)..copy {
            link(Some(copy), Some(original), &|link| link.is_shown_by_data());
        }
    }
    (0..metrics.len()).map(|at| originals[at].map(|_| root(&originals, at))).collect()
}

fn root(originals: &[Option<usize>], start: usize) -> usize {
    std::iter::successors(Some(start), |&at| originals[at]).last().unwrap_or(start)
}

/// Two metrics of which one may be a copy of the other.
struct Link<'a> {
    copy: [&'a Metric; 2],
    original: [&'a Metric; 2],
    /// They are better in opposite ways, so a copy would be inversely proportional.
    is_inverse: bool,
}

impl<'a> Link<'a> {
    /// None where the two are held to different tolerances, or do not match value for value.
    fn new(copy: Option<Candidate<'a>>, original: Option<Candidate<'a>>) -> Option<Self> {
        let ((copy, its_way), (original, way)) = (copy?, original?);
        let is_alike = |(one, other): (&Metric, &Metric)| {
            one.tolerance == other.tolerance && count(one) == count(other)
        };
        let link = Self { copy, original, is_inverse: its_way != way };
        copy.into_iter().zip(original).all(is_alike).then_some(link)
    }

    /// The copy's and the original's values, over both sides.
    fn values(&self) -> impl Iterator<Item = (f64, f64)> {
        (0..2).flat_map(|side| self.copy[side].samples().zip(self.original[side].samples()))
    }

    /// Whether one constant turns the original into the copy, on both sides and within `slack`.
    fn fits(&self, slack: f64) -> bool {
        let (mut least, mut most) = (f64::INFINITY, 0.0_f64);
        self.values().all(|(copy, original)| {
            let constant = if self.is_inverse { copy * original } else { copy / original };
            (least, most) = (least.min(constant), most.max(constant));
            constant.is_normal() && most <= least * (1.0 + slack)
        })
    }

    fn is_equal(&self) -> bool {
        !self.is_inverse && self.values().all(|(copy, original)| copy == original)
    }

    fn is_known_rate(&self) -> bool {
        let slack = KNOWN_RATE_SLACK + RATE_STEP / least(self.copy);
        self.is_inverse
            && (self.fits(slack) || self.fits(slack + rounding(self.original).min(MOST_ROUNDING)))
    }

    fn is_shown_by_data(&self) -> bool {
        // An original with a resolution could clear a loss that its copy would show.
        let is_fit =
            |metric: &&Metric| count(metric) >= FEWEST_VALUES && metric.resolution.is_none();
        if !self.original.iter().all(is_fit) || !self.fits(MOST_ROUNDING) {
            return false;
        }
        let slack = rounding(self.copy) + rounding(self.original);
        let varies = |metric: &&Metric| {
            let most = metric.samples().fold(0.0, f64::max);
            most > least([metric; 2]) * (1.0 + VARIATION_OVER_ROUNDING * slack.min(MOST_ROUNDING))
        };
        self.fits(slack) && self.original.iter().all(varies)
    }
}

fn count(metric: &Metric) -> usize {
    if let Values::Runs(runs) = &metric.values { runs.iter().map(Vec::len).sum() } else { 1 }
}

fn least(sides: [&Metric; 2]) -> f64 {
    sides.into_iter().flat_map(Metric::samples).fold(f64::INFINITY, f64::min)
}

/// One step of the last printed decimal, as a fraction of the value. Some tools print a fixed
/// number of significant digits, so each side is read apart and the coarser one counts.
fn rounding(sides: [&Metric; 2]) -> f64 {
    const FINEST: f64 = 1e-9;
    let of_side = |metric: &Metric| {
        let least = least([metric; 2]);
        let is_whole = |steps: f64| (steps - steps.round()).abs() <= steps * 4.0 * f64::EPSILON;
        let scales = (0..18).map(|decimals| 10_f64.powi(decimals));
        let scale = scales
            .take_while(|scale| least * scale * FINEST < 1.0)
            .find(|scale| metric.samples().all(|value| is_whole(value * scale)));
        scale.map_or(FINEST, |scale| (least * scale).recip())
    };
    of_side(sides[0]).max(of_side(sides[1]))
}
