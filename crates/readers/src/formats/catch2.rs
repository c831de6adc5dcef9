//! The XML of Catch2's `--reporter xml`, version 2 or 3. A row's name is its test case, its
//! sections and its own name, joined with `/`.
//!
//! A failed assertion fails all the benchmarks of its test case, and XML that breaks off is a
//! failure too.

use iron_envelope::{Benchmark, Envelope, Failure, Metric, Summary};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::error::Fault;
use crate::limits;
use crate::namesakes::Namesakes;
use crate::printed::cost;
use crate::rows::{self, HARNESS_VERSION, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::text("catch2", is_in, read);

const ROOTS: [&str; 2] = ["<Catch2TestRun", "<Catch "];
/// Past this, sections are not of Catch2's making.
const MAX_DEPTH: usize = 64;

fn is_in(text: &str) -> bool {
    ROOTS.iter().any(|root| text.contains(root))
}

fn read(text: &str) -> Result<Envelope, Fault> {
    let mut starts = Vec::from_iter(ROOTS.iter().flat_map(|r| text.match_indices(r)).map(|m| m.0));
    if starts.is_empty() {
        return Err(Fault::at("", "it holds no XML of Catch2's; run with `--reporter xml`"));
    }
    starts.sort_unstable();
    starts.push(text.len());
    let mut report = Report { rows: Rows::new(), namesakes: Namesakes::default(), case: None };
    for (number, span) in (1..).zip(starts.windows(2)) {
        if !report.read_run(&text[span[0]..span[1]])? {
            let cause = "its XML breaks off; it crashed, or the file is truncated";
            report.rows.unreadable(format!("the end of run {number}"), cause.into());
        }
    }
    report.rows.finish()
}

struct Report {
    rows: Rows,
    namesakes: Namesakes,
    case: Option<TestCase>,
}

struct TestCase {
    /// Its own name, and those of the open sections.
    path: Vec<String>,
    benchmarks: Vec<(Benchmark, Summary)>,
    /// What the benchmarks count as against the limit on entries.
    size: usize,
}

enum Ending {
    Passed,
    Skipped,
    Failed,
    BrokenOff,
}

impl Report {
    /// Reads one process's document, and says whether it was whole.
    fn read_run(&mut self, xml: &str) -> Result<bool, Fault> {
        let mut reader = Reader::from_str(xml);
        // What a benchmark prints with `printf` lands among the elements, unescaped.
        let config = reader.config_mut();
        (config.check_end_names, config.allow_unmatched_ends) = (false, true);
        config.allow_dangling_amp = true;
        let is_whole = loop {
            self.rows.check_room_for(self.case.as_ref().map_or(0, |case| case.size))?;
            match reader.read_event() {
                Ok(Event::Start(element) | Event::Empty(element)) => self.open(&element),
                Ok(Event::End(element)) => match (element.name().as_ref(), &mut self.case) {
                    ("Catch2TestRun" | "Catch", _) => break true,
                    ("Section", Some(case)) if case.path.len() > 1 => drop(case.path.pop()),
                    _ => {}
                },
                Ok(Event::Eof) | Err(_) => break false,
                Ok(_) => {}
            }
        };
        self.end_case(Ending::BrokenOff);
        Ok(is_whole)
    }

    fn open(&mut self, element: &BytesStart) {
        let text = |name| attribute(element, name).unwrap_or_default();
        let number = |name| text(name).parse().unwrap_or(f64::NAN);
        match (element.name().as_ref(), &mut self.case) {
            ("Catch2TestRun" | "Catch", _) => {
                self.namesakes.start_target(&text("name"), "");
                self.rows.state(HARNESS_VERSION, Some(text("catch2-version")));
            }
            ("TestCase", _) => {
                self.end_case(Ending::BrokenOff);
                self.case =
                    Some(TestCase { path: vec![text("name")], benchmarks: vec![], size: 0 });
            }
            ("OverallResult", _) if text("success") == "false" => self.end_case(Ending::Failed),
            ("OverallResult", _) if number("skips") > 0.0 => self.end_case(Ending::Skipped),
            ("OverallResult", _) => self.end_case(Ending::Passed),
            ("Section", Some(case)) if case.path.len() < MAX_DEPTH => case.path.push(text("name")),
            ("BenchmarkResults", Some(case)) => {
                let row = Benchmark::new(format!("{}/{}", case.path.join("/"), text("name")));
                case.size += limits::entries_of_row(&row);
                let count = text("samples").parse().ok();
                case.benchmarks.push((row, Summary::new(f64::NAN, f64::NAN, count)));
            }
            (name, Some(case)) => {
                let Some((row, summary)) = case.benchmarks.last_mut() else { return };
                match name {
                    "mean" => summary.centre = number("value"),
                    // `--benchmark-no-analysis` writes a deviation of zero.
                    "standardDeviation" if number("value") > 0.0 => {
                        summary.deviation = number("value");
                    }
                    "failed" => row.fail(Failure::Error, "Catch2 reported that it failed"),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// A test case that ended early has a row of its own where it has no benchmark to show that.
    fn end_case(&mut self, ending: Ending) {
        let Some(mut case) = self.case.take() else { return };
        let mut results = Vec::new();
        for (row, summary) in case.benchmarks {
            results.push(row.with_metric(cost(Metric::from_summary("time", summary), "ns")));
        }
        let own_row = Benchmark::new(case.path.swap_remove(0));
        let shows_failure = results.iter().any(Benchmark::has_failed);
        match ending {
            Ending::Skipped if results.is_empty() => {
                results.push(own_row);
                results.iter_mut().for_each(rows::skip);
            }
            Ending::Failed | Ending::BrokenOff if !shows_failure => {
                if results.is_empty() {
                    results.push(own_row);
                }
                let (failure, reason) = match ending {
                    Ending::Failed => (Failure::Error, "its test case failed"),
                    _ => (Failure::NoResult, "its test case never ended"),
                };
                results.iter_mut().for_each(|row| row.fail(failure, reason));
            }
            _ => {}
        }
        results.into_iter().for_each(|row| self.namesakes.push(row, &mut self.rows));
    }
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let found =
        element.attributes().with_checks(false).flatten().find(|a| a.key.as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}
