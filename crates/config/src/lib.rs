//! Internal to iron: `iron.toml` as checked types. It starts no process.
#![allow(missing_docs)]

mod chip;
mod commands;
mod config;
mod error;
mod extract;
pub mod figures;
pub mod file;
mod held;
mod nearest;
mod rule;
mod selection;
mod values;
mod workload;

pub use commands::{Commands, OutputMetric};
pub use config::Config;
pub use error::Error;
pub use extract::Output;
pub use held::Loosening;
pub use values::{parse_duration, parse_fraction};
pub use workload::{DEFAULT_TIMEOUT, Part, Workload};
