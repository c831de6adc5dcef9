//! What a value's own shape says about it.

use crate::names::Secrecy;

/// How the access tokens of well-known services start. `eyJ` starts every JSON Web Token.
const TOKEN_STARTS: [&str; 16] = [
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "hf_",
    "xoxb-",
    "xoxp-",
    "npm_",
    "AKIA",
    "ASIA",
    "AIza",
    "eyJ",
];

/// No token, and no value that is taken for random, is shorter than this.
pub(crate) const SHORTEST_TOKEN: usize = 20;

/// A lone `…` is what the first release left of a secret.
const SWITCHES: [&str; 10] = ["", "…", "true", "false", "on", "off", "yes", "no", "none", "null"];

pub(crate) fn is_secret(secrecy: Secrecy, value: &str) -> bool {
    let is_word_of = |shortest| value.len() >= shortest && !is_number(value) && !is_path(value);
    let is_suspect = match secrecy {
        Secrecy::Certain => true,
        Secrecy::Likely => is_word_of(1),
        Secrecy::Variable => is_word_of(6),
        Secrecy::Ambiguous => is_word_of(8),
        Secrecy::Unknown => is_random(value),
        Secrecy::Harmless => false,
    };
    is_suspect && !SWITCHES.iter().any(|s| s.eq_ignore_ascii_case(value)) && !is_reference(value)
}

/// Whether a whole word is an access token. An identifier such as `hf_tokenizer_encode_batch` has
/// no long stretch without a separator.
pub(crate) fn is_token(word: &str) -> bool {
    const LONG_STRETCH: usize = 16;
    word.len() >= SHORTEST_TOKEN
        && TOKEN_STARTS.iter().any(|start| word.starts_with(start))
        && (word.split(['_', '-']).any(|part| part.len() >= LONG_STRETCH) || is_random(word))
}

/// `$TOKEN` or `{token}`, which only says where the value comes from.
fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let braced = value.trim_start_matches('$').strip_prefix('{').and_then(|v| v.strip_suffix('}'));
    braced
        .or(value.strip_prefix('$').filter(|v| !v.contains(char::is_lowercase)))
        .is_some_and(is_name)
}

/// `64`, `12.5ms` or `0,1`. A long run of digits that is no round size may be a code.
fn is_number(value: &str) -> bool {
    let digits = value.trim_end_matches(char::is_alphabetic);
    let is_size = |run: &str| {
        run.trim_end_matches('0').len() <= 5 || run.parse().is_ok_and(u64::is_power_of_two)
    };
    value.len() - digits.len() <= 3
        && digits.contains(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_digit() || ".,-+^x%".contains(c))
        && (digits.contains('.') || digits.split(|c: char| !c.is_ascii_digit()).all(is_size))
}

/// Base64 can start with a slash too.
fn is_path(value: &str) -> bool {
    let is_file = [".pub", ".pem", ".json", ".txt"].iter().any(|end| value.ends_with(end));
    is_file || ["/", "./", "../", "~/"].iter().any(|s| value.starts_with(s)) && !is_random(value)
}

/// Whether it has digits and both cases of letters, and changes between them at every other place.
/// A commit's hash has only one case, and a name in camel case changes less often.
fn is_random(value: &str) -> bool {
    let class =
        |byte: &u8| [byte.is_ascii_digit(), byte.is_ascii_uppercase(), byte.is_ascii_lowercase()];
    let bytes = value.as_bytes();
    let letters = || bytes.iter().filter(|byte| byte.is_ascii_alphanumeric());
    let changes = || letters().zip(letters().skip(1)).filter(|(a, b)| class(a) != class(b)).count();
    bytes.len() >= SHORTEST_TOKEN
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-".contains(byte))
        && (0..3).all(|kind| letters().any(|byte| class(byte)[kind]))
        && changes() * 2 >= bytes.len()
}
