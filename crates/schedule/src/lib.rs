//! Internal to iron: the one scheduler. It names the next pair of runs and its method, keeps the
//! list of pairs, and says when to stop.
//!
//! It starts no process, and reads neither a file nor the clock, so its tests have a machine of
//! their own.
#![allow(missing_docs)]

mod announce;
mod budget;
mod case;
mod case_state;
mod choice;
mod event;
mod forecast;
mod group_state;
mod interim;
mod job;
mod live;
mod method;
mod own_measure;
mod pair;
mod plan;
mod race;
mod recording;
mod results;
mod schedule;
mod side;

pub use budget::Budget;
pub use case::{Case, Group, Limits};
pub use event::{Decided, Event, Progress};
pub use job::{Cluster, Finding, Job, JobResult, Task};
pub use live::Live;
pub use method::{Obstacle, method};
pub use own_measure::live;
pub use pair::{Pair, unfold};
pub use plan::Plan;
pub use schedule::{Goal, Schedule};
pub use side::{BySide, Side};
