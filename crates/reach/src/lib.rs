//! Internal to iron: what differs between two trees, and whether a run touched any of it.
//!
//! [`Trees`] compares what the two sides hold at a path. A [`Watch`] gives out launchers, and its
//! [`Trace`] tells which differences their programs touched. [`Sieve`] finds the reached cases of a
//! suite in few runs. Whatever cannot be seen counts as touched. This crate knows no statistics.
#![allow(missing_docs)]
#![cfg_attr(
    not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))),
    allow(dead_code)
)]

mod contents;
mod footprint;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;
mod lock_files;
mod python;
mod reason;
mod recorder;
mod sieve;
mod trace;
mod trees;
mod watch;

pub use footprint::Footprint;
pub use lock_files::changed_lock_file;
pub use python::PythonHook;
pub use reason::Reason;
pub use sieve::Sieve;
pub use trace::Trace;
pub use trees::Trees;
pub use watch::Watch;
