//! A comparison as JUnit XML, which CI systems show as a list of tests.
//!
//! GitLab reads only the text of a `failure`, `error` or `skipped` element, while Jenkins leads
//! with its `message` attribute, so both are written. GitLab drops a test whose name repeats.

use std::collections::HashSet;

use askama::Template;
use iron_verdict::{Comparison, Decision, Row, Verdict};

use crate::comparison::{Label, levels, range, threshold};
use crate::number::signed_percent;
use crate::text::{presentable, replace};

/// The class of the tests that belong to no benchmark.
const OWN_CLASS: &str = "iron";

#[derive(Template)]
#[template(path = "junit.xml")]
struct TestSuite {
    tests: Vec<TestCase>,
    /// The overall changes.
    geomean: Option<String>,
}

struct TestCase {
    class: String,
    name: String,
    result: TestResult,
    /// The first line sums up the result.
    lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TestResult {
    Passed,
    Skipped,
    Failure,
    Error,
}

/// Renders every row as a test. A row fails if it gates and is a regression, a failure or one of
/// `fail_on`. `has_failed` says that the gate failed, which can happen with no row to show for it.
pub fn junit(comparison: &Comparison, fail_on: &[Verdict], has_failed: bool) -> String {
    let mut tests: Vec<TestCase> =
        comparison.metrics.iter().map(|row| TestCase::of_row(row, fail_on)).collect();
    let has_failed_row = tests.iter().any(|test| test.result == TestResult::Failure);
    let whole = if comparison.base_failed {
        Some((TestResult::Error, "the base did not build or run, so this is no pass".to_owned()))
    } else if comparison.decision == Decision::NothingJudged {
        let reason = comparison.why_nothing_judged();
        Some((TestResult::Error, format!("{reason}, so nothing was judged")))
    } else if has_failed && !has_failed_row {
        Some((TestResult::Failure, "a benchmark failed as it was measured".to_owned()))
    } else {
        // Jenkins refuses a report that has no test.
        tests.is_empty().then(|| (TestResult::Passed, "there is no row to judge".to_owned()))
    };
    tests.extend(whole.map(|(result, message)| TestCase::of_gate(result, &message)));

    // Neither system shows text that belongs to the whole suite beside a failure.
    let warnings = comparison.warnings.iter().map(|warning| first_line(&warning.message));
    let warnings: Vec<String> = warnings.map(|text| format!("warning: {text}")).collect();
    let mut names = HashSet::new();
    for test in &mut tests {
        if matches!(test.result, TestResult::Failure | TestResult::Error) {
            test.lines.extend_from_slice(&warnings);
        }
        let (name, mut copies) = (test.name.clone(), 1);
        while !names.insert(test.name.clone()) {
            copies += 1;
            test.name = format!("{name} ({copies})");
        }
    }
    let geomean = crate::comparison::geomean(comparison).map(|text| first_line(&text));
    TestSuite { tests, geomean }.to_string()
}

/// A report of one test, which has the error that kept iron from comparing anything.
pub fn junit_error(message: &str) -> String {
    let message = iron_redact::command(message);
    TestSuite { tests: vec![TestCase::of_gate(TestResult::Error, &message)], geomean: None }
        .to_string()
}

impl TestSuite {
    fn count(&self, element: &str) -> usize {
        self.tests.iter().filter(|test| test.element() == Some(element)).count()
    }
}

impl TestCase {
    fn of_gate(result: TestResult, message: &str) -> Self {
        let lines = vec![first_line(message)];
        Self { class: OWN_CLASS.into(), name: "gate".into(), result, lines }
    }

    fn of_row(row: &Row, fail_on: &[Verdict]) -> Self {
        let is_loss = matches!(row.verdict, Verdict::Regression | Verdict::Failed);
        let (result, remark) = match row.verdict {
            _ if !row.gates => (TestResult::Passed, ", which does not gate"),
            _ if is_loss => (TestResult::Failure, ""),
            verdict if fail_on.contains(&verdict) => {
                (TestResult::Failure, ", which --fail-on names")
            }
            Verdict::Unknown => (TestResult::Skipped, ""),
            _ if row.leaves_gate_undecided() => (TestResult::Skipped, ""),
            _ => (TestResult::Passed, ""),
        };
        let label = Label::of(row).name();
        let mut lines = vec![xml_text(&format!("{label}{remark}{}", figures(row)))];
        lines.extend(row.interval.map(|edges| format!("90% interval: {}", range(edges))));
        lines.extend(threshold(row).map(|edges| format!("threshold: {}", range(edges))));
        lines.extend(row.caveats.iter().map(|caveat| first_line(&caveat.message)));

        // A merge request lists a failed test by its name, so the name says which benchmark it is.
        let name = xml_text(format!("{} {}", row.benchmark, row.name).trim());
        let class = if row.benchmark.trim().is_empty() { OWN_CLASS } else { &row.benchmark };
        Self { class: xml_text(class), name, result, lines }
    }

    /// The element that marks a test that did not pass.
    fn element(&self) -> Option<&'static str> {
        match self.result {
            TestResult::Passed => None,
            TestResult::Skipped => Some("skipped"),
            TestResult::Failure => Some("failure"),
            TestResult::Error => Some("error"),
        }
    }

    /// Both systems would take `[[ATTACHMENT|PATH]]` for an order to publish that file.
    fn text(&self) -> String {
        self.lines.join("\n").replace("[[ATTACHMENT|", "[[ ATTACHMENT|")
    }
}

/// `: 64.71 ms → 78.50 ms (+21.31%)`, or nothing for a row that has no values.
fn figures(row: &Row) -> String {
    if row.baseline.or(row.candidate).is_none() {
        return String::new();
    }
    let [baseline, candidate] = levels(row);
    let change = row.delta_rel.map(|change| format!(" ({})", signed_percent(change, 2)));
    format!(": {baseline} → {candidate}{}", change.unwrap_or_default())
}

/// Later lines quote a program's output, which may hold secrets and so stays in the log.
fn first_line(message: &str) -> String {
    xml_text(message.lines().next().unwrap_or_default())
}

/// Spells out the characters that XML 1.0 cannot hold in any form. The template escapes the markup.
fn xml_text(text: &str) -> String {
    let is_forbidden = |c| matches!(c, '\u{fffe}' | '\u{ffff}');
    replace(&presentable(text), is_forbidden, |out, c| out.extend(c.escape_default())).into_owned()
}
