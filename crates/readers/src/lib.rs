//! Internal to iron: a reader for each benchmark tool's output. `iron-ingest` is its front door.
//!
//! ```
//! let output = b"BenchmarkEncode-8   1000000   1726 ns/op\n";
//! let envelope = iron_readers::Reader::default().read_bytes(output, "go test")?;
//! assert_eq!(envelope.results[0].name, "BenchmarkEncode-8");
//! assert_eq!(envelope.results[0].metrics[0].centre(), Some(1726.0));
//! # Ok::<(), iron_readers::Error>(())
//! ```
//!
//! Only figures, names and a fixed list of facts about the run are taken from a file, because
//! the rest can hold host names and secrets. This crate knows nothing of verdicts.

mod cargo_bench;
mod cargo_target;
mod delimited;
mod documents;
mod error;
mod failed_requests;
mod folder;
mod format;
mod formats;
mod json;
mod leftovers;
mod limits;
mod mapping;
mod namesakes;
mod negative;
mod number;
mod parser;
pub mod plain;
mod printed;
mod reader;
mod recognise;
mod requests;
mod rows;
pub mod signature;
mod source;
mod spec;
mod sweep;
mod unread;
mod within;

use std::path::Path;

use iron_envelope::Envelope;

pub use error::Error;
pub use format::Format;
pub use leftovers::Leftovers;
pub use mapping::Mapping;
pub use reader::Reader;
pub use source::load_bytes;
pub use source::{json_text, load_stream};
pub use sweep::within_by;
pub use within::within;

/// Reads a file or folder of any known format, recognised by its content.
pub fn read(path: impl AsRef<Path>) -> Result<Envelope, Error> {
    Reader::default().read_path(path.as_ref())
}
