//! Internal to iron: lists the cases of built trees, and carries out the pairs that the schedule
//! names. It knows nothing of git, and does not decide when to stop.
#![allow(missing_docs)]

mod built;
mod gpu_meters;
mod lane;
mod layouts;
mod list;
mod obstacles;
mod pair;
mod pair_order;
mod plain_check;
mod planned;
mod probe;
mod profile;
mod rendezvous;
mod run;
mod runner;
mod scatter;
mod session;
mod sparing;
mod suite;
mod tools;
mod try_out;
mod watcher;

pub use built::{BuiltWorkload, programs};
pub use planned::{PlannedSide, PlannedWorkload};
pub use profile::{ProfileError, profile};
pub use run::Processes;
pub use runner::{Runner, Running, Workloads};
pub use session::{Listing, RunOrder, RunResult, Session, Sessions};
pub use sparing::Sparing;
pub use suite::Suite;
pub use tools::Tools;
pub use try_out::try_out;
