//! Finds the JSON in a text that may also hold a title, log lines or more JSON.

use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType as Kind, LinePosition, Peek};
use memchr::{memchr, memchr_iter, memchr2, memrchr};

use crate::error::Fault;
use crate::json::{Json, MAX_DEPTH};

pub(crate) struct Document {
    pub value: Json,
    pub line: usize,
    pub span: Range<usize>,
}

/// JSON that starts well and then goes wrong.
pub(crate) struct Break {
    pub place: String,
    pub cause: String,
    /// It falls between two rows of a list, so the rows around it are whole.
    pub between_rows: bool,
}

impl Break {
    pub(crate) fn fault(&self) -> Fault {
        Fault::at(&self.place, &self.cause)
    }
}

#[derive(Default)]
pub(crate) struct Documents {
    pub found: Vec<Document>,
    pub breaks: Vec<Break>,
}

impl Documents {
    /// Scanning resumes where the last attempt stopped, so it takes linear time.
    pub(crate) fn scan(text: &str) -> Result<Self, Fault> {
        let bytes = text.as_bytes();
        let mut documents = Self::default();
        let (mut at, mut line, mut counted) = (0, 1, 0);
        while let Some(distance) = memchr2(b'{', b'[', &bytes[at..]) {
            let bracket = at + distance;
            let before = bytes[at..bracket].iter().rev().find(|byte| !matches!(byte, b' ' | b'\t'));
            at = if matches!(before, None | Some(b'\n')) && opens_json(&bytes[bracket..]) {
                let start = memrchr(b'\n', &bytes[at..bracket]).map_or(at, |end| at + end + 1);
                line += memchr_iter(b'\n', &bytes[counted..start]).count();
                counted = start;
                documents.take(bytes, start, line)?
            } else {
                next_line(bytes, bracket)
            };
        }
        Ok(documents)
    }

    /// Takes the document at `start`, and returns where to go on.
    fn take(&mut self, bytes: &[u8], start: usize, line: usize) -> Result<usize, Fault> {
        let rest = &bytes[start..];
        let mut parser = Jiter::new(rest).with_allow_inf_nan();
        let mut rows = Vec::new();
        let (error, between_rows) = match parse_top(&mut parser, &mut rows) {
            Ok(value) => {
                let end = start + parser.current_index();
                self.found.push(Document { value, line, span: start..end });
                let after = bytes[end..].trim_ascii_start();
                if let Some(&stray @ (b',' | b']' | b'}')) = after.first() {
                    let skipped = memchr_iter(b'\n', &bytes[start..bytes.len() - after.len()]);
                    self.breaks.push(Break {
                        place: format!("line {}", line + skipped.count()),
                        cause: format!("invalid JSON: a stray `{}`", stray as char),
                        between_rows: true,
                    });
                }
                return Ok(end);
            }
            Err(failure) => failure,
        };
        let index = error.index.min(rest.len());
        let position = LinePosition::find(rest, index);
        let place = format!("line {}, column {}", line + position.line - 1, position.column);
        if error.error_type == JiterErrorType::JsonError(Kind::RecursionLimitExceeded) {
            let cause = format!("the JSON is nested more than {MAX_DEPTH} levels deep, the limit");
            return Err(Fault::at(place, cause));
        }
        let cause = match &error.error_type {
            _ if index == rest.len() => "the JSON ends too early; it may be truncated".into(),
            JiterErrorType::JsonError(kind) => format!("invalid JSON: {kind}"),
            JiterErrorType::WrongType { .. } => "invalid JSON: expected a value".into(),
        };
        self.breaks.push(Break { place, cause, between_rows });
        if !rows.is_empty() {
            let span = start..start + index;
            self.found.push(Document { value: Json::List(rows.into()), line, span });
        }
        // A line that was cut short is only noticed on the next, which may be whole.
        let line_of_error = memrchr(b'\n', &rest[..index]).map_or(0, |newline| newline + 1);
        Ok(next_line(bytes, start).max(start + line_of_error))
    }

    pub(crate) fn has_list(&self) -> bool {
        self.found.iter().any(|document| matches!(document.value, Json::List(_)))
    }

    /// The rows of a format that has one a line or a list of them, each with its place.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (String, &Json)> {
        self.found.iter().flat_map(|document| {
            let (value, line) = (&document.value, document.line);
            let alone = matches!(value, Json::Object(_)).then(|| (format!("line {line}"), value));
            let listed = value.items().iter().enumerate();
            listed.map(|(index, row)| (format!("[{index}]"), row)).chain(alone)
        })
    }
}

/// An error says whether it fell between two rows of a list; `rows` keeps those before it.
fn parse_top(parser: &mut Jiter<'_>, rows: &mut Vec<Json>) -> Result<Json, (JiterError, bool)> {
    let at = parser.peek().map_err(|error| (error, false))?;
    if at != Peek::Array {
        return Json::parse(parser, at, 0).map_err(|error| (error, false));
    }
    let mut next = parser.known_array();
    while let Some(at) = next.map_err(|error| (error, true))? {
        rows.push(Json::parse(parser, at, 1).map_err(|error| (error, at != Peek::Object))?);
        next = parser.array_step();
    }
    Ok(Json::List(std::mem::take(rows).into()))
}

/// Log lines start with brackets too: `[INFO]`, `[ 50%]`, `{x=1}`.
fn opens_json(rest: &[u8]) -> bool {
    match rest {
        [b'{', inside @ ..] => matches!(inside.trim_ascii_start(), [] | [b'"' | b'}', ..]),
        [b'[', inside @ ..] => match inside.trim_ascii_start() {
            [] | [b'{', ..] | [b'[', b'[' | b'{', ..] => true,
            [b']', after @ ..] => after.trim_ascii_start().is_empty(),
            _ => false,
        },
        _ => false,
    }
}

fn next_line(bytes: &[u8], at: usize) -> usize {
    memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |newline| at + newline + 1)
}
