//! Finds the JSON in a text that may also hold a title, log lines or more JSON.

use std::ops::Range;

use iron_envelope::{Caveat, CaveatKind};
use jiter::{JiterErrorType, LinePosition, Peek};
use memchr::{memchr, memchr_iter, memchr2, memrchr};

use crate::error::Fault;
use crate::json::Json;
use crate::limits;
use crate::parser::{MAX_DEPTH, Parser, Stop};

/// The record of a break takes as much memory as this many values, and counts as them.
const VALUES_PER_BREAK: usize = 8;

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
    values: usize,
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
        let mut parser = Parser::new(rest, self.values);
        let mut rows = Vec::new();
        let outcome = parse_top(&mut parser, &mut rows);
        self.values = parser.values;
        limits::check_values(self.values + VALUES_PER_BREAK * self.breaks.len())?;
        let place_of = |index| {
            let position = LinePosition::find(rest, index);
            format!("line {}, column {}", line + position.line - 1, position.column)
        };
        let (error, between_rows) = match outcome {
            Ok(value) => {
                let end = start + parser.index();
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
            Err((Stop::Syntax(error), between_rows)) => (error, between_rows),
            Err((Stop::TooMuch(excess), _)) => return Err(excess.into()),
            Err((Stop::TooDeep, _)) => {
                let cause =
                    format!("the JSON is nested more than {MAX_DEPTH} levels deep, the limit");
                return Err(Fault::at(place_of(parser.index()), cause));
            }
        };
        let index = (parser.offset + error.index).min(rest.len());
        let cause = match &error.error_type {
            _ if index == rest.len() => "the JSON ends too early; it may be truncated".into(),
            JiterErrorType::JsonError(kind) => format!("invalid JSON: {kind}"),
            JiterErrorType::WrongType { .. } => "invalid JSON: expected a value".into(),
        };
        self.breaks.push(Break { place: place_of(index), cause, between_rows });
        if !rows.is_empty() {
            let span = start..start + index;
            self.found.push(Document { value: Json::List(rows.into()), line, span });
        }
        // A line that was cut short is only noticed on the next, which may be whole.
        let line_of_error = memrchr(b'\n', &rest[..index]).map_or(0, |newline| newline + 1);
        Ok(next_line(bytes, start).max(start + line_of_error))
    }

    /// For a format with a row on each line, where a broken line loses no other.
    pub(crate) fn caveat_for_breaks(&self) -> Option<Caveat> {
        let (first, rest) = self.breaks.split_first()?;
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let message = format!("{}{more} could not be read: {}", first.place, first.cause);
        Some(Caveat::new(CaveatKind::UnreadInput, message))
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
fn parse_top(parser: &mut Parser<'_>, rows: &mut Vec<Json>) -> Result<Json, (Stop, bool)> {
    let at = parser.from.peek().map_err(|error| (error.into(), false))?;
    if at != Peek::Array {
        return parser.value(at, 0).map_err(|stop| (stop, false));
    }
    let mut next = parser.from.known_array();
    while let Some(at) = next.map_err(|error| (error.into(), true))? {
        rows.push(parser.value(at, 1).map_err(|stop| (stop, at != Peek::Object))?);
        next = parser.from.array_step();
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
