//! Finds and fills the `{name}` placeholders of a command.

use std::ops::Range;

/// Holds a value's place while a command is split. No argument of a program can contain it.
pub(crate) const GAP: char = '\0';

/// A `{NAME}` that has a value.
pub(crate) struct Placeholder<'a> {
    pub span: Range<usize>,
    pub name: &'a str,
    pub value: String,
}

/// Puts the values back into words that were split with gaps in their places.
pub(crate) fn fill_gaps(words: &[String], placeholders: &[Placeholder<'_>]) -> Vec<String> {
    let mut values = placeholders.iter().map(|found| found.value.as_str());
    let fill = |word: &String| {
        let mut pieces = word.split(GAP);
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |word, piece| word + values.next().unwrap_or_default() + piece)
    };
    words.iter().map(fill).collect()
}

/// Braces around a name that has no value are passed over, since awk and JSON use them too.
pub(crate) fn placeholders(
    text: &str,
    may_start_at: impl Fn(usize) -> bool,
    value_of: impl Fn(&str) -> Option<String>,
) -> Vec<Placeholder<'_>> {
    let mut found: Vec<Placeholder<'_>> = Vec::new();
    for (at, _) in text.match_indices('{') {
        let Some((name, _)) = text[at + 1..].split_once('}') else { break };
        let is_free = found.last().is_none_or(|last| last.span.end <= at);
        if is_free
            && may_start_at(at)
            && !text[..at].ends_with('$')
            && let Some(value) = value_of(name)
        {
            found.push(Placeholder { span: at..at + name.len() + 2, name, value });
        }
    }
    found
}

pub(crate) fn replace<'a>(
    text: &str,
    replacements: impl Iterator<Item = (&'a Placeholder<'a>, String)>,
) -> String {
    let (mut filled, mut copied) = (String::with_capacity(text.len()), 0);
    for (placeholder, replacement) in replacements {
        filled.extend([&text[copied..placeholder.span.start], &replacement]);
        copied = placeholder.span.end;
    }
    filled + &text[copied..]
}
