//! Internal to iron: every report, in every form. `iron-report` is its front door.
//!
//! This crate decides nothing, and prints nothing: each report is returned as text.

mod baseline_index;
mod bisection;
mod calibration;
pub mod catalog;
mod comparison;
mod document;
mod error;
mod explanation;
mod findings;
mod history;
mod invocation;
mod junit;
mod labels;
mod machine;
mod number;
pub mod pareto;
mod race;
mod remarks;
mod source;
mod text;
mod view;

pub use baseline_index::baseline_index;
pub use bisection::bisection;
pub use calibration::calibration;
pub use comparison::{comparison, comparison_with_steps};
pub use error::markdown_error;
pub use explanation::explanation;
pub use findings::findings;
pub use history::history;
pub use invocation::{Compared, Invocation};
pub use junit::{junit, junit_error};
pub use machine::{device, disturbances};
pub use race::race;
pub use text::printable;
pub use view::{Format, Sort, View};
