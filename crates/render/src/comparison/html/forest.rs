//! Where each row's estimate, interval and threshold lie on one shared axis.
//!
//! The axis is the log ratio, turned so that worse is on the right: a doubled time and a halved
//! rate are the same loss. Positions are in per cent of the plot's width.

use iron_verdict::{Direction, Row};

use crate::comparison::columns;
use crate::pareto::ruler::{Tick, rounded};

/// The ratios at which the axis may end, each with one about half way.
const EXTENTS: [(f64, f64); 8] = [
    (1.04, 1.02),
    (1.1, 1.05),
    (1.2, 1.1),
    (1.5, 1.2),
    (2.0, 1.4),
    (4.0, 2.0),
    (10.0, 3.0),
    (100.0, 10.0),
];

/// On an axis of many more thresholds than this, the narrowest would be too thin to see, so larger
/// changes are clipped instead.
const MOST_THRESHOLDS: f64 = 14.0;

/// A threshold this thin, such as a count's, is no reason to clip.
const HAIRLINE: f64 = 0.015;

/// How far the ends are from the middle. The rest is room for the marks of clipped values.
const HALF_WIDTH: f64 = 45.0;

pub(super) struct Axis {
    extent: f64,
    half_way: f64,
}

/// One row of the plot.
pub(super) struct Estimate {
    pub threshold: Option<[f64; 2]>,
    pub interval: Option<[f64; 2]>,
    /// Nothing, where it is off the scale.
    pub centre: Option<f64>,
    /// Whether anything but the threshold goes past the left end, and past the right.
    pub is_clipped: [bool; 2],
}

impl Axis {
    pub(super) fn fitting(rows: &[&Row]) -> Self {
        let size = |[left, right]: [f64; 2]| left.abs().max(right.abs());
        let narrowest = rows.iter().filter_map(|row| threshold(row)).map(size).reduce(f64::min);
        let narrowest = narrowest.unwrap_or(0.0).max(HAIRLINE);
        let spans = |row: &&Row| [centre(row).map(|at| [at; 2]), interval(row)];
        let sizes = rows.iter().flat_map(spans).flatten().map(size);
        let wanted = sizes.fold(narrowest, f64::max).min(narrowest * MOST_THRESHOLDS);
        let fitting = EXTENTS.into_iter().find(|(extent, _)| extent.ln() >= wanted);
        let (extent, half_way) = fitting.unwrap_or(EXTENTS[EXTENTS.len() - 1]);
        Self { extent, half_way }
    }

    pub(super) fn ticks(&self) -> [Tick; 5] {
        let Self { extent, half_way } = *self;
        [(extent, -1.0), (half_way, -1.0), (1.0, 1.0), (half_way, 1.0), (extent, 1.0)].map(
            |(ratio, side)| Tick { at: self.place(side * ratio.ln()), label: format!("{ratio}×") },
        )
    }

    pub(super) fn estimate(&self, row: &Row) -> Option<Estimate> {
        let (centre, interval, end) = (centre(row)?, interval(row), self.extent.ln());
        let [left, right] = interval.unwrap_or([centre; 2]);
        let place = |edges: [f64; 2]| edges.map(|edge| self.place(edge));
        Some(Estimate {
            threshold: threshold(row).map(place),
            interval: interval.filter(|_| left < end && right > -end).map(place),
            centre: (centre.abs() <= end).then(|| self.place(centre)),
            is_clipped: [left.min(centre) < -end, right.max(centre) > end],
        })
    }

    fn place(&self, loss: f64) -> f64 {
        rounded(50.0 + HALF_WIDTH * (loss / self.extent.ln()).clamp(-1.0, 1.0))
    }
}

fn loss(row: &Row, relative: f64) -> f64 {
    let change = relative.max(-1.0).ln_1p();
    if row.direction == Direction::Higher { -change } else { change }
}

fn span(row: &Row, edges: [f64; 2]) -> [f64; 2] {
    let [one, other] = edges.map(|edge| loss(row, edge));
    [one.min(other), one.max(other)]
}

fn centre(row: &Row) -> Option<f64> {
    let from_zero = |delta: f64| if delta == 0.0 { 0.0 } else { f64::INFINITY.copysign(delta) };
    Some(loss(row, row.delta_rel.or(row.delta_abs.map(from_zero))?))
}

fn interval(row: &Row) -> Option<[f64; 2]> {
    Some(span(row, row.interval?))
}

fn threshold(row: &Row) -> Option<[f64; 2]> {
    Some(span(row, columns::threshold(row)?))
}
