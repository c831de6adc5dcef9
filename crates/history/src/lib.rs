//! Finds the steps and the slow drift in a history of benchmark results.
//!
//! ```
//! use iron_envelope::{Benchmark, Envelope, Metric};
//! use iron_history::{Revision, Timeline};
//! use iron_verdict::{Options, Verdict};
//!
//! let options = Options::default();
//! let mut timeline = Timeline::new(&options);
//! for (at, time) in [100.0, 101.0, 99.0, 100.5, 131.0, 129.0, 130.0].into_iter().enumerate() {
//!     let metric = Metric::from_value("time", time).with_unit("ms");
//!     let capture = Envelope::new(vec![Benchmark::new("parse").with_metric(metric)]);
//!     timeline.add_capture(Revision::of_commit(format!("{at:040x}")), &capture);
//! }
//! let change = &timeline.analyse().series[0].changes[0];
//! assert_eq!((change.at, change.verdict), (4, Verdict::Regression));
//! ```
//!
//! This crate knows nothing of files, git, the clock or the terminal, and the same input always
//! gives the same output.

mod analysis;
mod context;
mod detect;
mod history;
mod timeline;

pub use history::{
    Change, ChangeKind, ContextChange, Difference, History, Point, Revision, Series, Skipped,
};
pub use timeline::Timeline;
