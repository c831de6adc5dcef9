//! A JSON tree that holds what benchmark tools really write: bare `NaN`, integers of any size
//! and repeated keys.

use crate::number::{BadNumber, Marks};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Json {
    Null,
    Bool(bool),
    Number(f64),
    Text(Box<str>),
    List(Box<[Json]>),
    Object(Box<[(Box<str>, Json)]>),
}

impl Json {
    /// The first field of this name, or else one that has it in another letter case.
    pub(crate) fn find(&self, name: &str) -> Option<&Self> {
        let exact = self.fields().find(|(key, _)| *key == name);
        let similar = || self.fields().find(|(key, _)| key.eq_ignore_ascii_case(name));
        exact.or_else(similar).map(|(_, value)| value)
    }

    /// A field, or null where there is none.
    pub(crate) fn get(&self, name: &str) -> &Self {
        self.find(name).unwrap_or(&Self::Null)
    }

    /// The value at a path such as `timing.median` or `runs.0`. A key may itself hold dots.
    pub(crate) fn at(&self, path: &str) -> Option<&Self> {
        let step = |name: &str| match self {
            Self::List(items) => items.get(name.parse::<usize>().ok()?),
            _ => self.find(name),
        };
        let deeper = |(dot, _)| step(&path[..dot])?.at(&path[dot + 1..]);
        step(path).or_else(|| path.match_indices('.').find_map(deeper))
    }

    pub(crate) fn has(&self, names: &[&str]) -> bool {
        names.iter().all(|name| self.find(name).is_some())
    }

    /// Whether this is a list in which some row has all these fields.
    pub(crate) fn has_row(&self, names: &[&str]) -> bool {
        self.items().iter().any(|row| row.has(names))
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        let fields = if let Self::Object(fields) = self { &fields[..] } else { &[] };
        fields.iter().map(|(key, value)| (&**key, value))
    }

    pub(crate) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// Text that is not blank.
    pub(crate) fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text.trim()).filter(|t| !t.is_empty()) } else { None }
    }

    /// A number, also one in quotes.
    pub(crate) fn as_number(&self) -> Option<f64> {
        self.figure().ok().filter(|_| !self.is_null())
    }

    /// A single value as text. `1.0` and `1` are spelled alike, so that they make one key.
    pub(crate) fn label(&self) -> Option<String> {
        match self {
            Self::Bool(value) => Some(value.to_string()),
            Self::Number(value) => Some(value.to_string()),
            _ => self.as_str().map(str::to_owned),
        }
    }

    /// A measured value. Null is how strict writers spell NaN.
    pub(crate) fn figure(&self) -> Result<f64, String> {
        match self {
            Self::Null => Ok(f64::NAN),
            Self::Number(value) => Ok(*value),
            Self::Text(text) => Marks::UnsureOfComma.parse(text).map_err(|bad| match bad {
                BadNumber::NotANumber => self.mismatch("a number"),
                ambiguous => ambiguous.to_string(),
            }),
            _ => Err(self.mismatch("a number")),
        }
    }

    pub(crate) fn figures(&self) -> Result<Vec<f64>, String> {
        self.as_list()?.iter().map(Self::figure).collect()
    }

    pub(crate) fn as_list(&self) -> Result<&[Self], String> {
        if let Self::List(items) = self { Ok(items) } else { Err(self.mismatch("a list")) }
    }

    /// Reads a field that must be there, and names it in any complaint.
    pub(crate) fn need<'a, T>(
        &'a self,
        path: &str,
        read: impl FnOnce(&'a Self) -> Result<T, String>,
    ) -> Result<T, String> {
        let value = self.at(path).ok_or_else(|| format!("`{path}` is missing"))?;
        read(value).map_err(|cause| format!("`{path}`: {cause}"))
    }

    pub(crate) fn number(&self, path: &str) -> Result<f64, String> {
        self.need(path, Self::figure)
    }

    pub(crate) fn list(&self, path: &str) -> Result<&[Self], String> {
        self.need(path, Self::as_list)
    }

    pub(crate) fn text(&self, path: &str) -> Result<String, String> {
        self.need(path, |value| value.label().ok_or_else(|| value.mismatch("some text")))
    }

    pub(crate) fn text_at(&self, path: &str) -> Option<String> {
        self.at(path)?.label()
    }

    /// The value itself is left out, since the message may be saved in a public baseline.
    pub(crate) fn mismatch(&self, expected: &str) -> String {
        let found = match self {
            Self::Null => "null",
            Self::Bool(_) => "true or false",
            Self::Number(_) => "a number",
            Self::Text(_) if self.as_str().is_none() => "a blank",
            Self::Text(_) => "text",
            Self::List(_) => "a list",
            Self::Object(_) => "an object",
        };
        format!("expected {expected}, found {found}")
    }
}
