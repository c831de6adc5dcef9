//! Internal to iron: intervals and statistical tests, each under its usual name.
//!
//! This crate knows nothing of benchmarks, rows or verdicts.
#![allow(missing_docs)]

mod descriptive;
mod estimate;
pub mod mann_kendall;
mod paired;
mod percent;
mod power;
mod scale;
pub mod sequential;
pub mod sign_flip;
pub mod student;

pub use descriptive::{
    Moments, harmonic_mean, mean, median, median_of, robust_deviation, variance,
};
pub use estimate::{Estimate, TAIL};
pub use paired::{FEWEST_TO_TRIM, PairedEstimate};
pub use percent::percent;
pub use power::predictive_power;
pub use scale::Scale;
