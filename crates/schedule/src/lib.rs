//! Internal to iron: the one scheduler. It names the next pair of runs and its method, keeps the
//! list of pairs, and says when to stop.
//!
//! It starts no process, and reads neither a file nor the clock, so its tests have a machine of
//! their own.
#![allow(missing_docs)]

mod budget;
mod case;
mod case_state;
mod event;
mod interim;
mod job;
mod live;
mod method;
mod own_measure;
mod pair;
mod plan;
mod schedule;
mod side;

pub use case::{Case, Group, Limits};
pub use event::{Decided, Event, Progress};
pub use job::{Finding, Job, JobResult, Task};
pub use live::Live;
pub use method::{Obstacle, method};
pub use own_measure::live;
pub use pair::{Pair, unfold};
pub use plan::Plan;
pub use schedule::{Goal, Schedule};
pub use side::{BySide, Side};
