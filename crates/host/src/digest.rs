//! Hashes that tell whether a text or a file is the same as before.

use std::path::Path;
use std::{fs, io};

use serde::Serialize;
use sha2::{Digest, Sha256};

/// Sixteen hexadecimal digits of the SHA-256 of its JSON. Stored files hold these.
pub fn short_digest(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("it has only text keys");
    format!("{:x}", Sha256::digest(json))[..16].to_owned()
}

/// The SHA-256 of its contents, in hexadecimal.
pub fn digest_of_file(path: &Path) -> io::Result<String> {
    let mut digest = Sha256::new();
    io::copy(&mut io::BufReader::with_capacity(1 << 20, fs::File::open(path)?), &mut digest)?;
    Ok(format!("{:x}", digest.finalize()))
}
