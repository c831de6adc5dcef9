//! Internal to iron: what this machine is, and what disturbs it now.
//!
//! This crate knows nothing of benchmarks. It changes no system setting, and nothing that it
//! reports holds a host name, user name, serial number or home path.
#![allow(missing_docs)]

mod cache;
pub mod digest;
mod error;
mod gpu;
mod machine;
mod system;
mod target;
mod toolchain;
mod watch;

pub use cache::{evict, preload};
pub use error::Error;
pub use gpu::{GpuMeter, GpuReading, GpuSelection};
pub use machine::Machine;
pub use target::Target;
pub use toolchain::toolchain;
pub use watch::{Watch, examine};
