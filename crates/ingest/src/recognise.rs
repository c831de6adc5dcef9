//! Picks the reader for a text, and hands it the text in the shape that it takes.

use std::collections::BTreeMap;

use iron_envelope::{Caveat, CaveatKind, Envelope};

use crate::documents::{Document, Documents};
use crate::error::Fault;
use crate::formats::*;
use crate::json::Json;
use crate::{Format, Mapping, limits};

#[derive(Debug, Clone)]
pub(crate) enum Choice {
    ByContent(BTreeMap<String, Mapping>),
    Format(Format),
    Mapping(Box<Mapping>),
}

impl Default for Choice {
    fn default() -> Self {
        Self::ByContent(BTreeMap::new())
    }
}

type JsonTest = fn(&Json) -> bool;
type TextTest = fn(&str) -> bool;

/// JSON formats with fields of their own, the most particular first.
const MARKED_JSON: &[(Format, JsonTest)] = &[
    (Format::InferenceBench, inferencebench::is_in),
    (Format::Hyperfine, hyperfine::is_in),
    (Format::IronSnapshot, snapshot::is_in),
    (Format::Iron, iron::is_in),
    (Format::PytestBenchmark, pytest::is_in),
    (Format::Nvbench, nvbench::is_in),
    (Format::Pyperf, pyperf::is_in),
    (Format::GoogleBenchmark, google::is_in),
    (Format::Jmh, jmh::is_in),
    (Format::LlamaBench, llama::is_in),
    (Format::Sglang, serving::is_sglang),
    (Format::Vllm, serving::is_vllm),
    (Format::Go, go::is_event),
    (Format::Criterion, criterion::is_in),
    (Format::GithubActionBenchmark, plain::is_action_list),
];

const TEXT: &[(Format, TextTest)] = &[
    (Format::Go, go::is_in),
    (Format::Libtest, libtest::is_in),
    (Format::LlamaBench, llama::is_table),
    (Format::Csv, csv::is_in),
];

/// A log line in JSON can look like these, so they come after the text formats.
const UNMARKED_JSON: &[(Format, JsonTest)] =
    &[(Format::Bmf, plain::is_bmf), (Format::Json, plain::is_flat)];

/// Words from what a tool prints for people, and how to get its results.
const CONSOLE_OUTPUT: &[(&str, &str)] = &[
    ("time:   [", "it looks like criterion's console output: give iron `target/criterion`"),
    ("CPU   Iterations", "rerun Google Benchmark with `--benchmark_format=json`"),
    ("name,iterations,real_time", "rerun Google Benchmark with `--benchmark_format=json`"),
    ("Time (mean ± σ)", "rerun hyperfine with `--export-json FILE`"),
    ("command,mean,stddev", "rerun hyperfine with `--export-json FILE`"),
    ("Name (time in ", "rerun pytest with `--benchmark-json FILE`"),
    ("Mean +- std dev", "rerun pyperf with `-o FILE`"),
    ("# JMH version", "rerun JMH with `-rf json`"),
    ("build_commit,", "rerun llama-bench with `-o json`"),
    ("Serving Benchmark Result", "give iron the file of `--save-result` or `--output-file`"),
    ("\0", "it is binary, or UTF-16 without a byte-order mark: save it as UTF-8"),
];

impl Choice {
    pub(crate) fn read(&self, text: &str) -> Result<Envelope, Fault> {
        if text.trim().is_empty() {
            return Err(Fault::Empty);
        }
        // A stored baseline is read whatever format the other side of a comparison is in.
        if let Some(envelope) = iron::read_if_plain(text) {
            return envelope;
        }
        let documents = Documents::scan(text)?;
        match self {
            Self::Format(format) => read_as(*format, text, &documents),
            Self::Mapping(mapping) => read_mapped(mapping, &documents),
            Self::ByContent(mappings) => match fitting_mapping(mappings, &documents)? {
                Some(mapping) => read_mapped(mapping, &documents),
                None => read_as(recognise(text, &documents)?, text, &documents),
            },
        }
    }
}

fn fitting_mapping<'a>(
    mappings: &'a BTreeMap<String, Mapping>,
    documents: &Documents,
) -> Result<Option<&'a Mapping>, Fault> {
    let fits = |mapping: &Mapping| documents.found.iter().any(|d| mapping.is_in(&d.value));
    let mut fitting = mappings.iter().filter(|(_, mapping)| fits(mapping));
    match (fitting.next(), fitting.next()) {
        (Some((one, _)), Some((other, _))) => Err(Fault::from(format!(
            "the mappings `{one}` and `{other}` both fit it; choose one with --format"
        ))),
        (only, _) => Ok(only.map(|(_, mapping)| mapping)),
    }
}

