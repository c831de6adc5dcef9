//! Every value of a row, in the order measured and as a distribution, against one scale.

use std::fmt::Write;

use iron_envelope::unit;
use iron_verdict::{Basis, Row};

use crate::comparison::columns;
use crate::pareto::ruler::{Ruler, Tick, rounded};
use crate::text::{clip, plural};

pub(super) const SIDES: [&str; 2] = ["baseline", "candidate"];

/// The edges of the values in order, within a picture of 640 by 220.
pub(super) const LEFT: f64 = 76.0;
pub(super) const RIGHT: f64 = 456.0;
pub(super) const TOP: f64 = 30.0;
pub(super) const BOTTOM: f64 = 190.0;

/// The two histograms stand back to back on this line.
pub(super) const SPINE: f64 = 554.0;
const LONGEST_BAR: f64 = 78.0;
const BINS: usize = 20;

/// Marks are drawn small where a side has more values than this.
const CROWD: usize = 60;

pub(super) struct Plot {
    pub measure: String,
    pub ticks: Vec<Tick>,
    /// Says what the horizontal order is.
    pub captions: Vec<Tick>,
    pub series: Vec<Series>,
    pub is_crowded: bool,
}

pub(super) struct Series {
    pub side: &'static str,
    pub points: String,
    /// The path of a level line.
    pub mean: String,
    /// The path of its histogram.
    pub bars: String,
}

impl Plot {
    /// Nothing, where there is no spread to see.
    pub(super) fn of(row: &Row) -> Option<Self> {
        let most = row.values.iter().map(Vec::len).max().filter(|&most| most > 1)?;
        let shown_unit = columns::scale(row).unit();
        let factor = row.unit.as_ref().and_then(|own| unit::factor(own, shown_unit)).unwrap_or(1.0);
        let ruler = Ruler::fitting(row.values.iter().flatten().map(|v| v * factor), BOTTOM, TOP);
        let height = |value: &f64| ruler.place(value * factor);
        let heights = row.values.each_ref().map(|values| Vec::from_iter(values.iter().map(height)));
        let shares = heights.each_ref().map(|heights| histogram(heights));
        let fullest = shares.iter().flatten().copied().fold(0.0, f64::max);

        // Live pairs ran together, so they share their places. Two snapshots did not.
        let is_paired = row.basis == Some(Basis::Paired);
        let middle = LEFT.midpoint(RIGHT);
        let extents = if is_paired {
            [(LEFT, RIGHT); 2]
        } else {
            [(LEFT, middle - 6.0), (middle + 6.0, RIGHT)]
        };
        let sides = (0..2).filter(|&side| !heights[side].is_empty());
        let series = |side: usize| {
            let (start, end) = extents[side];
            let mean = [row.baseline, row.candidate][side].as_ref().map(height);
            Series {
                side: SIDES[side],
                points: points(&heights[side], start, end),
                mean: mean.map(|at| format!("M{start} {at}H{end}")).unwrap_or_default(),
                bars: bars(&shares[side], [-LONGEST_BAR, LONGEST_BAR][side] / fullest),
            }
        };
        let caption = |side: usize| {
            let (start, end) = extents[side];
            let label = if is_paired {
                format!("{} in order →", plural(most, "pair"))
            } else {
                format!("{} →", SIDES[side])
            };
            Tick { at: start.midpoint(end), label }
        };
        let scale = if ruler.is_logarithmic() { " (log scale)" } else { "" };
        Some(Self {
            measure: format!("{}{scale}", clip(shown_unit, 24)),
            ticks: ruler.ticks(),
            captions: sides.clone().take(if is_paired { 1 } else { 2 }).map(caption).collect(),
            series: sides.map(series).collect(),
            is_crowded: most > CROWD,
        })
    }
}

/// What a side's values are.
pub(super) fn describe(row: &Row, side: usize) -> String {
    match (row.values[side].len(), row.run_counts[side]) {
        (1, runs @ 2..) => format!("the centre of {}", plural(runs, "run")),
        (1, _) => "one value".to_owned(),
        (samples, 1) => format!("{} of one process", plural(samples, "sample")),
        (runs, _) => plural(runs, "run"),
    }
}

fn points(heights: &[f64], start: f64, end: f64) -> String {
    let pitch = (end - start) / heights.len() as f64;
    let mut points = String::new();
    for (at, height) in heights.iter().enumerate() {
        _ = write!(points, "{},{height} ", rounded(start + pitch * (at as f64 + 0.5)));
    }
    points
}

/// The share of the values in each bin, from the top down.
fn histogram(heights: &[f64]) -> [f64; BINS] {
    let mut shares = [0.0; BINS];
    for height in heights {
        let bin = ((height - TOP) / (BOTTOM - TOP) * BINS as f64) as usize;
        shares[bin.min(BINS - 1)] += 1.0 / heights.len() as f64;
    }
    shares
}

fn bars(shares: &[f64; BINS], full_length: f64) -> String {
    let thickness = (BOTTOM - TOP) / BINS as f64;
    let mut path = String::new();
    for (bin, share) in shares.iter().enumerate().filter(|&(_, &share)| share > 0.0) {
        // One outlier among thousands must still show.
        let length = rounded(share * full_length.abs()).max(2.0).copysign(full_length);
        let top = TOP + thickness * bin as f64;
        _ = write!(path, "M{SPINE} {top}h{length}v{thickness}H{SPINE}z");
    }
    path
}
