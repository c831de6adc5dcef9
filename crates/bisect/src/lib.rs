//! Internal to iron: finds the commits that made a benchmark slower, by Bayesian bisection.
//!
//! The search keeps a probability for each commit, measures where that splits in half, and names a
//! commit only once a comparison with its parent shows the loss. `iron_gate::bisect` runs it on a
//! real project.
//!
//! This crate knows nothing of git, processes or the clock. Measuring is behind a trait, and the
//! same answers always lead to the same questions.

mod bisection;
mod estimate;
mod graph;
mod measure;
mod posterior;
mod row_search;
mod search;

pub use bisection::{Bisection, Change, Commit, Culprit, Range, RangeKind, SkipReason, Skipped};
pub use graph::Graph;
pub use measure::{Answer, Measure, Purpose, Reading, RowId, Step};
pub use search::{Error, search};
