use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::{starts_with_digit, tidy};

/// Names that mean a different release every week.
const MOVING: &[&str] = &["latest", "main", "master", "nightly", "head", "stable", "dev"];

/// A runtime's version. Two are equal if they name one release, as `0.6` and `v0.6.0` do.
///
/// The order is total, so that lists are stable. For a commit, it does not say which came first.
#[derive(Debug, Clone)]
pub struct Version {
    text: String,
    key: Key,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key {
    /// A commit, or anything else that has no place in an order.
    Label(String),
    /// `b3421`.
    Build(u64),
    /// The numbers without trailing zeros, then the stages, which end with [`Stage::Final`].
    Release(Vec<u64>, Vec<(Stage, u64)>),
}

/// The order of Python's PEP 440, which agrees with semantic versions where both apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Stage {
    Dev,
    Alpha,
    Beta,
    Candidate,
    Final,
    Post,
}

impl Version {
    /// Reads a version of this runtime. Text that names no one release is a blank.
    pub(crate) fn parse(runtime: Option<&str>, text: &str) -> Option<Self> {
        let text = tidy(text).filter(|text| !MOVING.contains(&text.as_str()))?;
        let mut rest = text.as_str();
        for word in ["version", "is ", "release"] {
            rest = rest.strip_prefix(word).unwrap_or(rest).trim_start_matches([' ', ':']);
        }
        // A commit or a local tag may follow: `3421 (69c487f)`, `0.6.4+cu124`.
        let core = rest.split(['+', '(']).next().unwrap_or(rest).trim_end();
        if !is_commit(core) {
            if let Some(build) = build_number(core, runtime == Some("llama.cpp")) {
                // llama.cpp counts commits, and finds 0 in an archive and 1 in a shallow clone.
                let version = Self { text: format!("b{build}"), key: Key::Build(build) };
                return (build > 1).then_some(version);
            }
            if let Some(version) = release(core) {
                return Some(version);
            }
        }
        Some(Self { key: Key::Label(text.clone()), text })
    }

    /// The canonical spelling.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether this is known to have come before the other. A commit comes before nothing, and a
    /// build number is not compared with a dotted version.
    pub(crate) fn precedes(&self, other: &Self) -> bool {
        self.scheme().is_some() && self.scheme() == other.scheme() && self < other
    }

    /// Whether it has a place in its runtime's history, as a commit has not.
    pub fn is_ordered(&self) -> bool {
        self.scheme().is_some()
    }

    /// Versions can be put in order where this is the same.
    pub(crate) fn scheme(&self) -> Option<u8> {
        match self.key {
            Key::Label(_) => None,
            Key::Build(_) => Some(0),
            Key::Release(..) => Some(1),
        }
    }
}

pub(super) fn is_commit(text: &str) -> bool {
    let is_date = text.len() == 8 && text.starts_with("20") && text.parse::<u32>().is_ok();
    text.len() >= 7 && !is_date && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The number at the start, and what follows it.
fn number(text: &str) -> Option<(u64, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

fn build_number(text: &str, counts_builds: bool) -> Option<u64> {
    let marked = text.strip_prefix("build").or_else(|| text.strip_prefix('b'));
    let digits = marked.or(counts_builds.then(|| text.trim_start_matches('v')))?;
    let (build, rest) = number(digits.trim_start_matches([' ', ':', '-', '#', 'b']))?;
    (rest.is_empty() || rest.starts_with(['-', ' '])).then_some(build)
}

fn release(text: &str) -> Option<Version> {
    let text = text.strip_prefix('v').unwrap_or(text).trim_start_matches([' ', '.']);
    let (first, mut rest) = number(text)?;
    let mut numbers = vec![first];
    while let Some((next, after)) = rest.strip_prefix('.').and_then(number) {
        numbers.push(next);
        rest = after;
    }
    let mut canonical = text[..text.len() - rest.len()].to_owned();
    while numbers.len() > 1 && numbers.last() == Some(&0) {
        numbers.pop();
    }

    let mut stages = Vec::new();
    loop {
        rest = rest.trim_start_matches(['.', '-', '_', ' ']);
        if rest.is_empty() || is_commit(rest.strip_prefix('g').unwrap_or(rest)) {
            break;
        }
        let (word, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_alphabetic).count());
        let (stage, spelling) = match word {
            "dev" | "nightly" => (Stage::Dev, ".dev"),
            "a" | "alpha" => (Stage::Alpha, "a"),
            "b" | "beta" => (Stage::Beta, "b"),
            "rc" | "c" | "pre" | "preview" => (Stage::Candidate, "rc"),
            "post" | "rev" | "r" => (Stage::Post, ".post"),
            // `git describe` counts the commits since a tag: `0.6.4-12-g69c487f`.
            "" if starts_with_digit(after) => (Stage::Post, ".post"),
            _ => return None,
        };
        let count;
        (count, rest) = number(after.trim_start_matches(['.', '-', ' '])).unwrap_or((0, after));
        if word.is_empty() && rest == after {
            return None;
        }
        stages.push((stage, count));
        canonical += &format!("{spelling}{count}");
    }
    stages.push((Stage::Final, 0));
    Some(Version { text: canonical, key: Key::Release(numbers, stages) })
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Version {}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl Hash for Version {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(runtime: &str, text: &str) -> Version {
        Version::parse(Some(runtime), text).unwrap()
    }

    #[test]
    fn versions_order_as_their_project_means() {
        let vllm = "0.6.4.dev9 0.6.4.dev10 0.6.4a1 0.6.4-beta.2 0.6.4rc1.dev3 0.6.4rc1 0.6.4-rc.2 \
                    0.6.4 0.6.4.post1 0.6.4-12-g69c487f 0.6.4.1 0.6.10 0.7 0.10.0 1";
        for (runtime, history) in [("vllm", vllm), ("llama.cpp", "b999 3421 b10000")] {
            let versions: Vec<_> = history.split(' ').map(|text| version(runtime, text)).collect();
            for pair in versions.windows(2) {
                assert!(pair[0].precedes(&pair[1]) && !pair[1].precedes(&pair[0]), "{pair:?}");
            }
        }
    }

    #[test]
    fn spellings_of_one_release_are_equal() {
        for text in ["v0.6.0", "0.6", "0.6.0+cu124", "Version: 0.6.0"] {
            assert_eq!(version("vllm", text), version("vllm", "0.6.0"), "{text}");
        }
        for text in ["3421", "B3421", "build 3421", "b3421-69c487f", "version: 3421 (69c487f)"] {
            assert_eq!(version("llama.cpp", text).as_str(), "b3421", "{text}");
        }
    }

    #[test]
    fn what_has_no_order_is_given_none() {
        let build = version("llama.cpp", "b3421");
        for text in ["2739a71e", "b1234567", "1234567", "0.3.1", "0.3-99999999999999999999"] {
            let other = version("llama.cpp", text);
            assert!(!other.precedes(&build) && !build.precedes(&other), "{text}");
        }
        for text in ["latest", "main", "b1", "0"] {
            assert_eq!(Version::parse(Some("llama.cpp"), text), None, "{text}");
        }
    }
}
