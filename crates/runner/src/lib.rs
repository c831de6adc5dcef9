//! What it takes to measure: a project's [`Config`], the [`Plan`] of how much to measure, and
//! [`live`], which compares two sides that you measure yourself.
//!
//! ```
//! use iron_envelope::{Benchmark, Better, Metric};
//! use iron_runner::{Plan, Side};
//! use iron_verdict::{Options, Verdict};
//!
//! let mut measure = |side| {
//!     let seconds = if side == Side::Baseline { 1.0 } else { 1.5 };
//!     let time = Metric::from_value("time", seconds).with_better(Better::Lower);
//!     vec![Benchmark::new("decode").with_metric(time)]
//! };
//! let live = iron_runner::live(&mut measure, &Plan::default(), &Options::default(), &mut |_| {});
//! assert_eq!(live.compare(&Options::default()).metrics[0].verdict, Verdict::Regression);
//! ```
//!
//! `iron-gate` builds and measures the benchmarks of a project.

pub use iron_config::{Config, Error};
pub use iron_schedule::{Decided, Event, Live, Plan, Progress, Side, live};
