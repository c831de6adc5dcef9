//! Key pairs, in the PEM files that OpenSSL also reads and writes.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{
    DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes,
};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use sha2::{Digest, Sha256};

use super::{KeyError, KeyFault};

/// A key takes about 120 bytes; this keeps a wrong file from being read whole.
const MAX_FILE_BYTES: u64 = 16 << 10;

/// The half of a key pair that signs. Its `Debug` shows only the public half.
#[derive(Debug)]
pub struct PrivateKey(SigningKey);

/// The half of a key pair that verifies. It displays as the one line inside its PEM file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PublicKey(Box<VerifyingKey>);

impl PrivateKey {
    /// A new key from the system's source of randomness.
    pub fn generate() -> Result<Self, KeyError> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| KeyError::Random(error.to_string()))?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    /// Reads a PKCS #8 PEM file, which may be a pipe.
    pub fn load(path: &Path) -> Result<Self, KeyError> {
        load(path, |text| {
            let key = der(text, "PRIVATE").and_then(|der| SigningKey::from_pkcs8_der(&der).ok());
            key.map(Self).ok_or_else(|| match PublicKey::parse(text) {
                Ok(_) => KeyFault::Public,
                Err(KeyFault::Private) => KeyFault::Unrecognised,
                Err(fault) => fault,
            })
        })
    }

    /// Writes this key to `path`, for its owner alone to read, and the public key to `path` with
    /// `.pub` added, which is returned. If either file exists, neither is written.
    pub fn save(&self, path: &Path) -> Result<PathBuf, KeyError> {
        // With the public key inside, as is this library's default, OpenSSL 3.0 cannot read it.
        let private = KeypairBytes { secret_key: self.0.to_bytes(), public_key: None };
        let private = private.to_pkcs8_pem(LineEnding::LF).expect("any seed can be encoded");
        let public = self.0.verifying_key().to_public_key_pem(LineEnding::LF);
        let public_path = path.with_added_extension("pub");
        create(path, &private, 0o600)?;
        create(&public_path, &public.expect("any key can be encoded"), 0o644).inspect_err(
            |_| {
                let _ = fs::remove_file(path);
            },
        )?;
        Ok(public_path)
    }

    /// The key that verifies what this one signs.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(Box::new(self.0.verifying_key()))
    }

    pub(super) fn sign(&self, message: &[u8]) -> Signature {
        self.0.sign(message)
    }
}

impl PublicKey {
    /// Reads a file that holds what [`parse`](Self::parse) takes.
    pub fn load(path: &Path) -> Result<Self, KeyError> {
        load(path, Self::parse)
    }

    /// Reads a PEM public key, or only the base64 line inside one.
    pub fn parse(text: &str) -> Result<Self, KeyFault> {
        let bytes = der(text, "PUBLIC").unwrap_or_default();
        match VerifyingKey::from_public_key_der(&bytes) {
            Ok(key) => Ok(Self(Box::new(key))),
            Err(_) if text.contains("BEGIN OPENSSH") || text.starts_with("ssh-") => {
                Err(KeyFault::Ssh)
            }
            Err(_) if text.contains("BEGIN ENCRYPTED") => Err(KeyFault::Encrypted),
            Err(_) if text.contains("PRIVATE KEY") => Err(KeyFault::Private),
            Err(_) => Err(KeyFault::Unrecognised),
        }
    }

    /// `SHA256:` and the hash of the key's DER form in hex, for people to compare.
    pub fn fingerprint(&self) -> String {
        format!("SHA256:{:x}", Sha256::digest(self.to_der()))
    }

    /// Strictly, because under a key of small order one signature fits many messages.
    pub(super) fn has_made(&self, signature: &Signature, message: &[u8]) -> bool {
        self.0.verify_strict(message, signature).is_ok()
    }

    fn to_der(&self) -> Vec<u8> {
        self.0.to_public_key_der().expect("any key can be encoded").into_vec()
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64_STANDARD.encode(self.to_der()))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({self})")
    }
}

/// Spacing is free, since a key pasted into a config file or a CI secret gets indented or joined.
fn der(text: &str, kind: &str) -> Option<Vec<u8>> {
    let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} {kind} KEY-----"));
    let text = text.trim();
    let body = text.strip_prefix(&begin).map_or(Some(text), |rest| rest.strip_suffix(&end))?;
    BASE64_STANDARD.decode(body.split_whitespace().collect::<String>()).ok()
}

fn load<K>(path: &Path, parse: impl Fn(&str) -> Result<K, KeyFault>) -> Result<K, KeyError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
        .map_err(|cause| KeyError::Read { path: path.into(), cause })?;
    parse(&encoding_rs::UTF_8.decode(&bytes).0)
        .map_err(|fault| KeyError::Invalid { path: path.into(), fault })
}

/// The mode is set as the file is made, so there is no moment at which others could open it.
#[cfg_attr(not(unix), expect(unused_variables))]
fn create(path: &Path, text: &str, mode: u32) -> Result<(), KeyError> {
    let failed = |cause| KeyError::Write { path: path.into(), cause };
    fs::create_dir_all(path.parent().unwrap_or(path)).map_err(failed)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    let mut file = match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            return Err(KeyError::Exists(path.into()));
        }
        opened => opened.map_err(failed)?,
    };
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).map_err(|cause| {
        let _ = fs::remove_file(path);
        failed(cause)
    })
}
