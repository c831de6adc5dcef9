use std::fmt::Display;
use std::path::PathBuf;

use iron_measure::ProfileError;

/// A message names at most so many things of a list.
const MOST_NAMED: usize = 8;

/// Why there is no verdict.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The tree has changes that no commit has, in these files.
    #[error("the working tree has uncommitted changes, so no commit would be what was measured")]
    Dirty(Vec<PathBuf>),
    /// Somebody switched branch or edited a file while iron was at work. The text says what happened.
    #[error(
        "the working tree changed while it was measured, so the runs are of no one commit: {0}"
    )]
    TreeChanged(String),
    /// A comparison with another commit was asked for outside a repository.
    #[error("this is not a git repository, so there is no other commit to compare with")]
    NoRepository,
    /// The chip has no name to find its baseline by.
    #[error("the name of this chip cannot be read")]
    NamelessChip,
    /// This chip has no baseline. The text says where it was looked for.
    #[error("there is no baseline {0}")]
    NoBaseline(String),
    /// The base could not be built or run. The text says why.
    #[error("the base, {commit}, cannot be measured: {cause}")]
    #[non_exhaustive]
    Base {
        /// Its commit, shortened.
        commit: String,
        /// What went wrong, with the end of its output.
        cause: String,
    },
    /// The good or the bad commit of a bisection could not be built or run.
    #[error("{commit}, an end of the search, cannot be measured: {cause}")]
    #[non_exhaustive]
    Endpoint {
        /// The commit, shortened.
        commit: String,
        /// What went wrong, with the end of its output.
        cause: String,
    },
    /// A measurement is not good enough to be a baseline. The text says why.
    #[error("this cannot be the baseline: {0}")]
    Unfit(String),
    /// The unit of a rule's limit does not fit its rows. The text names both.
    #[error("{0}")]
    Limit(String),
    /// No pairs can be added to a saved comparison.
    #[error("{} cannot be resumed: {reason}", folder.display())]
    #[non_exhaustive]
    CannotResume {
        /// Where it was saved.
        folder: PathBuf,
        /// Why not.
        reason: String,
    },
    /// Saving afresh in this folder would destroy the pairs that it holds.
    #[error("{} already holds the pairs of a comparison", .0.display())]
    FolderHasPairs(PathBuf),
    /// Another comparison is being saved in this folder.
    #[error("another iron is saving its pairs in {}; wait for it, or name another folder", .0.display())]
    FolderInUse(PathBuf),
    /// The two sides of a request cannot be compared. The text says why.
    #[error("{0}")]
    Request(&'static str),
    /// git could not answer.
    #[error(transparent)]
    Git(iron_baseline::Error),
    /// No benchmark is left to measure.
    #[error(
        "no benchmark matches the filter; give a name as reports show it, a whole word of one, or a glob such as '*decode*'"
    )]
    NothingSelected,
    /// iron was told to stop before anything was measured.
    #[error("interrupted")]
    Interrupted,
    /// A build failed, or something else that has to come before measuring.
    #[error(transparent)]
    Run(iron_process::Error),
    /// No benchmark could be profiled.
    #[error(transparent)]
    Profile(ProfileError),
    /// `iron.toml` cannot be used.
    #[error(transparent)]
    Config(#[from] iron_config::Error),
    /// The GPU cannot be used.
    #[error(transparent)]
    Gpu(#[from] iron_host::Error),
    /// A snapshot could not be signed.
    #[error(transparent)]
    Signature(#[from] iron_envelope::signature::Error),
    /// The baseline that is to be replaced could not be read.
    #[error(transparent)]
    OldBaseline(iron_readers::Error),
    /// A stored file could not be read.
    #[error(transparent)]
    Read(#[from] iron_readers::Error),
    /// A file could not be written.
    #[error(transparent)]
    Write(#[from] iron_envelope::Error),
}

impl From<iron_baseline::Error> for Error {
    fn from(error: iron_baseline::Error) -> Self {
        match error {
            iron_baseline::Error::Interrupted => Self::Interrupted,
            other => Self::Git(other),
        }
    }
}

impl From<iron_process::Error> for Error {
    fn from(error: iron_process::Error) -> Self {
        match error {
            iron_process::Error::Interrupted => Self::Interrupted,
            other => Self::Run(other),
        }
    }
}

impl From<ProfileError> for Error {
    fn from(error: ProfileError) -> Self {
        match error {
            ProfileError::Process(error) => error.into(),
            other => Self::Profile(other),
        }
    }
}

impl Error {
    /// Whether all that is wrong is that there is no baseline or base to compare with yet.
    pub fn is_lack_of_baseline(&self) -> bool {
        use iron_baseline::Error::{NoBaseBranch, NoCommit, Shallow, Unrelated};
        matches!(
            self,
            Self::NoBaseline(_)
                | Self::NamelessChip
                | Self::Git(NoCommit | NoBaseBranch | Shallow { .. } | Unrelated(_))
        )
    }
}

/// The first few of a list and a count of the others. There is no text for an empty list.
pub(crate) fn list_some(mut all: impl Iterator<Item = impl Display>) -> Option<String> {
    let named = Vec::from_iter(all.by_ref().take(MOST_NAMED).map(|one| one.to_string()));
    match (named.join(", "), all.count()) {
        (names, 0) => (!named.is_empty()).then_some(names),
        (names, more) => Some(format!("{names} and {more} more")),
    }
}

/// A commit as people quote it.
pub(crate) fn short(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(9)]
}
