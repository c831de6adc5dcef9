//! Internal to iron: finds the steps and the slow drift in a history of benchmark results.
//!
//! `iron_gate::history` reads or measures the results, and returns the [`History`] found in them.
//!
//! This crate knows nothing of files, git, the clock or the terminal, and the same input always
//! gives the same output.

mod analysis;
mod context;
mod detect;
mod history;
mod threshold;
mod timeline;

pub use history::{
    Change, ChangeKind, ContextChange, Difference, History, Point, Revision, Series, Skipped,
};
pub use timeline::Timeline;
