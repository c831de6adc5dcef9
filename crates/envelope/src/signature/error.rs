use super::PublicKey;

/// Why a document cannot be signed, or does not verify. Messages follow a file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no signature.
    #[error("it has no signature")]
    Unsigned,
    /// The signature is not that of this content under this key.
    #[error("the signature does not match: the file was changed after it was signed")]
    Mismatch,
    /// The signature holds, and is somebody else's.
    #[error("it was signed by {}, which is not a trusted key", .0.fingerprint())]
    Untrusted(PublicKey),
    /// The signature was made in a way that this release cannot check.
    #[error("it is signed with the method {0:?}, which iron cannot check")]
    Method(String),
    /// The signature's own fields are wrong.
    #[error("the signature is damaged: {0}")]
    Malformed(String),
    /// The text is not JSON, or could be read in two ways.
    #[error("a signature cannot cover this JSON: {0}")]
    Json(String),
    /// The bytes are too many, or cannot be unpacked.
    #[error("{0}")]
    Unreadable(String),
    /// Only envelopes are signed.
    #[error(transparent)]
    NotAnEnvelope(crate::Error),
}

impl Error {
    /// Whether a file that is known to be signed is not as its signer left it.
    pub fn shows_an_edit(&self) -> bool {
        matches!(self, Self::Mismatch | Self::Malformed(_) | Self::Json(_))
    }

    /// Whether the signature is missing, as opposed to bad.
    pub fn is_unsigned(&self) -> bool {
        matches!(self, Self::Unsigned)
    }
}
