//! Results that lie in a file beside those that were read, as when two harnesses share a log.

use std::collections::HashSet;

use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope};

use crate::documents::{Document, Documents};
use crate::json::Json;
use crate::source::{self, excerpt};
use crate::spec::JsonSign;
use crate::{Format, cargo_bench, limits};

/// Words from tables for people that no reader takes, and the format that has the same results.
const CONSOLE_TABLES: &[(&str, Format)] = &[
    ("CPU   Iterations", Format::GoogleBenchmark),
    ("name,iterations,real_time", Format::GoogleBenchmark),
    ("Time (mean ± σ)", Format::Hyperfine),
    ("command,mean,stddev", Format::Hyperfine),
    ("Name (time in ", Format::PytestBenchmark),
    ("Mean +- std dev", Format::Pyperf),
    ("# JMH version", Format::Jmh),
    ("low std dev", Format::Catch2),
    ("BenchmarkDotNet v", Format::BenchmarkDotNet),
];

/// `format` is the one that was read, or none for a mapping.
pub(crate) fn warn_of_other_results(
    format: Option<Format>,
    text: &str,
    documents: &Documents,
    envelope: &mut Envelope,
) {
    let was_json = format.is_none_or(|format| {
        format.spec().is_in_text.is_none()
            || documents.found.iter().any(|d| is_marked(format, &d.value))
    });
    let mut messages = Vec::new();
    // Most other readers of JSON name each document that they pass over.
    if !was_json || format == Some(Format::Go) {
        messages.extend(documents.found.iter().find_map(|found| other_json(format, text, found)));
    }
    if let Some(rest) = outside_json(format, was_json, text, documents) {
        let others = Format::ALL.iter().filter(|&&other| {
            (was_json || !was_read(other, format)) && !could_be_mistaken(other, format)
        });
        messages.extend(others.filter_map(|&other| other_lines(other, &rest, envelope)));
        messages.extend(prefixed_json(&rest));
        let tables = CONSOLE_TABLES.iter().filter(|t| Some(t.1) != format && rest.contains(t.0));
        messages.extend(tables.map(|(_, tool)| {
            format!("a table that {tool} printed was not read; give iron that tool's JSON")
        }));
    }
    for message in messages {
        Caveat::new(CaveatKind::UnreadInput, message).add_to(&mut envelope.caveats);
    }
}

/// The harnesses of one `cargo bench` are read together.
fn was_read(other: Format, format: Option<Format>) -> bool {
    let is_cargos = |format| cargo_bench::HARNESSES.contains(&format);
    format.is_some_and(|format| format == other || is_cargos(format) && is_cargos(other))
}

/// Nothing marks Triton's table, and part of GenAI-Perf's looks like anybody's CSV.
fn could_be_mistaken(other: Format, format: Option<Format>) -> bool {
    other == Format::Triton || other == Format::Csv && format == Some(Format::GenaiPerf)
}

fn is_marked(format: Format, document: &Json) -> bool {
    matches!(format.spec().json, JsonSign::Marked(is_in) if is_in(document))
}

fn marked_format(document: &Json) -> Option<Format> {
    Format::ALL.iter().copied().find(|&format| is_marked(format, document))
}

/// A flat object on one line is passed over in silence, since that is how programs log.
fn other_json(format: Option<Format>, text: &str, document: &Document) -> Option<String> {
    let is_spread = text[document.span.clone()].contains('\n');
    let unmarked = || {
        let fits =
            |f: &Format| matches!(f.spec().json, JsonSign::Unmarked(is) if is(&document.value));
        Format::ALL.iter().copied().find(fits).filter(|&f| f != Format::Json || is_spread)
    };
    let other =
        marked_format(&document.value).or_else(unmarked).filter(|&f| !was_read(f, format))?;
    let line = document.line;
    Some(format!("results in the format {other} were not read, from line {line}; {OWN_FILE}"))
}

const OWN_FILE: &str = "give them a file of their own";

/// The lines that could be another harness's. Go's own are left out, to keep a large file fast.
fn outside_json(
    format: Option<Format>,
    was_json: bool,
    text: &str,
    documents: &Documents,
) -> Option<String> {
    let is_go = format == Some(Format::Go) && !was_json;
    // The unit nearly always ends the line, which is quicker to check than to search for.
    let has_unit = |line: &str| line.ends_with("/op\n") || line.contains("/op");
    let is_read = |line: &str| is_go && line.starts_with("Benchmark") && has_unit(line);
    let (mut rest, mut start) = (String::new(), 0);
    let spans = documents.found.iter().map(|document| document.span.clone());
    for span in spans.chain(std::iter::once(text.len()..text.len())) {
        let gap = text.get(start..span.start).unwrap_or("");
        rest.extend(source::lines(gap).filter(|line| !is_read(line)));
        start = span.end;
    }
    (!rest.trim().is_empty() && limits::check_lines(&rest).is_ok()).then_some(rest)
}

/// A sign of a format is not enough: its reader must find figures under a name that is not there yet.
fn other_lines(other: Format, rest: &str, envelope: &Envelope) -> Option<String> {
    let spec = other.spec();
    if !spec.is_in_text?(rest) {
        return None;
    }
    let found = spec.read(rest, &Documents::default()).ok()?;
    let known: HashSet<&str> = envelope.results.iter().map(|row| row.name.as_str()).collect();
    let is_unread = |row: &&Benchmark| !row.metrics.is_empty() && !known.contains(&*row.name);
    let name = excerpt(&found.results.iter().find(is_unread)?.name);
    Some(format!("results in the format {other}, such as `{name}`, were not read; {OWN_FILE}"))
}

/// JSON is only looked for at the start of a line, and a logger may have put a time before it.
fn prefixed_json(rest: &str) -> Option<String> {
    let after_prefix = |line: &'_ str| {
        let start = line.find("{\"").filter(|&start| !line[..start].trim().is_empty())?;
        let start = line[..start].strip_suffix('[').map_or(start, str::len);
        marked_format(&Documents::scan(&line[start..]).ok()?.found.first()?.value)
    };
    let format = rest.contains("{\"").then(|| rest.lines().find_map(after_prefix))??;
    Some(format!("results in the format {format} were not read, as other text starts their line"))
}
