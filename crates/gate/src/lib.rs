//! iron's whole job as a library: [`run`] gates a change, and [`snap`] saves a measurement.
//!
//! ```no_run
//! use iron_gate::{Request, Settings};
//! use iron_runner::Config;
//!
//! let config = Config::find(&std::env::current_dir()?)?.ok_or("there is no iron.toml")?;
//! let settings = Settings::new("/var/cache/iron");
//! let outcome = iron_gate::run(&Request::new(&config, &settings), &mut |_| {})?;
//! println!("{:?}", outcome.comparison.decision);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate knows nothing of the terminal.

mod acceptance;
mod bisect;
mod build;
mod error;
mod explain;
mod fitness;
pub mod history;
mod judge;
mod measure;
mod named_commit;
mod outcome;
mod plan;
mod project;
mod race;
mod relabel;
mod request;
mod resolve;
mod rules;
mod run;
mod saved;
mod settings;
mod snap;
mod snapshot;
mod status;
mod steadiness;
mod store;
mod stored;
#[cfg(test)]
mod tests;
mod tree;
mod working_tree;

pub use bisect::bisect;
pub use error::Error;
pub use explain::explain;
pub use fitness::check_same_code;
pub use named_commit::WORKING_TREE;
pub use outcome::Outcome;
pub use race::race;
pub use request::{Keep, Request, Source};
pub use rules::Rules;
pub use run::run;
pub use settings::Settings;
pub use snap::{Destination, SnapOutcome, SnapRequest, snap};
pub use snapshot::take_snapshots;
pub use status::{Policy, Status};
pub use stored::{Stored, find_baseline};
