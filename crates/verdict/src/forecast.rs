//! What the first pairs of a live comparison say about the rest.

use crate::stats::{Scale, paired};
use crate::{Options, Row};

/// About the smallest relative change that a row could show with `pairs` pairs, in a suite of
/// `rows` rows. The row must have at least two pairs already.
#[doc(hidden)]
pub fn foresee(row: &Row, options: &Options, pairs: usize, rows: usize) -> Option<f64> {
    let [old, new] = &row.values;
    let has_pairs = old.len() > 1 && row.run_counts == [new.len(), old.len()];
    let scale = has_pairs.then(|| Scale::fitting(&row.values))?;
    let differences: Vec<f64> =
        old.iter().zip(new).map(|(&old, &new)| scale.of(new) - scale.of(old)).collect();
    let edge = options.tolerance_of(None).ln_1p();
    scale.relative(paired::foresee(&differences, edge, pairs.max(1), rows.max(1)))
}
