//! Reads the output of benchmark tools into iron's `Envelope`.
//!
//! ```no_run
//! for result in iron_ingest::read("target/criterion")?.results {
//!     println!("{}", result.label());
//! }
//! # Ok::<(), iron_ingest::Error>(())
//! ```
//!
//! Only figures, names and a fixed list of facts about the run are taken from a file, because
//! the rest can hold host names and secrets.

pub use iron_readers::{Error, read, signature};
