//! Flags that several commands share. Each is defined once.

mod compare;
mod measure;
mod report;
mod rows;
mod threshold;
mod verdicts;

pub(crate) use self::compare::Compare;
pub(crate) use self::measure::{Measure, MeasureProject, Pairs, Skip, invocation};
pub(crate) use self::report::Report;
pub(crate) use self::rows::{IgnoredParams, Metrics, Rows};
pub(crate) use self::threshold::Threshold;
pub(crate) use self::verdicts::Verdicts;
