//! Decides whether benchmark results moved.
//!
//! ```
//! use iron_envelope::{Benchmark, Envelope, Metric};
//! use iron_verdict::{Gate, Options, Verdict, compare};
//!
//! let snapshot = |ttft| {
//!     let metric = Metric::from_value("ttft_p99_ms", ttft);
//!     Envelope::new(vec![Benchmark::new("chat").with_metric(metric)])
//! };
//! let comparison = compare(&snapshot(64.71), &snapshot(78.50), &Options::default());
//! assert_eq!(comparison.metrics[0].verdict, Verdict::Regression);
//! assert_eq!(comparison.gate, Gate::Fail);
//! ```
//!
//! [`compare`] matches the results of the two sides, and makes a row of each metric. It works out
//! which claims the row's figures support, such as "a loss" or "unchanged", and gathers the doubts
//! that undermine some of them. The strongest claim that is left is the verdict.
//!
//! This crate knows nothing of files, git, the clock or the terminal, and the same input always
//! gives the same output.

mod benchmark;
mod claims;
mod compare;
mod comparison;
mod context;
mod decision;
mod doubts;
mod evidence;
mod geomean;
mod limits;
mod matching;
mod options;
mod parallel;
mod patterns;
mod profile;
mod rank;
mod ranking;
mod reference;
mod remedy;
mod row;
mod rule;
mod ruling;
mod sides;

pub use compare::{compare, compare_so_far};
pub use comparison::{Comparison, Source, TimeSpent};
pub use context::{ContextMatch, Sides};
pub use decision::{Decision, Gate};
pub use geomean::Geomean;
pub use options::{DEFAULT_TOLERANCE, Options};
pub use patterns::Patterns;
pub use profile::{BenchmarkProfile, Cost, FunctionChange, Stacks};
pub use rank::{Duels, rank};
pub use ranking::{Ranking, Standing};
pub use row::{Basis, Direction, Outlook, Probabilities, Row, Verdict};
pub use rule::{Bound, Rule};
