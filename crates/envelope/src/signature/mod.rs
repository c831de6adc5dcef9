//! Ed25519 signatures over the canonical JSON (RFC 8785) of an envelope.
//!
//! They work on text, not on an [`Envelope`](crate::Envelope), so that fields which this release does not know are
//! covered and kept.
//!
//! A signed document has the field `signature`, whose `method` is `ed25519-jcs`. `value` is the
//! Ed25519 signature, in base64, of the canonical JSON (RFC 8785) of the whole document without
//! `signature`. `public_key` is the line inside the signer's `.pub` file. `method` names the
//! version of the scheme, and iron refuses one that it does not know.
//!
//! The signature covers the values and not their spelling. It still holds after a change of
//! indentation, key order, string escapes or line endings, and after `15.0` becomes `15`. It also
//! survives a byte-order mark, UTF-16 with such a mark, and gzip. It fails if any value is changed,
//! added or removed, even in a field that iron does not know.
//!
//! iron refuses a file in which a key appears twice, or in which `signature` has a further field.
//! It also refuses an integer that canonical JSON would round, such as 9007199254740993, so put
//! such a number in quotes.
//!
//! ```
//! use iron_envelope::Envelope;
//! use iron_envelope::signature::{self, PrivateKey};
//!
//! let key = PrivateKey::generate()?;
//! let signed = signature::sign(&Envelope::new(Vec::new()).to_json(), &key)?;
//! assert!(signature::verify(&signed, &[key.public_key()])?.trusted);
//! assert!(signature::verify(&signed.replace("null", "\"H100\""), &[]).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod document;
mod error;
mod key_error;
mod keys;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ed25519_dalek::Signature;
use serde::Deserialize;
use serde_json::{Value, json};

use self::document::FIELD;
pub use self::error::Error;
pub use self::key_error::{KeyError, KeyFault};
pub use self::keys::{PrivateKey, PublicKey};
use crate::{layout, parse};

/// Names the whole scheme, and so is its version: a change to any part needs a new name.
const METHOD: &str = "ed25519-jcs";

/// The signature does not cover this, so nothing else may ride in it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Block {
    #[serde(rename = "method")]
    _method: String,
    public_key: String,
    value: String,
}

/// A signature that holds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// The key that made it.
    pub signer: PublicKey,
    /// The signer is among the trusted keys. If not, the file is intact and anyone may have made it.
    pub trusted: bool,
}

impl Verified {
    /// Checks a base64 Ed25519 signature of a message: the last step of every signing method.
    /// If any key is `trusted`, every other signer is refused.
    pub fn check(
        message: &[u8],
        signature: &str,
        signer: PublicKey,
        trusted: &[PublicKey],
    ) -> Result<Self, Error> {
        let bytes = BASE64_STANDARD.decode(signature).unwrap_or_default();
        let signature = Signature::from_slice(&bytes)
            .map_err(|_| Error::Malformed("its value is not 64 bytes in base64".into()))?;
        if !signer.has_made(&signature, message) {
            return Err(Error::Mismatch);
        }
        let is_trusted = trusted.contains(&signer);
        if !is_trusted && !trusted.is_empty() {
            return Err(Error::Untrusted(signer));
        }
        Ok(Self { signer, trusted: is_trusted })
    }
}

/// The text of an envelope, with a signature in place of any that it had.
pub fn sign(text: &str, key: &PrivateKey) -> Result<String, Error> {
    parse::envelope(text).map_err(Error::NotAnEnvelope)?;
    let (mut body, _) = document::split(text)?;
    let value = BASE64_STANDARD.encode(key.sign(&document::canonical(&body)).to_bytes());
    let public_key = key.public_key().to_string();
    body.insert(
        FIELD.into(),
        json!({ "method": METHOD, "public_key": public_key, "value": value }),
    );
    Ok(layout::to_text(&Value::Object(body)))
}

/// Checks a signature made by [`sign`]. If any key is `trusted`, every other signer is refused.
pub fn verify(text: &str, trusted: &[PublicKey]) -> Result<Verified, Error> {
    let (body, block) = document::split(text)?;
    match block["method"].as_str() {
        Some(METHOD) => {}
        Some(other) => return Err(Error::Method(other.into())),
        None => return Err(Error::Unsigned),
    }
    let block = Block::deserialize(block).map_err(|error| Error::Malformed(error.to_string()))?;
    let signer = PublicKey::parse(&block.public_key)
        .map_err(|_| Error::Malformed("`public_key` is not an Ed25519 public key".into()))?;
    Verified::check(&document::canonical(&body), &block.value, signer, trusted)
}

/// An unsigned text passes, and so does one whose method this release cannot check.
pub(crate) fn refuse_if_edited(text: &str) -> Result<(), crate::Error> {
    #[derive(Deserialize)]
    struct Top {
        #[serde(default)]
        signature: Value,
    }

    // `Top` is an error only where the text has two signatures, which `verify` refuses.
    let is_unsigned = !text.contains("\"signature\"")
        || serde_json::from_str::<Top>(text).is_ok_and(|top| top.signature["method"] != METHOD);
    match (!is_unsigned).then(|| verify(text, &[])) {
        Some(Err(error)) if error.shows_an_edit() => Err(crate::Error::Edited(error.to_string())),
        _ => Ok(()),
    }
}
