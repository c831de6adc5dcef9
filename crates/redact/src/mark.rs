//! What stands in a secret's place. Stored baselines hold these, so their form must not change.

use sha2::{Digest, Sha256};

const PREFIX: &str = "redacted-";

/// A shorter secret may be a password. It gets so few digits that they cannot single it out from a
/// dictionary, where one word in 65,536 fits them.
const SHORTEST_UNGUESSABLE: usize = 20;
const FEW_DIGITS: usize = 4;
const DIGITS: usize = 8;

pub(crate) fn of(secret: &str) -> String {
    let digits = if secret.len() < SHORTEST_UNGUESSABLE { FEW_DIGITS } else { DIGITS };
    format!("{PREFIX}{}", &format!("{:x}", Sha256::digest(secret))[..digits])
}

/// Whether something in this text seems to have been redacted.
pub fn has_mark(text: &str) -> bool {
    text.contains(PREFIX)
}

/// Punctuation may follow, as where a sentence quotes a name.
pub(crate) fn is_mark(text: &str) -> bool {
    text.strip_prefix(PREFIX).is_some_and(|marked| {
        let rest = marked.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        [FEW_DIGITS, DIGITS].contains(&(marked.len() - rest.len()))
            && !rest.contains(char::is_alphanumeric)
    })
}
