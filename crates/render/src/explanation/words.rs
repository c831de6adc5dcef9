//! How a function and its cost are shown, in a table and in a flame graph alike.

use iron_verdict::BenchmarkProfile;

use crate::number::quantity;

/// The name of a function of C++ or Rust can have thousands of characters of type arguments.
pub(super) const LONGEST_NAME: usize = 160;

pub(super) fn amount(cost: f64, profile: &BenchmarkProfile) -> String {
    quantity(cost, Some(&profile.unit))
}
