//! Renders a comparison as a table, JSON, Markdown or HTML.
//!
//! ```
//! use iron_envelope::{Benchmark, Envelope, Metric};
//! use iron_report::{Format, View};
//!
//! let snapshot = |ttft| {
//!     let metric = Metric::from_value("ttft_p99_ms", ttft);
//!     Envelope::new(vec![Benchmark::new("chat").with_metric(metric)])
//! };
//! let comparison = iron_verdict::compare(&snapshot(64.71), &snapshot(78.50), &Default::default());
//! let markdown = iron_report::comparison(&comparison, &View::new(Format::Markdown));
//! assert!(markdown.starts_with("### ❌ Fail: 1 regression"));
//! ```
//!
//! This crate decides nothing and prints nothing. A report is returned as text.

pub use iron_render::{Format, Sort, View, comparison};
