use std::collections::HashSet;

use globset::{Glob, GlobMatcher};

/// Globs that pick rows by the benchmark's label or name, or by the metric's name.
///
/// A pattern also matches the very text that it is, so names with brackets need no escaping.
#[derive(Debug, Clone, Default)]
pub struct Patterns(Vec<Pattern>);

#[derive(Debug, Clone)]
struct Pattern {
    text: String,
    /// The text as a row's name would have it, if it holds a secret.
    redacted: Option<String>,
    glob: Option<GlobMatcher>,
    /// Where the pattern came from, for the rows that it matches.
    note: Option<String>,
}

impl Patterns {
    /// Whether a pattern matches one of `names` whole.
    pub fn matches(&self, names: &[&str]) -> bool {
        self.closest(names).is_some()
    }

    /// Whether a pattern is the very text `name`.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.text == name)
    }

    /// Whether there is no pattern.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a pattern matches one of `names` whole, or stands in one as a whole word, as
    /// `sdpa` does in `sdpa gqa=4`.
    pub fn finds(&self, names: &[&str]) -> bool {
        self.0.iter().any(|pattern| names.iter().any(|name| pattern.finds(name)))
    }

    /// Whether these patterns, as a filter, keep a row with these names. No pattern keeps all.
    pub fn keeps(&self, names: &[&str]) -> bool {
        self.is_empty() || self.finds(names)
    }

    /// The patterns that find none of these names.
    #[must_use]
    pub fn finding_none_of(&self, names: &[&str]) -> Self {
        Self(
            self.0
                .iter()
                .filter(|own| !names.iter().any(|name| own.finds(name)))
                .cloned()
                .collect(),
        )
    }

    /// Those of `parents` within which a pattern could match a name such as `PARENT/child`. All
    /// parents start with `family`. A pattern that matches some parents means only those.
    pub fn parents_to_search<'a>(&self, parents: &'a [String], family: &str) -> HashSet<&'a str> {
        let mut found = HashSet::new();
        for pattern in &self.0 {
            let all = || parents.iter().map(String::as_str);
            let literal = pattern.text.split(['*', '?', '[', '{', '\\', '/']).next().unwrap_or("");
            if all().any(|parent| pattern.finds(parent)) {
                found.extend(all().filter(|parent| pattern.finds(parent)));
            } else {
                // A report adds the count of cores to a parent's name, as in `BenchmarkSum-8`.
                let is_named = |parent: &str| {
                    parent.starts_with(literal)
                        || literal.strip_prefix(parent).is_some_and(|rest| rest.starts_with('-'))
                };
                found.extend(all().filter(|p| !literal.starts_with(family) || is_named(p)));
            }
        }
        found
    }

    /// Adds a pattern, with a note for each row that it matches whole.
    pub fn add_noted(&mut self, pattern: &str, note: String) {
        let added = Self::from_iter([pattern]).0.into_iter();
        self.0.extend(added.map(|pattern| Pattern { note: Some(note.clone()), ..pattern }));
    }

    /// The patterns that have a note, each with its note.
    pub fn noted(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|pattern| Some((&*pattern.text, pattern.note.as_deref()?)))
    }

    /// For each pattern that matches one of `names` whole, its note if it has one.
    pub(crate) fn notes<'a>(&'a self, names: &[&str]) -> impl Iterator<Item = Option<&'a str>> {
        let matching = self.0.iter().filter(|p| names.iter().any(|name| p.matches(name)));
        matching.map(|pattern| pattern.note.as_deref())
    }

    /// For each pattern that is the very text `name`, its note if it has one.
    pub(crate) fn notes_of_exactly(&self, name: &str) -> impl Iterator<Item = Option<&str>> {
        self.0.iter().filter(move |p| p.text == name).map(|pattern| pattern.note.as_deref())
    }

    /// How specific the closest pattern is that matches one of `names` whole.
    pub(crate) fn closest(&self, names: &[&str]) -> Option<usize> {
        let matching = self.0.iter().filter(|p| names.iter().any(|name| p.matches(name)));
        matching.map(|pattern| pattern.text.chars().filter(|&c| c != '*').count()).max()
    }
}

impl Pattern {
    fn finds(&self, name: &str) -> bool {
        // A filter may be copied from a report, and meets the names before they are redacted.
        let shown = iron_redact::has_mark(&self.text).then(|| iron_redact::text(name));
        let name = shown.as_deref().unwrap_or(name);
        self.matches(name) || has_word(name, &self.text)
    }

    fn matches(&self, name: &str) -> bool {
        self.text == name
            || self.redacted.as_deref() == Some(name)
            || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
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
                redacted: Some(iron_redact::text(text).into_owned()).filter(|own| own != text),
                glob: Glob::new(text).ok().map(|g| g.compile_matcher()),
                note: None,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_chooses_its_own_parents() {
        let parents = ["BenchA", "BenchB", "BenchC"].map(String::from);
        let searched = |patterns: &[&str]| {
            let found = Patterns::from_iter(patterns).parents_to_search(&parents, "Bench");
            std::collections::BTreeSet::from_iter(found).into_iter().collect::<String>()
        };
        assert_eq!(searched(&["*A"]), "BenchA");
        assert_eq!(searched(&["BenchA", "BenchB/*"]), "BenchABenchB");
        assert_eq!(searched(&["BenchB-8"]), "BenchB");
        assert_eq!(searched(&["*/16"]), "BenchABenchBBenchC");
    }
}
