//! Builds a [`Json`] tree, and stops at the limits on its depth, width and size.

use jiter::{Jiter, JiterError, Peek};

use crate::json::Json;
use crate::limits::{self, Excess, MAX_KEYS};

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
    /// How many values the input has had so far, in this document and those before it.
    pub values: usize,
}

impl Parser<'_> {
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
            Peek::Null => self.from.known_null().map(|()| Json::Null)?,
            Peek::True | Peek::False => Json::Bool(self.from.known_bool(at)?),
            Peek::String => Json::Text(self.from.known_str()?.into()),
            _ => Json::Number(self.from.known_float(at)?),
        })
    }
}

/// Shrinking a short vector in place leaves a gap that is too small to use, which nearly doubles
/// the memory of a tree of small objects. So its items are moved to a new one.
fn fitted<T>(mut items: Vec<T>) -> Box<[T]> {
    if items.len() < 4 { items.drain(..).collect() } else { items.into() }
}