fn recognise(text: &str, documents: &Documents) -> Result<Format, Fault> {
    let among = |tests: &[(Format, JsonTest)]| {
        let passes = |test: JsonTest| documents.found.iter().any(|d| test(&d.value));
        tests.iter().find(|(_, test)| passes(*test)).map(|(format, _)| *format)
    };
    let in_text = || {
        limits::check_lines(text).ok()?;
        TEXT.iter().find(|(_, test)| test(text)).map(|(format, _)| *format)
    };
    if let Some(format) = among(MARKED_JSON).or_else(in_text).or_else(|| among(UNMARKED_JSON)) {
        return Ok(format);
    }
    if let Some(broken) = documents.breaks.first() {
        return Err(broken.fault());
    }
    if documents.found.is_empty() {
        limits::check_lines(text)?;
    }
    let is_empty_list = |value: &Json| value.as_list().is_ok_and(<[Json]>::is_empty);
    let is_hollow = |value: &Json| match value {
        Json::Object(fields) if fields.is_empty() => true,
        _ => [value, value.get("results"), value.get("benchmarks")].into_iter().any(is_empty_list),
    };
    let advice = match &documents.found[..] {
        [only] if is_hollow(&only.value) => return Err(Fault::Empty),
        _ if let Some((_, advice)) = CONSOLE_OUTPUT.iter().find(|c| text.contains(c.0)) => advice,
        [] => "name its format with --format to see what is wrong",
        _ => "name its format with --format, or its fields in a [formats.NAME] table of iron.toml",
    };
    Err(Fault::Unrecognised { advice: advice.into() })
}

fn read_as(format: Format, text: &str, documents: &Documents) -> Result<Envelope, Fault> {
    let tests = MARKED_JSON.iter().chain(UNMARKED_JSON);
    let test = tests.filter(|(known, _)| *known == format).map(|(_, test)| test).next();
    let is_in = |value: &Json| test.is_some_and(|test| test(value));
    let is_json = documents.found.iter().any(|document| is_in(&document.value));
    let each = |read: fn(&Json) -> Result<Envelope, Fault>| {
        read_each(documents, is_in, |document| read(&document.value))
    };
    let by_line = |read: fn(&str) -> Result<Envelope, Fault>, text: &str| {
        limits::check_lines(text)?;
        read(text)
    };
    match format {
        Format::Iron => read_each(documents, is_in, |document| iron::read(text, document)),
        Format::IronSnapshot => each(snapshot::read),
        Format::InferenceBench => each(inferencebench::read),
        Format::Go if is_json => by_line(go::read, &go::output_of(documents)),
        Format::Go => by_line(go::read, text),
        Format::Criterion => Err(Fault::at(
            "",
            "criterion's results are a folder; give iron that, usually `target/criterion`",
        )),
        Format::GoogleBenchmark => each(google::read),
        Format::Libtest => by_line(libtest::read, text),
        Format::Hyperfine => each(hyperfine::read),
        Format::PytestBenchmark => each(pytest::read),
        Format::Pyperf => each(pyperf::read),
        Format::Jmh => each(jmh::read),
        Format::Nvbench => each(nvbench::read),
        Format::LlamaBench if !is_json && llama::is_table(text) => by_line(llama::read_table, text),
        Format::LlamaBench => llama::read(text, documents),
        Format::Vllm => serving::read_vllm(documents),
        Format::Sglang => serving::read_sglang(documents),
        Format::GithubActionBenchmark => each(plain::read_action_list),
        Format::Bmf => each(plain::read_bmf),
        Format::Json => each(plain::read_flat),
        Format::Csv => by_line(csv::read, text),
    }
}

fn read_mapped(mapping: &Mapping, documents: &Documents) -> Result<Envelope, Fault> {
    let is_list = |d: &Document| matches!(d.value, Json::List(_)) && mapping.is_in(&d.value);
    if !mapping.is_bare() || documents.found.iter().any(is_list) || documents.found.is_empty() {
        return read_each(documents, |value| mapping.is_in(value), |d| mapping.read(&d.value));
    }
    let mut envelope = mapping.read_rows(&Vec::from_iter(documents.rows().map(|(_, row)| row)))?;
    if let [first, rest @ ..] = &documents.breaks[..] {
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let message = format!("{}{more} could not be read: {}", first.place, first.cause);
        envelope.caveats.push(Caveat::new(CaveatKind::UnreadInput, message));
    }
    Ok(envelope)
}

/// Reads a format in which a document is a whole run. A file that holds several has several runs.
fn read_each(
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
    let (mut captures, mut entries) = (Vec::new(), 0);
    for capture in runs {
        let capture = capture?;
        entries += limits::entries_of(&capture);
        limits::check_entries(entries)?;
        captures.push(capture);
    }
    Envelope::merge(captures).map_err(|error| error.to_string().into())
}
