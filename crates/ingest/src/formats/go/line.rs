//! What one line of `go test -bench` says.

use iron_envelope::Failure;

use crate::number::{BadNumber, Marks};
use crate::source::after;

pub(super) enum Line<'a> {
    /// A benchmark's name, and whatever follows it.
    Named(&'a str, &'a str),
    /// `--- FAIL: NAME`
    Failed(&'a str),
    /// `--- SKIP: NAME`
    Skipped(&'a str),
    /// The process died.
    Crash(Failure),
    /// `PASS` or `FAIL` alone, from the test binary.
    Outcome {
        passed: bool,
    },
    /// `ok PACKAGE 1.2s` or `FAIL PACKAGE …`, from the go command.
    Trailer {
        package: &'a str,
        passed: bool,
    },
    /// `goos:`, `goarch:`, `cpu:` or `pkg:`, and its value.
    Header(&'static str, &'a str),
    /// `Unit NAME better=higher assume=exact`, after the first word.
    Unit(&'a str),
    Other,
}

pub(super) fn classify(line: &str) -> Line<'_> {
    let line = line.trim_ascii_start();
    // As in Go, `Benchmarking` is a word and not a benchmark.
    if after(line, "Benchmark").is_some_and(|rest| !rest.starts_with(char::is_lowercase)) {
        let (name, rest) = line.split_at(word_length(line));
        return Line::Named(name, rest);
    }
    let (first, rest) = line.split_at(word_length(line));
    let mut words = rest.split_ascii_whitespace();
    let header =
        ["goos:", "goarch:", "cpu:", "pkg:"].iter().find(|k| k.eq_ignore_ascii_case(first));
    match (first, words.next(), words.next()) {
        _ if let Some(key) = header => Line::Header(key, rest.trim()),
        ("---", Some("FAIL:"), Some(name)) => Line::Failed(name),
        ("---", Some("SKIP:"), Some(name)) => Line::Skipped(name),
        ("panic:", ..) | ("fatal", Some("error:"), _) => Line::Crash(Failure::Exit),
        ("exit", Some("status"), Some(_)) if words.next().is_none() => Line::Crash(Failure::Exit),
        ("signal:", Some(_), _) => Line::Crash(Failure::Signal),
        ("***", Some("Test"), Some("killed" | "killed:")) => Line::Crash(Failure::Timeout),
        ("PASS" | "FAIL", None, _) => Line::Outcome { passed: first == "PASS" },
        ("ok" | "FAIL", Some(package), Some(detail)) if is_trailer_detail(detail) => {
            Line::Trailer { package, passed: first == "ok" }
        }
        ("Unit", Some(_), Some(_)) => Line::Unit(rest),
        _ => Line::Other,
    }
}

fn word_length(text: &str) -> usize {
    text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len())
}

/// `0.17s`, `(cached)` or `[build failed]`.
fn is_trailer_detail(word: &str) -> bool {
    word.starts_with(['(', '['])
        || word.ends_with('s') && word.starts_with(|c: char| c.is_ascii_digit())
}

/// Reads `ITERATIONS VALUE UNIT VALUE UNIT…` into `pairs`.
pub(super) fn figures<'a>(
    text: &'a str,
    marks: Marks,
    pairs: &mut Vec<(f64, &'a str)>,
) -> Result<(), BadNumber> {
    pairs.clear();
    let mut words = text.split_ascii_whitespace();
    if !words.next().is_some_and(is_count) {
        return Err(BadNumber::NotANumber);
    }
    while let Some(value) = words.next() {
        let value = marks.parse(value)?;
        let unit = words.next().filter(|unit| !is_numeral(unit));
        pairs.push((value, unit.ok_or(BadNumber::NotANumber)?));
    }
    if pairs.is_empty() { Err(BadNumber::NotANumber) } else { Ok(()) }
}

/// Whether a name without figures starts a result all the same. It may also be a title, a log
/// line, or the name alone that `-v` prints before each benchmark and group.
pub(super) fn heads_a_result(name: &str, rest: &str) -> bool {
    name.strip_prefix("Benchmark").is_some_and(|own| !own.is_empty())
        && (rest.trim_start_matches(' ').starts_with('\t')
            || !numeric_suffix(name).is_empty() && !rest.trim().is_empty())
}

/// The figures at the end of a line that starts with what the benchmark printed. Go pads the
/// count with spaces and ends it with a tab.
pub(super) fn after_log_text(text: &str) -> &str {
    let count_end = text.find(" ns/op").and_then(|unit| text[..unit].rfind('\t'));
    let count_start = count_end.and_then(|end| text[..end].rfind([' ', '\t']));
    &text[count_start.unwrap_or(0)..]
}

fn is_count(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
        || [Marks::Point, Marks::Comma]
            .iter()
            .any(|m| m.parse(word).is_ok_and(|n| n.fract() == 0.0))
}

fn is_numeral(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b',')
}

/// The `-8` that stands for GOMAXPROCS, or for whatever else a name ends in.
pub(super) fn numeric_suffix(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if stem.len() < name.len() && stem.ends_with('-') { &name[stem.len() - 1..] } else { "" }
}
