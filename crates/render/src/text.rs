//! Keeps users' text from acting on whatever shows it.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;

/// Controls steer a terminal, and the others reorder or break the text around them.
pub(crate) fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line of text with its control characters spelled out, so that a terminal only shows them.
///
/// ```
/// assert_eq!(iron_render::printable("a\x1b[2Jb"), r"a\u{1b}[2Jb");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    replace(text, is_unsafe, |out, c| out.extend(c.escape_default()))
}

/// Users' text as every report shows it: without its secrets, and [`printable`].
pub(crate) fn presentable(text: &str) -> Cow<'_, str> {
    match iron_redact::text(text) {
        Cow::Borrowed(text) => printable(text),
        Cow::Owned(redacted) => printable(&redacted).into_owned().into(),
    }
}

/// Indented JSON without secrets. The controls that JSON allows as they are get escaped too.
pub(crate) fn json(value: &impl Serialize) -> String {
    let mut text = serde_json::to_string_pretty(value).expect("reports have only text keys");
    text.push('\n');
    if let Cow::Owned(redacted) = iron_redact::json(&text) {
        text = redacted;
    }
    let escape = |out: &mut String, c: char| _ = write!(out, "\\u{:04x}", c as u32);
    match replace(&text, |c| c >= '\x7f' && is_unsafe(c), escape) {
        Cow::Owned(escaped) => escaped,
        Cow::Borrowed(_) => text,
    }
}

pub(crate) fn replace(
    text: &str,
    is_special: impl Fn(char) -> bool,
    spell: impl Fn(&mut String, char),
) -> Cow<'_, str> {
    if !text.contains(&is_special) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if is_special(c) { spell(&mut out, c) } else { out.push(c) }
    }
    Cow::Owned(out)
}

/// `1 row`, `1,200 rows`.
pub(crate) fn plural(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", crate::number::whole(count), if count == 1 { "" } else { "s" })
}

/// The text, cut to at most `limit` characters. Secrets go first, since half of one is hard to know.
pub(crate) fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    let text = iron_redact::text(text);
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => text,
    }
}

/// The same for a name, which loses its middle, since names often differ only at the end.
pub(crate) fn clip_middle(name: &str, limit: usize) -> String {
    let name = iron_redact::text(name);
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= limit {
        return name.into_owned();
    }
    let (start, end) = (&letters[..limit / 2], &letters[letters.len() - limit / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_holds_no_raw_control_and_reads_back_the_same() {
        let name = "a\u{9b}2J\u{202e}\x1b\x7f µs";
        let text = json(&name);
        assert!(!text.trim_end().contains(is_unsafe), "{text:?}");
        assert_eq!(serde_json::from_str::<String>(&text).unwrap(), name);
    }
}
