//! Internal to iron: what the names and units of benchmark metrics mean.
//!
//! It knows which way is better, which metrics repeat each other, and which tell how much work was
//! done. It knows nothing of verdicts.
#![allow(missing_docs)]

pub mod direction;
mod failure;
mod medians;
pub mod restatement;
pub mod work;

pub use failure::explain_failure;
pub use medians::mean_beside;
