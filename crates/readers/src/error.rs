use std::io;
use std::path::Path;

use iron_matching::MergeError;

use crate::limits::{Excess, MAX_BYTES};

/// Why an input could not be read. `origin` is the file, or the name that the caller gave it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system could not read it.
    #[error("cannot read {origin}: {cause}")]
    #[non_exhaustive]
    Io {
        /// The input.
        origin: String,
        /// The system's reason.
        cause: io::Error,
    },
    /// It is past the size limit, as it is or once unpacked.
    #[error(
        "{origin} holds more than {} MiB, the limit for one input; split it into several files",
        MAX_BYTES >> 20
    )]
    #[non_exhaustive]
    TooLarge {
        /// The input.
        origin: String,
    },
    /// It is in no known format.
    #[error("{origin} is not a result file that iron recognises; {advice}")]
    #[non_exhaustive]
    Unrecognised {
        /// The input.
        origin: String,
        /// What to try.
        advice: String,
    },
    /// It is a table that lacks a column.
    #[error("{origin} is a table with no {column}")]
    #[non_exhaustive]
    NoColumn {
        /// The input.
        origin: String,
        /// Which column, and what to do.
        column: &'static str,
    },
    /// It breaks the rules of its format.
    #[error("{origin}: {place}{}{cause}", if place.is_empty() { "" } else { ": " })]
    #[non_exhaustive]
    Invalid {
        /// The input.
        origin: String,
        /// The line or field at fault, or nothing for the whole input.
        place: String,
        /// What is wrong.
        cause: String,
    },
    /// It holds no rows.
    #[error("{origin} holds no results; check that the benchmarks ran and that no filter hid them")]
    #[non_exhaustive]
    Empty {
        /// The input.
        origin: String,
    },
    /// It holds only what an earlier run left there.
    #[error("this run wrote no results to {origin}; check that the command writes there")]
    #[non_exhaustive]
    NothingNew {
        /// The input.
        origin: String,
    },
    /// No format or mapping has this name.
    #[error("there is no format `{name}`; choose one of {}", known.join(", "))]
    #[non_exhaustive]
    UnknownFormat {
        /// The name that was asked for.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// Several inputs do not belong together.
    #[error(transparent)]
    Merge(#[from] MergeError),
    /// [`within`](crate::within) was given fewer than two rows.
    #[error("there is only one command to compare; measure two or more in one file")]
    NothingToCompare,
    /// The rows of one snapshot cannot be compared by a param. The text says why.
    #[error("{0}")]
    Sweep(String),
}

impl Error {
    /// Whether the input was empty, or was understood but held no rows.
    pub fn is_empty_result(&self) -> bool {
        matches!(self, Self::Empty { .. } | Self::NothingNew { .. })
    }

    /// Whether the input is no result file at all, such as a note that lies beside some.
    pub fn holds_no_results(&self) -> bool {
        matches!(self, Self::Unrecognised { .. } | Self::NoColumn { .. } | Self::Empty { .. })
    }

    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        Self::Io { origin: path.display().to_string(), cause }
    }
}

/// An error of a reader, which does not know what its input is called.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Fault {
    Invalid { place: String, cause: String },
    Unrecognised { advice: String },
    NoColumn(&'static str),
    Empty,
}

impl Fault {
    pub(crate) fn at(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::Invalid { place: place.into(), cause: cause.into() }
    }

    pub(crate) fn of(self, origin: impl ToString) -> Error {
        let origin = origin.to_string();
        match self {
            Self::Invalid { place, cause } => Error::Invalid { origin, place, cause },
            Self::Unrecognised { advice } => Error::Unrecognised { origin, advice },
            Self::NoColumn(column) => Error::NoColumn { origin, column },
            Self::Empty => Error::Empty { origin },
        }
    }
}

/// A cause that names its own field, and so needs no other place.
impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self::at("", cause)
    }
}

impl From<Excess> for Fault {
    fn from(excess: Excess) -> Self {
        excess.to_string().into()
    }
}

impl Excess {
    pub(crate) fn of(self, origin: impl ToString) -> Error {
        Fault::from(self).of(origin)
    }
}
