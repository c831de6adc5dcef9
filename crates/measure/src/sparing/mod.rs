//! Takes the cases that a change cannot reach out of a suite, before anything is measured.
//!
//! Each case runs once on each side under watch. It is spared only if both runs succeed, touch
//! nothing that differs, and give like figures.

mod figures;
mod findings;
mod settings;
mod sift;
mod spare;
mod watched;

pub use findings::Sparing;
