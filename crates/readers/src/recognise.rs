//! Picks the reader for a text, and hands it the text in the shape that it takes.

use std::collections::BTreeMap;

use iron_envelope::Envelope;

use crate::documents::{Document, Documents};
use crate::error::Fault;
use crate::formats::{csv, go, iron};
use crate::json::Json;
use crate::spec::{JsonSign, Spec, read_each};
use crate::{Format, Mapping, cargo_bench, limits, signature, unread};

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

/// Words from what a tool prints for people, and how to get its results.
const CONSOLE_OUTPUT: &[(&str, &str)] = &[
    ("low std dev", "rerun Catch2 with `--reporter xml`"),
    ("p995", "rerun `vitest bench` with `--outputJson FILE`"),
    ("avg (min … max)", "rerun mitata with `run({ format: 'json' })`"),
    ("│ Task name", "have tinybench print `JSON.stringify(bench.table())`"),
    ("BenchmarkDotNet", "rerun BenchmarkDotNet with `--exporters fulljson`"),
    ("Method,Job,", "rerun BenchmarkDotNet with `--exporters fulljson`"),
    ("LLM Metrics", "give iron the CSV or JSON that GenAI-Perf or AIPerf exported"),
    ("generative_benchmark", "give iron the JSON that guidellm wrote"),
    (":::MLLOG", "give iron `mlperf_log_summary.txt`"),
    ("CPU   Iterations", "rerun Google Benchmark with `--benchmark_format=json`"),
    ("name,iterations,real_time", "rerun Google Benchmark with `--benchmark_format=json`"),
    ("Time (mean ± σ)", "rerun hyperfine with `--export-json FILE`"),
    ("command,mean,stddev", "rerun hyperfine with `--export-json FILE`"),
    ("Name (time in ", "rerun pytest with `--benchmark-json FILE`"),
    ("Mean +- std dev", "rerun pyperf with `-o FILE`"),
    ("# JMH version", "rerun JMH with `-rf json`"),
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
        signature::refuse_if_edited(text, &documents)?;
        let thinned = go::thin_out(text);
        let built_in = |format: Format| (Some(format), cargo_bench::read(format, text, &documents));
        let (format, envelope) = match self {
            Self::Format(format) => built_in(*format),
            Self::Mapping(mapping) => (None, read_mapped(mapping, &documents)),
            Self::ByContent(mappings) => match fitting_mapping(mappings, &documents)? {
                Some(mapping) => (None, read_mapped(mapping, &documents)),
                None => built_in(recognise(&thinned, &documents)?),
            },
        };
        let mut envelope = envelope?;
        // Where there is JSON, its places are those of the whole text.
        let is_go_log = format == Some(Format::Go) && documents.found.is_empty();
        let text = if is_go_log { &thinned } else { text };
        unread::warn_of_other_results(format, text, &documents, &mut envelope);
        Ok(envelope)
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
    let first = |fits: &dyn Fn(Spec) -> bool| Format::ALL.iter().copied().find(|f| fits(f.spec()));
    let has = |is_in: fn(&Json) -> bool| documents.found.iter().any(|d| is_in(&d.value));
    let marked = first(&|spec| matches!(spec.json, JsonSign::Marked(is_in) if has(is_in)));
    let in_text = || {
        limits::check_lines(text).ok()?;
        first(&|spec| spec.is_in_text.is_some_and(|is_in| is_in(text)))
    };
    let unmarked = || first(&|spec| matches!(spec.json, JsonSign::Unmarked(is_in) if has(is_in)));
    if let Some(format) = marked.or_else(in_text).or_else(unmarked) {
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
        [] if let Some(fault) = csv::missing_column(text) => return Err(fault),
        [] => "name its format with --format to see what is wrong",
        _ => "name its format with --format, or its fields in a [formats.NAME] table of iron.toml",
    };
    Err(Fault::Unrecognised { advice: advice.into() })
}

fn read_mapped(mapping: &Mapping, documents: &Documents) -> Result<Envelope, Fault> {
    let is_list = |d: &Document| matches!(d.value, Json::List(_)) && mapping.is_in(&d.value);
    if !mapping.is_bare() || documents.found.iter().any(is_list) || documents.found.is_empty() {
        return read_each(documents, |value| mapping.is_in(value), |d| mapping.read(&d.value));
    }
    let mut envelope = mapping.read_rows(&Vec::from_iter(documents.rows().map(|(_, row)| row)))?;
    envelope.caveats.extend(documents.caveat_for_breaks());
    Ok(envelope)
}
