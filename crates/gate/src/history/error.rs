/// Why there is no history.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No commit has this chip's baseline, whose path this is.
    #[error("no commit up to HEAD has the baseline {0}")]
    NoBaseline(String),
    /// The source, which this names, holds no figure.
    #[error("there is no figure in {0}")]
    Empty(String),
    /// The filter selects no figure of the source, which this names.
    #[error("the filter matches no figure in {0}")]
    NoMatch(String),
    /// Every commit was skipped. The text is the reason for the last one.
    #[error("every commit was skipped; the last one: {0}")]
    AllSkipped(String),
    /// A file starts as github-action-benchmark's does, and then breaks its format.
    #[error("{origin} is not a valid data.js of github-action-benchmark: {cause}")]
    #[non_exhaustive]
    DataJs {
        /// The file.
        origin: String,
        /// What is wrong, and where.
        cause: String,
    },
    /// The range to measure does not name two commits, one after the other.
    #[error("cannot measure {range}: {cause}")]
    #[non_exhaustive]
    Range {
        /// The range, as it was given.
        range: String,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// A file, git or a measurement failed.
    #[error(transparent)]
    Gate(#[from] crate::Error),
}

impl From<iron_baseline::Error> for Error {
    fn from(error: iron_baseline::Error) -> Self {
        Self::Gate(error.into())
    }
}

impl From<iron_readers::Error> for Error {
    fn from(error: iron_readers::Error) -> Self {
        Self::Gate(error.into())
    }
}
