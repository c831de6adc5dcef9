//! llama-bench's JSON, JSON lines, table, CSV and SQL. All the rows of one run come from one process.
//!
//! A row's key holds each setting that is not llama-bench's default. Keying by the settings that
//! vary within a file would rename a row whenever another was added.
//!
//! The backend is context, so two builds can be compared. The JSON has the samples, while the other
//! modes have only a mean and a deviation. A list that was left open is a failure.
//!
//! llama-bench's defaults have changed: `fa` was 0 and is now `auto`, and `ngl` was 99 and is now
//! -1. A key leaves out both the old and the new default, so that two versions can be compared, and
//! a warning says where they differ. Where one input has both, its keys spell them out, and they
//! still match a file that has only one. A field that iron does not know, such as a fork's, is
//! treated in the same way. llama-bench's table hides the usual number of threads on a GPU, and
//! `ngl` on a CPU. Such a row matches a row of the JSON, with a warning, if only one fits.

mod records;
mod row;
mod settings;
mod table;

use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope, Failure};

use self::row::add_row;
use self::table::{is_table, read_table};
use crate::documents::{Document, Documents};
use crate::error::Fault;
use crate::json::Json;
use crate::rows::Rows;
use crate::spec::{JsonSign, Read, Spec, by_line};

pub(crate) const FORMAT: Spec = Spec {
    name: "llama-bench",
    json: JsonSign::Marked(is_in),
    is_in_text: Some(|text| is_table(text) || records::is_in(text)),
    read: Read::Whole(read),
};

fn is_in(document: &Json) -> bool {
    document.has(&["model_type", "avg_ts"]) || document.has_row(&["model_type", "avg_ts"])
}

/// With `-oe`, one log holds the same results in two modes. The more exact one is read.
fn read(text: &str, documents: &Documents) -> Result<Envelope, Fault> {
    let has_json = documents.found.iter().any(|document| is_in(&document.value));
    let (has_records, has_table) = (records::is_in(text), is_table(text));
    let mut envelope = match has_json {
        false if has_records => by_line(records::read, text),
        false if has_table => by_line(read_table, text),
        _ => read_json(text, documents),
    }?;
    if has_json && has_records || has_table && (has_json || has_records) {
        let message = "llama-bench's results are there in two modes, and only the more exact one \
                       was read; if they are of different runs, give each a file of its own";
        envelope.caveats.push(Caveat::new(CaveatKind::UnreadInput, message));
    }
    Ok(envelope)
}

fn read_json(text: &str, documents: &Documents) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    // What the library logs lands between the rows of the list.
    for broken in documents.breaks.iter().filter(|broken| !broken.between_rows) {
        if documents.has_list() {
            return Err(broken.fault());
        }
        rows.unreadable(broken.place.clone(), broken.cause.clone());
    }
    let mut count = 0;
    for (place, row) in documents.rows() {
        count += usize::from(add_row(place, row, &mut rows));
    }
    if count > 0 && is_unclosed(text, documents) {
        let mut unfinished = Benchmark::new("llama-bench");
        let reason = "the list of results is not closed: a test crashed, or the file is truncated";
        unfinished.fail(Failure::NoResult, reason);
        rows.push(unfinished);
        rows.envelope.partial = true;
    }
    rows.finish()
}

/// llama-bench gives each bracket of its list a line, and never prints the last if a test fails.
fn is_unclosed(text: &str, documents: &Documents) -> bool {
    let lines = |bracket| text.lines().filter(|line| line.trim() == bracket).count();
    let is_cut = |list: &Document| !text[list.span.clone()].ends_with(']');
    let mut lists = documents.found.iter().filter(|found| matches!(found.value, Json::List(_)));
    lines("[") > lines("]") || lines("]") == 0 && lists.any(is_cut)
}
