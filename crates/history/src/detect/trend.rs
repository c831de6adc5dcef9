//! Tells slow drift from steps. A search for steps sees a slope as a staircase, so each run of
//! levels is also tried as one line and as a ramp, and the description with the least penalised
//! cost is kept.

use std::ops::Range;

use iron_stats::{median_of, robust_deviation};

use super::piece::Piece;
use super::ranks;

/// Fewer values than this cannot show a trend.
const SHORTEST_SLOPE: usize = 6;

/// Stands in for the noise of values that have none, so that costs stay finite.
const LEAST_NOISE: f64 = 1e-6;

/// What a slope must gain in log likelihood beyond the price of its parameters. A step names a
/// commit, which is the more useful answer where the values allow both.
const SLOPE_SURCHARGE: f64 = 2.0;

/// A ramp is costly to fit, so it is tried over this many levels at most, and over a whole run.
const MOST_LEVELS_IN_A_RAMP: usize = 6;

/// One way to describe the levels from `first` up to some last one.
struct Description {
    /// The penalised cost of this and of all before it.
    cost: f64,
    first: usize,
    pieces: Vec<Piece>,
}

/// The best description of values whose levels start at `cuts`, by dynamic programming.
pub(super) fn pieces(values: &[f64], cuts: &[usize]) -> Vec<Piece> {
    let bounds: Vec<usize> = [&[0], cuts, &[values.len()]].concat();
    let levels: Vec<Piece> = bounds.windows(2).map(|b| level(values, b[0]..b[1])).collect();
    // The price of one parameter, by the Bayesian information criterion.
    let price = (values.len() as f64).ln() / 2.0;
    // The mean absolute deviation is the scale of the Laplace likelihood that the costs stand for.
    let scale = (deviations(values, &levels) / values.len() as f64).max(LEAST_NOISE);

    let mut best: Vec<Description> = Vec::with_capacity(levels.len());
    for (last, flat) in levels.iter().enumerate() {
        // Every description has a start and a height, and then `extra` more parameters.
        let describe = |first: usize, pieces: Vec<Piece>, extra: f64| {
            let surcharge = if extra > 0.0 { SLOPE_SURCHARGE } else { 0.0 };
            let own = deviations(values, &pieces) / scale + (2.0 + extra) * price + surcharge;
            let cost = best[..first].last().map_or(0.0, |before| before.cost) + own;
            Description { cost, first, pieces }
        };
        let mut choice = describe(last, vec![flat.clone()], 0.0);
        let start = monotone_start(&levels[..=last]);
        for first in start..=last {
            let range = bounds[first]..bounds[last + 1];
            if let Some(line) = line(values, range.clone()) {
                let sloping = describe(first, vec![line], 1.0);
                // The steps of a staircase have been tested already. A slope in one level has not.
                if sloping.cost < choice.cost
                    && (first < last || is_trend(values, &sloping.pieces[0]))
                {
                    choice = sloping;
                }
            }
            if first < last
                && (first == start || last - first < MOST_LEVELS_IN_A_RAMP)
                && let Some(ramp) = ramp(values, range, bounds[first + 1]..bounds[last])
            {
                let sloping = describe(first, ramp.into(), 3.0);
                if sloping.cost < choice.cost {
                    choice = sloping;
                }
            }
        }
        best.push(choice);
    }
    let chosen = std::iter::successors(best.last(), |later| best[..later.first].last());
    Vec::from_iter(chosen).into_iter().rev().flat_map(|chosen| chosen.pieces.clone()).collect()
}

/// The first of the levels from which all steps to the last go the same way.
fn monotone_start(levels: &[Piece]) -> usize {
    let mut rises = levels.windows(2).rev().map(|pair| pair[1].first > pair[0].first).peekable();
    let last = rises.peek().copied();
    levels.len() - 1 - rises.take_while(|&rise| Some(rise) == last).count()
}

fn level(values: &[f64], range: Range<usize>) -> Piece {
    let height = median_of(values[range.clone()].iter().copied());
    with_noise(values, Piece { range, first: height, last: height, noise: 0.0 })
}

/// Theil's line, in the abbreviated form that pairs each value with the one half a length later.
fn line(values: &[f64], range: Range<usize>) -> Option<Piece> {
    let own = Some(&values[range.clone()]).filter(|own| own.len() >= SHORTEST_SLOPE)?;
    let half = own.len() / 2;
    let slope = median_of(own.iter().zip(&own[half..]).map(|(a, b)| b - a)) / half as f64;
    let first = median_of(own.iter().enumerate().map(|(at, value)| value - slope * at as f64));
    let last = first + slope * (own.len() - 1) as f64;
    Some(with_noise(values, Piece { range, first, last, noise: 0.0 }))
}

/// A level, a slope and another level, joined end to end. The ends of the slope are found by
/// pattern search from `guess`, since a staircase's first and last steps lie inside the slope.
fn ramp(values: &[f64], range: Range<usize>, guess: Range<usize>) -> Option<[Piece; 3]> {
    let fit = |start: usize, end: usize| {
        if start <= range.start || end >= range.end || end <= start + 1 {
            return None;
        }
        let flat = |range: Range<usize>| {
            let height = median_of(values[range.clone()].iter().copied());
            Piece { range, first: height, last: height, noise: 0.0 }
        };
        let (before, after) = (flat(range.start..start), flat(end..range.end));
        let rise = (after.first - before.last) / (end - start + 1) as f64;
        let (first, last) = (before.last + rise, after.first - rise);
        let pieces = [before, Piece { range: start..end, first, last, noise: 0.0 }, after];
        Some((deviations(values, &pieces), pieces))
    };
    let mut best = fit(guess.start - 1, guess.end + 1)?;
    let mut stride = range.len() / 4;
    while stride > 0 {
        let Range { start, end } = best.1[1].range;
        let (earlier, shorter) = (start.saturating_sub(stride), end.saturating_sub(stride));
        let trials = [
            (earlier, end + stride),
            (earlier, end),
            (start + stride, end),
            (start, shorter),
            (start, end + stride),
        ];
        let fits = trials.into_iter().filter_map(|(start, end)| fit(start, end));
        match fits.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some(better) if better.0 < best.0 => best = better,
            _ => stride /= 2,
        }
    }
    let (_, pieces) = best;
    (pieces[1].range.len() >= SHORTEST_SLOPE).then(|| pieces.map(|piece| with_noise(values, piece)))
}

fn with_noise(values: &[f64], piece: Piece) -> Piece {
    Piece { noise: robust_deviation(residuals(values, &piece)), ..piece }
}

fn residuals(values: &[f64], piece: &Piece) -> impl Iterator<Item = f64> {
    let (first, slope) = (piece.first, piece.rise_per_value());
    let own = values[piece.range.clone()].iter().enumerate();
    own.map(move |(at, value)| value - first - slope * at as f64)
}

fn deviations(values: &[f64], pieces: &[Piece]) -> f64 {
    pieces.iter().flat_map(|piece| residuals(values, piece)).map(f64::abs).sum()
}

fn is_trend(values: &[f64], line: &Piece) -> bool {
    // Rounding errors and the slight curve of an exact series are not slow spells.
    let is_exact = line.noise < line.rise_per_value().abs();
    let residuals = ranks::centred(&Vec::from_iter(residuals(values, line)));
    let inflation = if is_exact { 1.0 } else { ranks::inflation(&residuals) };
    // A slope rests on as many values as a step in its middle would.
    let critical_score = ranks::critical_score(values.len(), line.range.len() as f64 / 4.0);
    iron_stats::mann_kendall::score(&values[line.range.clone()]).abs() / inflation >= critical_score
}
