//! Why a case has to be measured.

use std::path::PathBuf;

/// The text completes "measured because ...". Paths in the trees are relative to their tops.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("it runs {0}, which changed")]
    Function(String),
    #[error("it runs {function}, which uses {data}, which changed")]
    Data { function: String, data: String },
    #[error("it imports {}, which changed outside its functions", .0.display())]
    Import(PathBuf),
    #[error("it uses {}, which differs", .0.display())]
    File(PathBuf),
    #[error("it lists {}/, whose entries differ", .0.display())]
    Listing(PathBuf),
    #[error("it runs {}: {cause}", .file.display())]
    Program { file: PathBuf, cause: String },
    /// Only the name is given, since a report must not hold the user's home.
    #[error("it reads {0}, which is outside the two trees and may differ between the sides")]
    Outside(String),
    #[error("it reads {}, which a reached benchmark writes", .0.display())]
    Written(PathBuf),
    /// The text names what changed, such as "its command".
    #[error("{0} changed")]
    Setting(String),
    /// The text says what iron cannot see, or why it cannot watch.
    #[error("{0}")]
    Unseen(String),
}

impl Reason {
    pub fn unseen(text: impl Into<String>) -> Self {
        Self::Unseen(text.into())
    }

    /// The changed function that the case runs, if that is the reason.
    pub fn function(&self) -> Option<&str> {
        match self {
            Self::Function(function) | Self::Data { function, .. } => Some(function),
            _ => None,
        }
    }
}
