//! The readers, through the public API. Fixtures that a tool could make were made with it; all
//! that must never reach an envelope is spelled `secret-…` in them.

mod cargo_bench;
mod folders;
mod fuzz;
mod go;
mod harnesses;
mod json_tools;
mod keys;
mod limits;
mod llama;
mod load_tests;
mod mappings;
mod meaning;
mod rounding;
mod saved_files;
mod scripting;
mod serving;
mod tables;
mod text;
mod unread;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use iron_envelope::{Benchmark, Envelope, Metric, Values};
use iron_readers::{Error, Format, Reader};
use iron_verdict::{Options, Verdict};

const FIXTURES: &[(&str, Format)] = &[
    ("action.json", Format::GithubActionBenchmark),
    ("aiperf.json", Format::GenaiPerf),
    ("asv.json", Format::Asv),
    ("benchmarkdotnet.json", Format::BenchmarkDotNet),
    ("bmf.json", Format::Bmf),
    ("catch2.xml", Format::Catch2),
    ("catch2-2.xml", Format::Catch2),
    ("criterion.txt", Format::CriterionText),
    ("divan.txt", Format::Divan),
    ("flat.json", Format::Json),
    ("genai-perf.csv", Format::GenaiPerf),
    ("go.txt", Format::Go),
    ("go-events.jsonl", Format::Go),
    ("go-failures.txt", Format::Go),
    ("google.json", Format::GoogleBenchmark),
    ("google-aggregates.json", Format::GoogleBenchmark),
    ("guidellm.json", Format::Guidellm),
    ("gungraun.txt", Format::Gungraun),
    ("gungraun.jsonl", Format::Gungraun),
    ("hyperfine.json", Format::Hyperfine),
    ("hyperfine-2.json", Format::Hyperfine),
    ("inferencebench.json", Format::InferenceBench),
    ("jmh.json", Format::Jmh),
    ("k6.json", Format::K6),
    ("k6.txt", Format::K6),
    ("k6-legacy.txt", Format::K6),
    ("libtest.txt", Format::Libtest),
    ("llama.csv", Format::LlamaBench),
    ("llama.sql", Format::LlamaBench),
    ("llama.json", Format::LlamaBench),
    ("llama.jsonl", Format::LlamaBench),
    ("llama.txt", Format::LlamaBench),
    ("llama-crash.txt", Format::LlamaBench),
    ("mitata.json", Format::Mitata),
    ("mlperf.txt", Format::Mlperf),
    ("nanobench.json", Format::Nanobench),
    ("nanobench.csv", Format::Nanobench),
    ("nanobench.txt", Format::Nanobench),
    ("nvbench.json", Format::Nvbench),
    ("nvbench-2021.json", Format::Nvbench),
    ("pyperf.json", Format::Pyperf),
    ("pytest.json", Format::PytestBenchmark),
    ("pytest-saved.json", Format::PytestBenchmark),
    ("results.csv", Format::Csv),
    ("sglang.jsonl", Format::Sglang),
    ("snapshot.json", Format::IronSnapshot),
    ("tinybench.json", Format::Tinybench),
    ("triton.csv", Format::Triton),
    ("vitest.json", Format::Vitest),
    ("vitest-5.json", Format::Vitest),
    ("vllm.json", Format::Vllm),
];

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn text(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap()
}

fn fixture(name: &str) -> Envelope {
    iron_readers::read(path(name)).unwrap()
}

/// A fixture with each piece of text replaced.
fn edited(name: &str, edits: &[(&str, &str)]) -> Envelope {
    parse(edits.iter().fold(text(name), |text, (old, new)| {
        assert!(text.contains(old), "{name} lacks {old}");
        text.replace(old, new)
    }))
}

fn try_parse(input: impl AsRef<[u8]>) -> Result<Envelope, Error> {
    Reader::default().read_bytes(input.as_ref(), "input")
}

