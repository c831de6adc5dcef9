//! Whom to trust, and what to say of a signer.

use std::path::PathBuf;

use iron_envelope::signature::PublicKey;
use iron_runner::Config;

use crate::error::{Error, Result};
use crate::ui;

/// The keys of `--key`, or else those of `iron.toml`.
pub(crate) fn trusted_keys(given: &[PathBuf], config: Option<&Config>) -> Result<Vec<PublicKey>> {
    let Some(config) = config.filter(|_| given.is_empty()) else {
        return given.iter().map(|path| Ok(PublicKey::load(path)?)).collect();
    };
    let key = |entry: &String| {
        let loaded =
            PublicKey::parse(entry).or_else(|_| PublicKey::load(&config.root().join(entry)));
        loaded.map_err(|error| Error::from(error).about("trusted_keys in iron.toml"))
    };
    config.trusted_keys().iter().map(key).collect()
}

/// Refuses a file whose signature is missing, broken or not from a trusted key.
pub(crate) fn check(bytes: &[u8], origin: &str, trusted: &[PublicKey]) -> Result<()> {
    let verified = iron_ingest::signature::verify(bytes, trusted);
    let verified = verified.map_err(|error| Error::from(error).about(origin))?;
    let signer = verified.signer.fingerprint();
    if verified.trusted {
        ui::note(format!("{origin} is signed by the trusted key {signer}"));
    } else {
        ui::warn(format!(
            "{origin} is intact and signed by {signer}, but nobody vouched for that key"
        ));
    }
    Ok(())
}
