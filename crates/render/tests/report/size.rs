//! A comment fits GitHub's limit, and counts what it left out.

use iron_envelope::{Caveat, CaveatKind};
use iron_render::{Format, View};
use iron_verdict::{Comparison, Options};

use crate::fixtures::{between, compare, moved, parse, render, snapshot, steady, timed};

const LIMIT: usize = 65_536;
const ROWS: usize = 5_000;

/// Short, long, and long in characters that grow when escaped or encoded.
fn paddings() -> [String; 4] {
    [String::new(), "x".repeat(2_000), "@|".repeat(200), "😀".repeat(400)]
}

/// The sum of the counts of left-out rows or notes.
fn left_out(text: &str, noun: &str) -> usize {
    let count = |line: &str| {
        let (count, _) = line.strip_prefix('_')?.split_once(&format!(" more {noun}"))?;
        count.replace(',', "").parse::<usize>().ok()
    };
    text.lines().filter_map(count).sum()
}

fn shown(text: &str) -> usize {
    parse(text).tables.iter().map(Vec::len).sum()
}

#[track_caller]
fn comment(comparison: &Comparison) -> String {
    let text = render(comparison, Format::Markdown);
    assert!(text.len() < LIMIT, "{} bytes", text.len());
    assert_eq!(text.matches("<details>").count(), text.matches("</details>").count());
    text
}

#[test]
fn each_of_five_thousand_rows_is_shown_or_counted() {
    for padding in paddings() {
        let pair = |at: usize| {
            let name = format!("{at}{padding}");
            (timed(&name, &[100.0]), timed(&name, &[[150.0, 100.0, 50.0][at % 3]]))
        };
        let text = comment(&compare((0..ROWS).map(pair)));
        assert!(text.starts_with("### ❌ Fail: 1,667 regressions. At worst, 0"));
        assert!(text.contains("In all: 1,667 regressions, 1,667 unchanged, 1,666 improvements"));
        assert!(parse(&text).tables[0].len() >= 10);
        assert_eq!(shown(&text) + left_out(&text, "row"), ROWS);
        assert!(text.contains("- machine: Test Chip 9\n- noise floor: "));
    }
}

#[test]
fn the_runs_of_a_few_regressions_outlast_the_unchanged_rows() {
    let pair = |at| moved(&format!("b{at}"), if at % 100 == 0 { 150.0 } else { 100.0 });
    let text = comment(&compare((0..ROWS).map(pair)));
    let runs = between(&text, "Every run of the regressions and failures", "</details>");
    assert_eq!(runs.matches("150.1 · 149.8 · 150 · 150.2 · 149.9 ms").count(), 50);
    assert_eq!(shown(&text) + left_out(&text, "row"), 2 * ROWS);
}

#[test]
fn the_worst_of_many_regressions_keep_their_runs() {
    let text = comment(&compare((0..ROWS).map(|at| moved(&format!("b{at}"), 150.0 + at as f64))));
    let tables = parse(&text).tables;
    assert_eq!([&tables[0][0][0], &tables[1][0][0]], ["b4999"; 2]);
    assert!(tables[0].len() > 200 && tables[1].len() > 100);
    assert_eq!(shown(&text) + left_out(&text, "row"), 2 * ROWS);
}

#[test]
fn floods_of_warnings_and_caveats_leave_room_for_the_rows() {
    let mut comparison = compare((0..100).map(|at| moved(&format!("b{at}"), 150.0)));
    let flood = (0..500).map(|at| Caveat::new(CaveatKind::Other, format!("{at}{:<<900}", "")));
    comparison.warnings.extend(flood.clone());
    comparison.metrics[0].caveats.extend(flood);
    comparison.baseline_path = "@".repeat(LIMIT);
    let text = comment(&comparison);
    let parsed = parse(&text);
    assert_eq!(parsed.tables[0].len(), 100);
    assert!(parsed.tables[0][0].last().unwrap().ends_with("and 492 more notes"));
    let warnings = parsed.items.iter().filter(|item| item.ends_with("<…")).count();
    assert_eq!(warnings + left_out(&text, "note"), 500);
}

#[test]
fn all_leaves_nothing_out() {
    let mut view = View::new(Format::Markdown);
    view.all = true;
    let comparison = compare((0..1_000).map(|at| moved(&format!("b{at}"), 150.0)));
    assert_eq!(shown(&iron_render::comparison(&comparison, &view)), 2_000);
}

#[test]
fn one_snapshot_fits_too_and_keeps_its_warnings() {
    for padding in paddings() {
        let mut envelope = snapshot((0..ROWS).map(|at| steady(&format!("{at}{padding}"), 100.0)));
        let warning = "the machine was swapping ".repeat(40);
        envelope.caveats.push(Caveat::new(CaveatKind::Swapping, &warning));
        let findings = iron_analysis::findings(&envelope, &Options::default());
        let text = iron_render::findings(&findings, &View::new(Format::Markdown));
        assert!(text.len() < LIMIT, "{} bytes", text.len());
        assert_eq!(shown(&text) + left_out(&text, "row"), ROWS);
        assert!(text.contains(warning.trim()));
    }
}
