//! The output of `go test -bench`.
//!
//! Each package is a process, and the repeats of `-count` are its samples. Where the same
//! package was run again into the same file, that is another process.
//!
//! The key is the package and the name with its `-N`, which is GOMAXPROCS, so pin that with `-cpu`
//! to compare two machines. `B/op` and `allocs/op` are counts, and iron obeys `Unit` lines that
//! have `better=` or `assume=exact`. A `FAIL`, a panic or a build error is a failure.
//!
//! A configuration line such as `toolchain: tip` holds until its key is given again. If one
//! benchmark ran under two values in one file, the key becomes a param. Otherwise it is context, so
//! a file from one toolchain can be compared with a file from another. iron passes over keys for
//! dates, seeds and log levels, and lines that a benchmark prints while it runs. The value of a key
//! such as `host` or `token` keeps rows apart, but it is not saved.

mod configuration;
mod line;
mod process;
mod reader;

use std::borrow::Cow;
use std::collections::HashMap;

use iron_envelope::Envelope;

use self::line::{Line, classify};
use self::reader::read_apart_by;
use crate::documents::Documents;
use crate::error::Fault;
use crate::json::Json;
use crate::number::Marks;
use crate::source;
use crate::spec::{JsonSign, Read, Spec, by_line};

pub(crate) const FORMAT: Spec = Spec {
    name: "go",
    json: JsonSign::Marked(is_event),
    is_in_text: Some(is_in),
    read: Read::Whole(|text, documents| match documents.found.iter().any(|d| is_event(&d.value)) {
        true => read_events(documents),
        false => by_line(read, text),
    }),
};

fn is_in(text: &str) -> bool {
    let mut pairs = Vec::new();
    text.lines().any(|line| match classify(line) {
        Line::Named(_, rest) => line::figures(rest, Marks::Point, &mut pairs).is_ok(),
        Line::Failed(_) | Line::Trailer { .. } | Line::Header("goos:", _) => true,
        _ => false,
    })
}

/// The text with only the first of each run of Go's result lines. No other format could be in
/// those, so this is all that has to be searched for one, and of a large log it is very little.
pub(crate) fn thin_out(text: &str) -> Cow<'_, str> {
    let (mut kept, mut start, mut end) = (String::new(), 0, 0);
    let (mut pairs, mut follows_result) = (Vec::new(), false);
    for line in source::lines(text) {
        let is_result =
            line.starts_with("Benchmark") && (line.ends_with("/op\n") || line.ends_with("MB/s\n"));
        if is_result && follows_result {
            kept.push_str(&text[start..end]);
            start = end + line.len();
        } else {
            follows_result = is_result && has_figures(line, &mut pairs);
        }
        end += line.len();
    }
    if start == 0 { text.into() } else { (kept + &text[start..]).into() }
}

fn has_figures<'a>(line: &'a str, pairs: &mut Vec<line::Figure<'a>>) -> bool {
    matches!(classify(line), Line::Named(_, rest) if line::figures(rest, Marks::Point, pairs).is_ok())
}

/// Whether this is an event of `go test -json`.
fn is_event(document: &Json) -> bool {
    document.get("Action").as_str() == Some("output") && document.has(&["Output", "Package"])
}

fn read_events(events: &Documents) -> Result<Envelope, Fault> {
    let mut envelope = by_line(read, &output_of(events))?;
    envelope.caveats.extend(events.caveat_for_breaks());
    Ok(envelope)
}

/// The text that the events of `go test -json` carry, one package after another.
fn output_of(events: &Documents) -> String {
    let mut outputs: Vec<String> = Vec::new();
    let mut by_package = HashMap::new();
    for event in events.found.iter().map(|document| &document.value) {
        if let Json::Text(output) = event.get("Output") {
            let at = *by_package.entry(event.get("Package").as_str()).or_insert(outputs.len());
            outputs.resize(outputs.len().max(at + 1), String::new());
            outputs[at].push_str(output);
        }
    }
    outputs.concat()
}

/// Only the whole file shows which configuration lines vary, so a file with any is read twice.
fn read(text: &str) -> Result<Envelope, Fault> {
    let (mut envelope, configuration) = read_apart_by(text, Vec::new())?;
    let varying = configuration.varying();
    if !varying.is_empty() {
        drop(envelope);
        envelope = read_apart_by(text, varying)?.0;
    }
    configuration.finish(&mut envelope);
    Ok(envelope)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_one_result_of_each_run_and_every_other_line() {
        let [one, two] = ["BenchmarkA 1 5 ns/op\n", "BenchmarkB 1 6 ns/op\n"];
        let (other, broken) = ("test a ... bench: 5 ns/iter\n", "BenchmarkC x ns/op\n");
        let text = [one, two, two, other, broken, two, one, "PASS"].concat();
        assert_eq!(thin_out(&text), [one, other, broken, two, "PASS"].concat());
    }
}
