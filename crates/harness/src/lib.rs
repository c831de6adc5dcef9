//! Internal to iron: the harnesses that it can find, build, list, size and time by itself.
//!
//! Each is one folder in `harnesses`. None of them knows of sides, the schedule or verdicts.
#![allow(missing_docs)]

mod average;
mod build_job;
mod found;
mod harnesses;
mod interface;
mod link;
mod lister;
mod order;
mod profiled;
mod program;
mod registry;
mod shared;
mod size;

pub use average::average_samples;
pub use build_job::BuildJob;
pub use found::{Found, FoundBench};
pub use interface::{Harness, Traits};
pub use link::{Link, Style};
pub use lister::Lister;
pub use order::{Invocation, Meeting, Order, Purpose, WINDOWS_VARIABLE};
pub use profiled::{HarnessFrames, OwnProfiler, ProfiledRun, Profiling, Sample, ask_for_symbols};
pub use program::{Program, write_support};
pub use registry::{HarnessName, find_harnesses};
pub use shared::cargo;
pub use shared::python::project_python;
pub use size::{Size, Trial, Watching};
