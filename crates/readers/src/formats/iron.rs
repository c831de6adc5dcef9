//! iron's own envelope.

use iron_envelope::{Envelope, Error};

use crate::documents::Document;
use crate::error::Fault;
use crate::json::Json;
use crate::limits;
use crate::spec::{JsonSign, Read, Spec, read_each};

pub(crate) const FORMAT: Spec = Spec {
    name: "iron",
    json: JsonSign::Marked(is_in),
    is_in_text: None,
    read: Read::Whole(|text, documents| {
        read_each(documents, is_in, |document| read(text, document))
    }),
};

fn is_in(document: &Json) -> bool {
    document.has(&["schema_version"])
}

/// Reads a file that is one envelope and nothing else, without building a tree of it first.
pub(crate) fn read_if_plain(text: &str) -> Option<Result<Envelope, Fault>> {
    text.trim_start().strip_prefix('{')?.trim_start().strip_prefix("\"schema_version\"")?;
    if let Err(excess) = limits::check_json(text) {
        return Some(Err(excess.into()));
    }
    Envelope::from_json(text).ok().map(with_results)
}

fn read(text: &str, document: &Document) -> Result<Envelope, Fault> {
    let json = &text[document.span.clone()];
    limits::check_json(json)?;
    let outcome = Envelope::from_json(json).or_else(|_| {
        // Once more in its place, so that the message counts lines as an editor does.
        Envelope::from_json(&("\n".repeat(document.line - 1) + json))
    });
    with_results(outcome.map_err(|error| match error {
        Error::Invalid { place, cause } => Fault::at(place.trim_end_matches(": "), cause),
        other => other.to_string().into(),
    })?)
}

/// A shard may be empty, where there are more shards than benchmarks.
fn with_results(envelope: Envelope) -> Result<Envelope, Fault> {
    limits::check_entries(limits::entries_of(&envelope))?;
    let is_empty = envelope.results.is_empty() && envelope.shard.is_none();
    if is_empty { Err(Fault::Empty) } else { Ok(envelope) }
}
