//! A binary search that first looks near its last result. Code mostly refers to what lies close together.

use std::cell::Cell;

/// How many entries on either side of the last result count as near.
const NEAR: usize = 16;

#[derive(Default)]
pub(crate) struct Finger(Cell<usize>);

impl Finger {
    /// Gives the same as the slice's own `partition_point`.
    pub(crate) fn partition_point<T>(&self, sorted: &[T], is_before: impl Fn(&T) -> bool) -> usize {
        let start = self.0.get().saturating_sub(NEAR);
        let index = match sorted.get(start..start + 2 * NEAR) {
            Some(near @ [first, .., last]) if is_before(first) && !is_before(last) => {
                start + near.partition_point(is_before)
            }
            _ => sorted.partition_point(is_before),
        };
        self.0.set(index);
        index
    }
}
