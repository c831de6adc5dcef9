//! A stretch of a series that one level or one slope describes.

use std::ops::Range;

/// A stretch of values that one straight line describes.
#[derive(Debug, Clone)]
pub(super) struct Piece {
    pub range: Range<usize>,
    /// The line's height at the first value.
    pub first: f64,
    /// The line's height at the last value.
    pub last: f64,
    /// The standard deviation of one value around the line.
    pub noise: f64,
}

impl Piece {
    pub(super) fn is_sloping(&self) -> bool {
        self.first != self.last
    }

    pub(super) fn rise_per_value(&self) -> f64 {
        (self.last - self.first) / (self.range.len() - 1).max(1) as f64
    }
}
