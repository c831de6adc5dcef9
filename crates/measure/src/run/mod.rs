//! Runs a benchmark as real processes, none of which outlives its session.

mod builtin;
pub(crate) mod command;
pub(crate) mod destination;
mod launch;
mod names;
mod output;
mod port;
mod processes;
mod reference;
mod server;
mod server_usage;
mod timed;
mod valgrind;
mod workers;

pub use processes::Processes;
pub(crate) use workers::{MOST_WORKERS, Workers};
