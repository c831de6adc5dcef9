//! Gungraun, formerly iai-callgrind: what it prints, and its JSON summaries. A row's name is its
//! module path and its id. The arguments are left out, since each version spells them differently.
//!
//! iron judges instructions, estimated cycles, errors, and DHAT's bytes and blocks.

mod figures;
mod json;
mod text;

use iron_envelope::Envelope;

use crate::documents::Documents;
use crate::error::Fault;
use crate::limits;
use crate::rows::Rows;
use crate::spec::{JsonSign, Read, Spec};

pub(crate) const FORMAT: Spec = Spec {
    name: "gungraun",
    json: JsonSign::Marked(json::is_in),
    is_in_text: Some(text::is_in),
    read: Read::Whole(read),
};

fn read(text: &str, documents: &Documents) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    if documents.found.iter().any(|document| json::is_in(&document.value)) {
        json::read(documents, &mut rows);
    }
    if text::is_in(text) {
        limits::check_lines(text)?;
        text::read(text, &mut rows)?;
    }
    rows.finish()
}
