use std::io;
use std::path::PathBuf;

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
    /// Whether the signature is missing, as opposed to bad.
    pub fn is_unsigned(&self) -> bool {
        matches!(self, Self::Unsigned)
    }
}

/// Why a key cannot be made, read or written. It never quotes the key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The file could not be read.
    #[error("cannot read the key {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The file does not hold the key that is needed.
    #[error("cannot use the key {}: {fault}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// What it holds instead.
        fault: KeyFault,
    },
    /// A file is in the way. Nothing was written.
    #[error("{} already exists, and a key is never overwritten", .0.display())]
    Exists(PathBuf),
    /// The file could not be written. No part of the pair was left.
    #[error("cannot write the key {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The system has no source of randomness.
    #[error("cannot get random bytes for a key: {0}")]
    Random(String),
}

/// Why a text is not the key that is needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyFault {
    /// A private key, where a public one is needed.
    #[error("it is a private key; verifying takes the public one, which ends in .pub")]
    Private,
    /// A public key, where a private one is needed.
    #[error("it is a public key; signing takes the private one, without .pub")]
    Public,
    /// A private key under a passphrase.
    #[error("it has a passphrase; `openssl pkey -in FILE` prints it without one")]
    Encrypted,
    /// A key in OpenSSH's own format.
    #[error("it is an SSH key, and iron takes Ed25519 keys in PEM; make one with `iron keygen`")]
    Ssh,
    /// Anything else, a key of another algorithm included.
    #[error("it is not one whole Ed25519 key in PEM, as `iron keygen` writes")]
    Unrecognised,
}