#[track_caller]
fn parse(input: impl AsRef<[u8]>) -> Envelope {
    try_parse(input).unwrap()
}

#[track_caller]
fn complaint(input: impl AsRef<[u8]>) -> String {
    try_parse(input).unwrap_err().to_string()
}

fn reader(format: Format) -> Reader {
    Reader::new(Some(format.name()), &BTreeMap::new()).unwrap()
}

fn labels(envelope: &Envelope) -> Vec<String> {
    envelope.results.iter().map(Benchmark::label).collect()
}

fn failed(envelope: &Envelope) -> Vec<String> {
    envelope.results.iter().filter(|row| row.has_failed()).map(Benchmark::label).collect()
}

fn warnings(envelope: &Envelope) -> Vec<&str> {
    envelope.caveats.iter().map(|caveat| caveat.message.as_str()).collect()
}

#[track_caller]
fn metric<'a>(envelope: &'a Envelope, row: usize, name: &str) -> &'a Metric {
    envelope.results[row].metric(name).unwrap()
}

#[track_caller]
fn runs(envelope: &Envelope, row: usize, name: &str) -> Vec<Vec<f64>> {
    match &metric(envelope, row, name).values {
        Values::Runs(runs) => runs.clone(),
        other => panic!("expected runs, found {other:?}"),
    }
}

#[track_caller]
fn centre(envelope: &Envelope, row: usize, name: &str) -> f64 {
    metric(envelope, row, name).centre().unwrap()
}

fn judged(envelope: &Envelope, row: usize) -> Vec<&str> {
    envelope.results[row].metrics.iter().filter(|m| !m.info).map(|m| m.name.as_str()).collect()
}

fn notes(envelope: &Envelope, row: usize) -> Vec<&str> {
    envelope.results[row].caveats.iter().map(|caveat| caveat.message.as_str()).collect()
}

fn regressions(baseline: &Envelope, candidate: &Envelope) -> usize {
    let rows = iron_verdict::compare(baseline, candidate, &Options::default()).metrics;
    rows.iter().filter(|row| row.verdict == Verdict::Regression).count()
}

fn verdicts(baseline: &Envelope, candidate: &Envelope) -> BTreeMap<String, Verdict> {
    let rows = iron_verdict::compare(baseline, candidate, &Options::default()).metrics;
    rows.into_iter().map(|row| (row.name, row.verdict)).collect()
}

#[test]
fn content_and_name_choose_the_same_reader() {
    for &(name, format) in FIXTURES {
        assert_eq!(reader(format).read_path(&path(name)).unwrap(), fixture(name), "{name}");
    }
}

#[test]
fn what_is_read_can_be_saved_and_holds_no_secret() {
    for (name, _) in FIXTURES {
        let envelope = fixture(name);
        assert!(!envelope.to_json().contains("secret"), "{name}");
        assert_eq!(parse(envelope.to_json()), envelope, "{name}");
    }
}

#[test]
fn a_baseline_is_read_whatever_format_was_named() {
    let baseline = fixture("go.txt");
    let read = reader(Format::Go).read_bytes(baseline.to_json().as_bytes(), "baseline");
    assert_eq!(read.unwrap(), baseline);
}

#[test]
fn formats_go_by_name_in_any_case() {
    for &format in Format::ALL {
        assert_eq!(format.to_string().to_uppercase().parse::<Format>().unwrap(), format);
        assert_eq!(reader(format).format(), Some(format));
    }
    assert_eq!("Llama_Bench".parse::<Format>().unwrap(), Format::LlamaBench);
    assert!("perl".parse::<Format>().unwrap_err().to_string().contains("go, google-benchmark"));
    assert_eq!(Reader::default().format(), None);
}

#[test]
fn the_manual_lists_every_format() {
    let manual = fs::read_to_string(path("../../../../docs/formats.md")).unwrap();
    for format in Format::ALL {
        assert!(manual.contains(&format!("\n| `{format}` |")), "{format}");
    }
}
