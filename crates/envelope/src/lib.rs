//! iron's result file, the *envelope*: its schema, units, loading, saving and signatures.
//!
//! ```
//! use iron_envelope::{Benchmark, Better, Envelope, Metric};
//!
//! let time = Metric::from_runs("wall_time", vec![vec![14.78], vec![14.67]])
//!     .with_unit("s")
//!     .with_better(Better::Lower);
//! let envelope = Envelope::new(vec![Benchmark::new("decode").with_metric(time)]);
//! assert_eq!(Envelope::from_json(&envelope.to_json())?, envelope);
//! # Ok::<(), iron_envelope::Error>(())
//! ```
//!
//! This crate knows nothing of git, verdicts or other tools' formats.

mod agreement;
mod benchmark;
mod better;
mod case;
mod caveat;
pub mod context;
mod envelope;
mod error;
mod file;
mod layout;
mod metric;
mod metric_map;
mod pairing;
mod param_notes;
mod parse;
mod percentile;
mod redaction;
pub mod signature;
pub mod unit;
mod wire;

pub use agreement::Agreement;
pub use benchmark::{Benchmark, Failure};
pub use better::Better;
pub use case::CaseId;
pub use caveat::{Caveat, CaveatKind};
pub use envelope::{Envelope, SCHEMA_VERSION, Shard};
pub use error::Error;
pub use file::write_atomically;
pub use file::write_under_free_name;
pub use iron_stats::median;
pub use metric::{Kind, Metric, Reference, Summary, Values};
pub use pairing::{Clock, Layout, Method, Mode, Pairing};
pub use param_notes::ParamNotes;
pub use percentile::Percentile;
