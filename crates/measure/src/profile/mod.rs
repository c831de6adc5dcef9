//! Profiles both sides of a case, and reads what profilers write.

mod callers;
mod callgrind;
mod cprofile;
mod dhat;
mod explain;
mod inlining;
mod memory;
mod names;
mod pairs;
mod perf;
mod pprof;
mod profiler;

pub use explain::{ProfileError, profile};
