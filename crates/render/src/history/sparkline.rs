//! A series in one line of text.

use iron_envelope::median;
use iron_history::Series;

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const WIDTH: usize = 24;

/// The bars span at least this share of the level, so that faint noise does not look like a change.
const LEAST_SPAN: f64 = 0.1;

/// Each bar is the median of the points that fall to it.
pub(super) fn of(series: &Series) -> String {
    let values: Vec<f64> = series.points.iter().map(|point| point.value).collect();
    let width = values.len().min(WIDTH);
    let bucket = |at: usize| &values[at * values.len() / width..(at + 1) * values.len() / width];
    let heights: Vec<f64> = (0..width).filter_map(|at| median(bucket(at))).collect();
    let least = heights.iter().copied().fold(f64::INFINITY, f64::min);
    let most = heights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let span = (most - least).max(least.abs() * LEAST_SPAN);
    let top = BARS.len() - 1;
    // A series of zeros gives NaN here, which the cast turns into the lowest bar.
    let bar =
        |height: &f64| BARS[(((height - least) / span * top as f64).round() as usize).min(top)];
    heights.iter().map(bar).collect()
}
