use std::io;
use std::path::PathBuf;

use crate::{CATALOG_VERSION, Field};

/// Why a catalog could not be read or added to.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The folder is missing, or holds none of a catalog's files.
    #[error("there is no catalog in {}", .0.display())]
    NoCatalog(PathBuf),
    /// A file or folder could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// A file could not be written.
    #[error(transparent)]
    Write(#[from] iron_envelope::Error),
    /// A file of the catalog is not what its place says.
    #[error("{}: {cause}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A later release wrote the file.
    #[error(
        "{}: catalog_version {version} is newer than this iron reads ({CATALOG_VERSION}); \
         upgrade iron to open it",
        path.display()
    )]
    TooNew {
        /// The file.
        path: PathBuf,
        /// The version that it states.
        version: u64,
    },
    /// Every result failed, or has no number.
    #[error("it holds no measurement: every result failed, was skipped or has no number")]
    NoMeasurement,
    /// A detail contradicts a signed file, which says this about its measurement.
    #[error("it is signed, so its {0} cannot be overridden; correct the file, and sign it again")]
    Signed(String),
    /// A field is too long to be a name or a version.
    #[error("the {field} is longer than {limit} characters")]
    TooLong {
        /// The field.
        field: Field,
        /// The most that a field may hold.
        limit: usize,
    },
    /// The workload is longer than a field may be.
    #[error("the workload is longer than {0} characters")]
    LongWorkload(usize),
    /// An annotation needs a release that others can come before.
    #[error("`{0}` is not a runtime with a numbered version, such as `vllm 0.7.0`")]
    NotARelease(String),
    /// No row's id starts with this.
    #[error("no row has the id `{0}`")]
    NoSuchRow(String),
    /// The ids of several rows start with this.
    #[error("the ids of {count} rows start with `{prefix}`; give more of it")]
    AmbiguousId {
        /// What was asked for.
        prefix: String,
        /// How many rows it fits.
        count: usize,
    },
}
