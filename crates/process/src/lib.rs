//! Internal to iron: the one way to start, watch, stop and reap a program.
//!
//! It knows nothing of benchmarks, and leaves nothing of a program running.
#![allow(missing_docs)]

pub mod activity;
mod clock;
mod error;
mod fault;
mod launch;
mod output;
mod place;
#[cfg(not(unix))]
mod portable;
pub mod procfs;
mod scratch;
mod slices;
mod stream;
#[cfg(unix)]
mod unix;
mod untimed;
#[cfg_attr(not(target_os = "linux"), path = "no_worker.rs")]
mod worker;

pub use clock::cpu_resolution;
pub use error::Error;
pub use fault::RunFault;
pub use launch::{Ending, Env, Launch, ProcessOutcome, Usage};
pub use output::output;
pub use place::Place;
#[cfg(not(unix))]
pub use portable::Launcher;
pub use scratch::temporary_folder;
pub use slices::{STOPPED_VARIABLE, Seat, Slicer};
pub use stream::Stream;
#[cfg(unix)]
pub use unix::Launcher;
pub use untimed::Untimed;
pub use worker::Worker;
