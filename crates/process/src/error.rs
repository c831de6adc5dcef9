use std::io;

/// Why a step that must come before measuring, such as a build, could not be done.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A command failed.
    #[error("`{command}` {reason}{}{output}", if output.is_empty() { "" } else { "; its output ends:\n" })]
    Command {
        /// The command, as it is in `iron.toml`.
        command: String,
        /// How it ended.
        reason: String,
        /// The end of its output.
        output: String,
    },
    /// A command, or what one printed, cannot be used. The text says why.
    #[error("{0}")]
    Invalid(String),
    /// The system refused something that iron needs.
    #[error("cannot {action}: {cause}")]
    System { action: String, cause: io::Error },
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// For `map_err`. `action` follows the word "cannot".
    pub fn system(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::System { action: action.into(), cause }
    }
}
