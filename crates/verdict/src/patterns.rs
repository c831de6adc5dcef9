use globset::{Glob, GlobMatcher};

/// Globs that pick rows by the benchmark's label or name, or by the metric's name.
///
/// A pattern also matches the very text that it is, so names with brackets need no escaping.
#[derive(Debug, Clone, Default)]
pub struct Patterns(Vec<Pattern>);

#[derive(Debug, Clone)]
struct Pattern {
    text: String,
    glob: Option<GlobMatcher>,
}

impl Patterns {
    /// Whether there is no pattern.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a pattern matches one of `names` whole, or stands in one as a whole word, as
    /// `sdpa` does in `sdpa gqa=4`.
    pub fn finds(&self, names: &[&str]) -> bool {
        self.0.iter().any(|pattern| {
            names.iter().any(|name| pattern.matches(name) || has_word(name, &pattern.text))
        })
    }

    /// Whether a pattern could match a name that starts with `parent` and a slash. Only one that
    /// spells out another parent of the same family cannot, as `BenchmarkA/*` does for `BenchmarkB`.
    #[doc(hidden)]
    pub fn may_find_within(&self, parent: &str, family: &str) -> bool {
        self.0.iter().any(|pattern| {
            let literal = pattern.text.split(['*', '?', '[', '{', '\\', '/']).next().unwrap_or("");
            !literal.starts_with(family) || parent.starts_with(literal)
        })
    }

    /// How specific the closest pattern is that matches one of `names` whole.
    pub(crate) fn closest(&self, names: &[&str]) -> Option<usize> {
        let matching = self.0.iter().filter(|p| names.iter().any(|name| p.matches(name)));
        matching.map(|pattern| pattern.text.chars().filter(|&c| c != '*').count()).max()
    }
}

impl Pattern {
    fn matches(&self, name: &str) -> bool {
        self.text == name || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }
}

fn has_word(name: &str, word: &str) -> bool {
    !word.is_empty()
        && name.match_indices(word).any(|(at, _)| {
            !name[..at].ends_with(char::is_alphanumeric)
                && !name[at + word.len()..].starts_with(char::is_alphanumeric)
        })
}

impl<S: AsRef<str>> Extend<S> for Patterns {
    fn extend<I: IntoIterator<Item = S>>(&mut self, patterns: I) {
        self.0.extend(patterns.into_iter().map(|text| {
            let text = text.as_ref();
            Pattern {
                text: text.to_owned(),
                glob: Glob::new(text).ok().map(|g| g.compile_matcher()),
            }
        }));
    }
}

impl<S: AsRef<str>> FromIterator<S> for Patterns {
    fn from_iter<I: IntoIterator<Item = S>>(patterns: I) -> Self {
        let mut all = Self::default();
        all.extend(patterns);
        all
    }
}
