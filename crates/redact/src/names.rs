//! What a name says about the value that it is given.

/// How likely a value is to be a secret, before looking at it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Secrecy {
    /// `DB_PASSWORD`.
    Certain,
    /// `API_KEY`, but also `ms_per_token`.
    Likely,
    /// A bare `key`, which is as often a kind of key in a map.
    Ambiguous,
    /// A macro or an environment variable, whose name says nothing either way.
    Variable,
    /// Any other name that says nothing.
    Unknown,
    /// `CFLAGS` or `BUILD_TYPE`.
    Harmless,
}

/// These count at the end of a longer word too, as in `PGPASSWORD`.
const CERTAIN: [&str; 10] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "secrets",
    "credential",
    "credentials",
    "apikey",
    "authorization",
    "bearer",
];

/// These count only as the last word, since `key_size` and `token_count` are no secrets.
const LIKELY: [&str; 14] = [
    "key",
    "token",
    "pass",
    "pw",
    "pwd",
    "auth",
    "cred",
    "creds",
    "cookie",
    "session",
    "sig",
    "signature",
    "dsn",
    "webhook",
];

const AMBIGUOUS: [&str; 6] = ["key", "pass", "auth", "session", "sig", "signature"];

/// The last words of the variables that people vary in a benchmark, and want to read in a report.
const HARMLESS: [&str; 36] = [
    "allocator",
    "arch",
    "backend",
    "cc",
    "compiler",
    "cxx",
    "device",
    "devices",
    "dtype",
    "engine",
    "feature",
    "features",
    "format",
    "godebug",
    "goexperiment",
    "impl",
    "lang",
    "level",
    "log",
    "malloc",
    "mode",
    "model",
    "options",
    "opts",
    "path",
    "platform",
    "precision",
    "preload",
    "profile",
    "shape",
    "size",
    "target",
    "toolchain",
    "type",
    "tz",
    "version",
];

pub(crate) fn secrecy(name: &str) -> Secrecy {
    let name = name.trim_start_matches('-');
    // A number tells two of a kind apart, as in `TOKEN_2`.
    let stem = name.trim_end_matches(|c: char| !c.is_alphabetic());
    let last = last_word(stem);
    let is_in = |list: &[&str]| list.iter().any(|known| known.eq_ignore_ascii_case(last));
    let is_certain = |word: &str| CERTAIN.iter().any(|known| ends_with(word, known));
    if is_certain(last) {
        Secrecy::Certain
    } else if AMBIGUOUS.contains(&name) {
        Secrecy::Ambiguous
    } else if is_in(&LIKELY) || ends_with(last, "token") || last.ends_with("KEY") {
        Secrecy::Likely
    } else if is_in(&HARMLESS) || ends_with(last, "flags") {
        Secrecy::Harmless
    } else if stem.split(['_', '-', '.']).any(is_certain) {
        Secrecy::Likely
    } else {
        Secrecy::Unknown
    }
}

/// `key` of `api_key`, and `Key` of `apiKey`.
fn last_word(name: &str) -> &str {
    let word = name.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or(name);
    let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    word.as_bytes().windows(2).rposition(is_hump).map_or(word, |at| &word[at + 1..])
}

fn ends_with(word: &str, end: &str) -> bool {
    let tail = word.len().checked_sub(end.len()).and_then(|at| word.get(at..));
    tail.is_some_and(|tail| tail.eq_ignore_ascii_case(end))
}
