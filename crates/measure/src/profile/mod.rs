//! Profiles both sides of a case, and reads what profilers write.

mod callgrind;
mod cprofile;
mod explain;
mod inlining;
mod names;
mod pairs;
mod perf;
mod pprof;
mod profiler;

pub use explain::{ProfileError, profile};
