use std::io;
use std::path::PathBuf;

use crate::SCHEMA_VERSION;

/// Why an envelope could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not an envelope.
    #[error("{place}{cause}")]
    Invalid {
        /// The field at fault, such as `results[0].name: `, or nothing for the whole document.
        place: String,
        /// What is wrong, with the line and column.
        cause: String,
    },
    /// It is not as its signer left it. The text says how that shows.
    #[error("{0}; get it again from its signer, or remove its `signature` to use it unsigned")]
    Edited(String),
    /// A later release wrote it.
    #[error(
        "schema_version {0} is newer than this iron reads ({SCHEMA_VERSION}); upgrade iron to open it"
    )]
    TooNew(u64),
    /// The file could not be written. One that was there before is unchanged.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}
