use std::io;
use std::path::PathBuf;

/// Why a project's settings cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `iron.toml` cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// `iron.toml` has a fault, in this line if that is known.
    #[error("{}{}: {cause}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    File { path: PathBuf, line: Option<usize>, cause: String },
    /// A value or command that was given outside `iron.toml` cannot be used.
    #[error("{0}")]
    Invalid(String),
}
