//! Checks the signature of a result file, iron's own or InferenceBench's.
//!
//! iron verifies InferenceBench's method `dev-key`. The signed message is the SHA-256, in
//! lower-case hex, of the document without `signature`, as Python's `json.dumps(sort_keys=True,
//! separators=(",", ":"))` writes it. `signature.bundle` holds the Ed25519 signature in base64, and
//! `signature.certificate` holds the PEM key. Python tells `20.0` from `20`, so a formatter that
//! drops the `.0` breaks these signatures.
//!
//! The method `sigstore-cosign` needs Sigstore's certificate chain and log, so iron refuses it. Use
//! InferenceBench's own `bench verify` for those files.

mod python;

use iron_envelope::signature as own;
pub use iron_envelope::signature::{Error, PublicKey, Verified};
use jiter::{Jiter, JiterError, JsonValue, Peek};
use sha2::{Digest, Sha256};

use crate::documents::Documents;
use crate::error::Fault;
use crate::json::Json;
use crate::{limits, source};

const FIELD: &str = "signature";
/// InferenceBench's method with a plain key. Its other one needs Sigstore's servers.
const DEV_KEY: &str = "dev-key";

/// Checks that a file is as its signer left it. If any key is `trusted`, every other signer is
/// refused. A file of any format that holds no signature gives [`Error::Unsigned`].
///
/// Read the results from these same bytes: a file that is opened again may have changed.
pub fn verify(bytes: &[u8], trusted: &[PublicKey]) -> Result<Verified, Error> {
    let bytes = source::unpack(bytes, "the file").map_err(|e| Error::Unreadable(e.to_string()))?;
    // Not the readers' cleaned text: a signature covers what they strip, too.
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if let Err(excess) = limits::check_json(&text) {
        let may_be_signed = text.contains("\"signature\"");
        return Err(if may_be_signed {
            Error::Unreadable(excess.of("the file").to_string())
        } else {
            Error::Unsigned
        });
    }
    let mut json = Jiter::new(text.as_bytes()).with_allow_inf_nan();
    let block = match find_block(&mut json) {
        Ok(block) => block.ok_or(Error::Unsigned)?,
        Err(_) if !text.contains("\"signature\"") => return Err(Error::Unsigned),
        Err(error) => return Err(Error::Json(error.description(&json))),
    };
    if field(&block, "method").ok_or(Error::Unsigned)? != DEV_KEY {
        return own::verify(&text, trusted);
    }
    let required =
        |name| field(&block, name).ok_or_else(|| Error::Malformed(format!("it has no `{name}`")));
    let signer = PublicKey::parse(required("certificate")?)
        .map_err(|_| Error::Malformed("`certificate` is not an Ed25519 public key".into()))?;
    let body = python::dumps_without(FIELD, &text).map_err(Error::Json)?;
    let digest = format!("{:x}", Sha256::digest(body));
    Verified::check(digest.as_bytes(), required("bundle")?, signer, trusted)
}

/// Refuses a text in which any document has changed since it was signed.
pub(crate) fn refuse_if_edited(text: &str, documents: &Documents) -> Result<(), Fault> {
    let is_signed = |value: &Json| value.get(FIELD).get("method").as_str().is_some();
    for document in documents.found.iter().filter(|document| is_signed(&document.value)) {
        if let Err(error) = verify(text[document.span.clone()].as_bytes(), &[])
            && error.shows_an_edit()
        {
            return Err(iron_envelope::Error::Edited(error.to_string()).to_string().into());
        }
    }
    Ok(())
}

/// The value of the top-level `signature`, without building the rest of the document.
fn find_block<'j>(json: &mut Jiter<'j>) -> Result<Option<JsonValue<'j>>, JiterError> {
    if json.peek()? != Peek::Object {
        return Ok(None);
    }
    let mut key = json.known_object()?;
    while let Some(name) = key {
        if name == FIELD {
            return json.next_value().map(Some);
        }
        json.next_skip()?;
        key = json.next_key()?;
    }
    Ok(None)
}

fn field<'a>(block: &'a JsonValue, name: &str) -> Option<&'a str> {
    let JsonValue::Object(fields) = block else { return None };
    match &fields.iter().find(|(key, _)| key == name)?.1 {
        JsonValue::Str(text) => Some(text),
        _ => None,
    }
}
