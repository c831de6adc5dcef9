//! Builds a [`Json`] tree, and stops at the limits on its depth, width and size.

use jiter::{Jiter, JiterError, Peek};

use crate::json::Json;
use crate::limits::{self, Excess, MAX_KEYS};
use crate::number;

pub(crate) const MAX_DEPTH: usize = 128;

/// Why parsing stopped.
pub(crate) enum Stop {
    Syntax(JiterError),
    TooDeep,
    TooMuch(Excess),
}

impl From<JiterError> for Stop {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

pub(crate) struct Parser<'a> {
    pub from: Jiter<'a>,
    bytes: &'a [u8],
    /// Where in `bytes` the reading of `from` began. Its own indexes count from there.
    pub offset: usize,
    /// How many values the input has had so far, in this document and those before it.
    pub values: usize,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(bytes: &'a [u8], values: usize) -> Self {
        Self { from: Jiter::new(bytes).with_allow_inf_nan(), bytes, offset: 0, values }
    }

    pub(crate) fn index(&self) -> usize {
        self.offset + self.from.current_index()
    }

    /// Takes a bare `nan`, `-inf` or the like. jiter keeps no state but its place, so it can be
    /// started again after the word.
    fn non_finite(&mut self) -> Option<f64> {
        let rest = &self.bytes[self.index()..];
        let unsigned = rest.strip_prefix(b"-").or(rest.strip_prefix(b"+")).unwrap_or(rest);
        if !matches!(unsigned, [b'n' | b'N' | b'i' | b'I', ..] | [b'1', b'.', b'#', ..]) {
            return None;
        }
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.#()".contains(byte);
        let length = rest.iter().take_while(is_part).count();
        let value = number::non_finite(str::from_utf8(&rest[..length]).ok()?)?;
        self.offset = self.index() + length;
        self.from = Jiter::new(&self.bytes[self.offset..]).with_allow_inf_nan();
        Some(value)
    }

    /// Parses the value that the parser stands at, inside `depth` lists and objects.
    pub(crate) fn value(&mut self, at: Peek, depth: usize) -> Result<Json, Stop> {
        self.values += 1;
        limits::check_values(self.values).map_err(Stop::TooMuch)?;
        Ok(match at {
            Peek::Array | Peek::Object if depth >= MAX_DEPTH => return Err(Stop::TooDeep),
            Peek::Array => {
                let mut items = Vec::new();
                let mut next = self.from.known_array()?;
                while let Some(at) = next {
                    items.push(self.value(at, depth + 1)?);
                    next = self.from.array_step()?;
                }
                Json::List(fitted(items))
            }
            Peek::Object => {
                let mut fields = Vec::new();
                let mut next = self.from.known_object()?.map(Box::from);
                while let Some(key) = next {
                    if fields.len() == MAX_KEYS {
                        return Err(Stop::TooMuch(Excess::Keys));
                    }
                    let at = self.from.peek()?;
                    fields.push((key, self.value(at, depth + 1)?));
                    next = self.from.next_key()?.map(Box::from);
                }
                Json::Object(fitted(fields))
            }
            Peek::String => Json::Text(self.from.known_str()?.into()),
            _ if let Some(value) = self.non_finite() => Json::Number(value),
            Peek::Null => self.from.known_null().map(|()| Json::Null)?,
            Peek::True | Peek::False => Json::Bool(self.from.known_bool(at)?),
            _ => Json::Number(self.from.known_float(at)?),
        })
    }
}

/// Shrinking a short vector in place leaves a gap that is too small to use, which nearly doubles
/// the memory of a tree of small objects. So its items are moved to a new one.
fn fitted<T>(mut items: Vec<T>) -> Box<[T]> {
    if items.len() < 4 { items.drain(..).collect() } else { items.into() }
}
