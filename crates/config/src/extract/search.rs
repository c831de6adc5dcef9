//! Finds values in a command's output.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde_json::Value;

/// What one run put out. It is decoded only if something is looked for in it.
#[derive(Default)]
pub struct Output<'a> {
    pub stdout: &'a [u8],
    /// Where values are looked for, in order.
    streams: Vec<&'a [u8]>,
    texts: OnceCell<Vec<Cow<'a, str>>>,
}

impl<'a> Output<'a> {
    /// Where the command wrote a file of results, only that is searched.
    pub fn new(stdout: &'a [u8], stderr: &'a [u8], file: Option<&'a [u8]>) -> Self {
        let streams = file.map_or(vec![stdout, stderr], |file| vec![file]);
        Self { stdout, streams, texts: OnceCell::new() }
    }

    fn texts(&self) -> &[Cow<'a, str>] {
        let decode = |bytes: &&'a [u8]| iron_readers::plain::text(bytes);
        self.texts.get_or_init(|| self.streams.iter().map(decode).collect())
    }
}

#[derive(Debug)]
pub(super) enum Search {
    Regex(Regex),
    Pointer(String),
}

impl Search {
    /// None where neither is given.
    pub(super) fn new(
        regex: &Option<String>,
        pointer: &Option<String>,
    ) -> Option<Result<Self, String>> {
        Some(match (regex, pointer) {
            (None, None) => return None,
            (Some(_), Some(_)) => Err("give `regex` or `pointer`, not both".into()),
            (Some(pattern), None) => match RegexBuilder::new(pattern).multi_line(true).build() {
                Ok(regex) => Ok(Self::Regex(regex)),
                Err(error) => Err(error.to_string()),
            },
            (None, Some(pointer)) if pointer.is_empty() || pointer.starts_with('/') => {
                Ok(Self::Pointer(pointer.clone()))
            }
            (None, Some(pointer)) => {
                Err(format!("a JSON pointer is written \"/{}\"", pointer.replace('.', "/")))
            }
        })
    }

    /// Every match in the first stream that has any. There is at least one.
    pub(super) fn find(&self, output: &Output<'_>) -> Result<Vec<String>, String> {
        let mut found = output.texts().iter().map(|text| self.find_in(text));
        found.find(|matches| !matches.is_empty()).ok_or_else(|| match self {
            Self::Regex(regex) => format!("the pattern `{regex}` matched nothing in the output"),
            Self::Pointer(pointer) => format!("no JSON in the output has a value at {pointer}"),
        })
    }

    /// As `find`, but a JSON list stands for its items.
    pub(super) fn find_samples(&self, output: &Output<'_>) -> Result<Vec<String>, String> {
        let matches = self.find(output)?;
        let Self::Pointer(pointer) = self else { return Ok(matches) };
        let items = |text: String| match serde_json::from_str::<Vec<f64>>(&text) {
            Ok(list) => list.iter().map(f64::to_string).collect(),
            Err(_) => vec![text],
        };
        let samples: Vec<String> = matches.into_iter().flat_map(items).collect();
        if samples.is_empty() {
            Err(format!("the list at {pointer} is empty"))
        } else {
            Ok(samples)
        }
    }

    fn find_in(&self, text: &str) -> Vec<String> {
        match self {
            Self::Regex(regex) => {
                let group = |found: regex::Captures<'_>| {
                    let mut groups = found.iter().skip(usize::from(regex.captures_len() > 1));
                    groups.find_map(|group| Some(group?.as_str().trim().to_owned()))
                };
                regex.captures_iter(text).filter_map(group).collect()
            }
            Self::Pointer(pointer) => {
                let value = |mut document: Value| match document.pointer_mut(pointer)?.take() {
                    Value::Null => None,
                    Value::String(text) => Some(text),
                    other => Some(other.to_string()),
                };
                documents(&quote_non_finite(text)).filter_map(value).collect()
            }
        }
    }
}

/// C and Python write `nan` and `Infinity` bare. In quotes, they fail only their own metric.
fn quote_non_finite(text: &str) -> Cow<'_, str> {
    static STRING_OR_NON_FINITE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#""(?:[^"\\\n]|\\.)*"|(?i-u:[+-]?\b(?:nan(?:\(\w*\)|\b)|inf(?:inity)?\b))"#;
        Regex::new(pattern).expect("it is valid")
    });
    STRING_OR_NON_FINITE.replace_all(text, |found: &regex::Captures<'_>| match &found[0] {
        string if string.starts_with('"') => string.to_owned(),
        bare => format!("\"{bare}\""),
    })
}

/// The JSON values that start a line, with any log lines between them passed over.
fn documents(mut text: &str) -> impl Iterator<Item = Value> {
    std::iter::from_fn(move || {
        while !text.is_empty() {
            let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
            if text.starts_with(['{', '['])
                && let Some(Ok(value)) = values.next()
            {
                text = text[values.byte_offset()..].trim_start();
                return Some(value);
            }
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_nan_hides_no_other_value() {
        let text = r#"{"a": -nan, "b": 2, "c": "inf \" nan", "d": Infinity}"#;
        let at = |pointer: &str| Search::Pointer(pointer.into()).find_in(text).concat();
        assert_eq!(["/a", "/b", "/c", "/d"].map(at), ["-nan", "2", "inf \" nan", "Infinity"]);
    }
}
