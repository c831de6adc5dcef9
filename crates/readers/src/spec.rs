//! What a format's module says of it: its name, how to recognise it, and its reader.

use iron_envelope::{Caveat, CaveatKind, Envelope};

use crate::documents::{Document, Documents};
use crate::error::Fault;
use crate::json::Json;
use crate::limits;

type TextReader = fn(&str) -> Result<Envelope, Fault>;

#[derive(Clone, Copy)]
pub(crate) struct Spec {
    pub name: &'static str,
    pub json: JsonSign,
    pub is_in_text: Option<fn(&str) -> bool>,
    pub read: Read,
}

/// How a JSON document shows that it is of a format.
#[derive(Clone, Copy)]
pub(crate) enum JsonSign {
    Never,
    /// It has fields of the format's own.
    Marked(fn(&Json) -> bool),
    /// A log line in JSON can look the same, so the text formats are tried first.
    Unmarked(fn(&Json) -> bool),
}

#[derive(Clone, Copy)]
pub(crate) enum Read {
    /// Each JSON document is a whole run.
    EachDocument(fn(&Json) -> Result<Envelope, Fault>),
    Lines(TextReader),
    /// It takes the text, and the JSON documents in that.
    Whole(fn(&str, &Documents) -> Result<Envelope, Fault>),
}

impl Spec {
    pub(crate) const fn json(
        name: &'static str,
        is_in: fn(&Json) -> bool,
        read: fn(&Json) -> Result<Envelope, Fault>,
    ) -> Self {
        Self {
            name,
            json: JsonSign::Marked(is_in),
            is_in_text: None,
            read: Read::EachDocument(read),
        }
    }

    pub(crate) const fn text(
        name: &'static str,
        is_in: fn(&str) -> bool,
        read: TextReader,
    ) -> Self {
        Self { name, json: JsonSign::Never, is_in_text: Some(is_in), read: Read::Lines(read) }
    }

    pub(crate) fn read(self, text: &str, documents: &Documents) -> Result<Envelope, Fault> {
        let is_in = |value: &Json| match self.json {
            JsonSign::Marked(is_in) | JsonSign::Unmarked(is_in) => is_in(value),
            JsonSign::Never => false,
        };
        match self.read {
            Read::EachDocument(read) => {
                read_each(documents, is_in, |document| read(&document.value))
            }
            Read::Lines(read) => by_line(read, text),
            Read::Whole(read) => read(text, documents),
        }
    }
}

pub(crate) fn by_line(read: TextReader, text: &str) -> Result<Envelope, Fault> {
    limits::check_lines(text)?;
    read(text)
}

/// Reads a format in which a document is a whole run. A file that holds several has several runs.
pub(crate) fn read_each(
    documents: &Documents,
    is_in: impl Fn(&Json) -> bool,
    read: impl Fn(&Document) -> Result<Envelope, Fault>,
) -> Result<Envelope, Fault> {
    if let Some(broken) = documents.breaks.first() {
        return Err(broken.fault());
    }
    let (wanted, others): (Vec<_>, Vec<_>) = documents.found.iter().partition(|d| is_in(&d.value));
    let mut envelope = match wanted[..] {
        // The format was named, so its reader can say what is missing.
        [] => return read(others.last().ok_or_else(|| Fault::at("", "it holds no JSON"))?),
        [only] => read(only)?,
        _ => merge(wanted.into_iter().map(read))?,
    };
    if let Some(other) = others.first() {
        let message = format!("other JSON than results was passed over, from line {}", other.line);
        envelope.caveats.push(Caveat::new(CaveatKind::UnreadInput, message));
    }
    Ok(envelope)
}

const MAX_DOCUMENTS: usize = 1000;

fn merge(runs: impl ExactSizeIterator<Item = Result<Envelope, Fault>>) -> Result<Envelope, Fault> {
    if runs.len() > MAX_DOCUMENTS {
        return Err(format!("it holds more than {MAX_DOCUMENTS} runs, the limit; split it").into());
    }
    let (mut snapshots, mut entries) = (Vec::new(), 0);
    for snapshot in runs {
        let snapshot = snapshot?;
        entries += limits::entries_of(&snapshot);
        limits::check_entries(entries)?;
        snapshots.push(snapshot);
    }
    iron_matching::merge(snapshots).map_err(|error| error.to_string().into())
}
