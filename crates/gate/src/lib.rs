//! iron's whole job as a library: find the baseline, measure, confirm, decide.
//!
//! ```no_run
//! use iron_gate::{Project, Settings};
//! use iron_runner::Config;
//!
//! let config = Config::find(&std::env::current_dir()?)?.ok_or("there is no iron.toml")?;
//! let settings = Settings::new("/var/cache/iron");
//! let outcome = Project::open(&config, &settings)?.against(Some("main"), &mut |_| {})?;
//! println!("{:?}", outcome.comparison.gate);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate knows nothing of the terminal.

mod against;
mod commands;
mod confirm;
mod error;
pub mod history;
mod outcome;
mod project;
mod snapshot;
mod stored;

pub use commands::compare_commands;
pub use error::Error;
pub use outcome::Outcome;
pub use project::{Project, Settings};
#[doc(hidden)]
pub use snapshot::save_snapshot;
pub use snapshot::{check_fit, check_same_code, keep_floors, snapshot_path};
pub use stored::{Stored, find_baseline};
