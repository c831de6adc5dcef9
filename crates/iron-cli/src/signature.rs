//! Keys, whom to trust, and what to say of a signer.

use std::path::{Path, PathBuf};

use iron_envelope::signature::{Error as Refusal, KeyFault, PrivateKey, PublicKey, Verified};
use iron_runner::Config;

use crate::error::{Error, Result};
use crate::ui;

/// How the base64 of every Ed25519 public key starts, and of every private one.
const KEY_STARTS: [&str; 3] = ["-----", "MCowBQYDK2Vw", "MC4CAQAwBQYDK2Vw"];

/// A key that others can read still signs, since CI often writes its secrets that way.
pub(crate) fn private_key(path: &Path) -> Result<PrivateKey> {
    // Any message about the file would put the key itself in a log.
    if is_key_text(&path.to_string_lossy()) {
        return Err(Error::new("--key takes the key's file, not its text")
            .hint("for a key in a variable, pass --key <(printenv NAME)"));
    }
    let key = PrivateKey::load(path)?;
    #[cfg(unix)]
    if path.metadata().is_ok_and(|file| {
        file.is_file() && std::os::unix::fs::MetadataExt::mode(&file) & 0o044 != 0
    }) {
        ui::warn(format!("others can read the private key {}; `chmod 600` it", path.display()));
    }
    Ok(key)
}

/// The keys of `--key`, or else those of `iron.toml`.
fn trusted_keys(given: &[PathBuf], config: Option<&Config>) -> Result<Vec<PublicKey>> {
    let Some(config) = config.filter(|_| given.is_empty()) else {
        return given.iter().map(|path| Ok(PublicKey::load(path)?)).collect();
    };
    let key = |(index, entry): (usize, &String)| {
        let key = match PublicKey::parse(entry) {
            Err(KeyFault::Unrecognised) if !is_key_text(entry) => {
                PublicKey::load(&config.root().join(entry)).map_err(Error::from)
            }
            parsed => parsed.map_err(Error::from),
        };
        key.map_err(|error| {
            error.about(format!("entry {} of trusted_keys in iron.toml", index + 1))
        })
    };
    config.trusted_keys().iter().enumerate().map(key).collect()
}

fn is_key_text(text: &str) -> bool {
    KEY_STARTS.iter().any(|start| text.trim_start().starts_with(start))
}

/// Whose signatures are accepted.
pub(crate) struct Trust {
    keys: Vec<PublicKey>,
    any_signer: bool,
}

impl Trust {
    pub(crate) fn new(
        given: &[PathBuf],
        any_signer: bool,
        config: Option<&Config>,
    ) -> Result<Self> {
        Ok(Self { keys: trusted_keys(given, config)?, any_signer })
    }

    /// Refuses a file whose signature is missing, broken or not from an accepted signer.
    pub(crate) fn verify(&self, bytes: &[u8], origin: &str) -> Result<Verified> {
        let verified = iron_readers::signature::verify(bytes, &[]).and_then(|mut verified| {
            verified.trusted = self.keys.contains(&verified.signer);
            let is_accepted = verified.trusted || self.any_signer;
            if is_accepted { Ok(verified) } else { Err(Refusal::Untrusted(verified.signer)) }
        });
        verified.map_err(|refusal| {
            let hint = next_step(&refusal);
            Error::from(refusal).about(origin).hint(hint)
        })
    }

    /// As [`verify`](Self::verify), and says who signed beside another command's report.
    pub(crate) fn check(&self, bytes: &[u8], origin: &str) -> Result<()> {
        let verified = self.verify(bytes, origin)?;
        let say = if verified.trusted { ui::note } else { ui::warn };
        say(outcome(origin, &verified));
        Ok(())
    }
}

fn next_step(refusal: &Refusal) -> &'static str {
    match refusal {
        Refusal::Unsigned => "its author can sign it with `iron sign` or `iron snap --key`",
        Refusal::Untrusted(_) => {
            "if you know that signer, pass their public key with --key, or add it to trusted_keys \
             in iron.toml; --any-signer accepts whoever signed"
        }
        Refusal::Method(method) if method == "sigstore-cosign" => {
            "InferenceBench's `bench verify` checks Sigstore signatures"
        }
        Refusal::Method(_) => "a later iron may know that method",
        _ => "get the file again from whoever signed it",
    }
}

pub(crate) fn outcome(origin: &str, verified: &Verified) -> String {
    let signer = verified.signer.fingerprint();
    if verified.trusted {
        format!("{origin} is signed by the trusted key {signer}")
    } else {
        format!("{origin} is intact and signed by {signer}, but nobody vouched for that key")
    }
}
