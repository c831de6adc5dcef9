//! The report of one snapshot.

use std::collections::BTreeSet;

use iron_analysis::{Figure, Findings, ReferenceSummary, Tally};

use crate::document::{self, Block, Cell, Choice, Column, Controls, Document, Order, Table, Tone};
use crate::number::{BLANK, ScaledUnit, percent, quantity, rough_percent, told_apart, whole};
use crate::remarks::Remarks;
use crate::text::plural;
use crate::{Format, View, labels, source};

/// A table of more rows than this, ranked against references, shows only its two ends.
const LONG_TABLE: usize = 30;

/// How many rows each end has. The worst end grows to take the rows at under half the reference.
const END_ROWS: usize = 10;

/// The samples that a tool kept of thousands of processes would bury the table.
const MOST_RUNS: usize = 30;

/// A list of more choices than this is slower to use than the text filter.
const MOST_CHOICES: usize = 50;

/// Renders the findings on one snapshot.
pub fn findings(findings: &Findings, view: &View) -> String {
    document::render(findings, view, || write(findings, view))
}

fn write(findings: &Findings, view: &View) -> Document {
    let mut document = Document::new("iron: results");
    let tone = if findings.tally.failed > 0 { Tone::Bad } else { Tone::Plain };
    document.push(Block::Headline(tone, tally(findings.tally)));
    for (title, summary) in [("Hot rows", findings.hot_reference), ("All rows", findings.reference)]
    {
        let sentence = summary.map(|summary| format!("{title}: {}", standing(summary)));
        document.push(Block::Text(Tone::Plain, sentence.unwrap_or_default()));
    }
    let variant = labels::shared_variant(findings.metrics.iter().map(|row| &*row.benchmark));
    let facts = [
        ("machine", source::machine(&findings.source)),
        ("measured", Some(source::describe(&findings.source))),
        ("note", findings.note.clone()),
    ];
    let known = |(name, value): (&str, Option<String>)| {
        Some((name.to_owned(), value.filter(|value| !value.is_empty())?))
    };
    let facts = facts.into_iter().filter_map(known).chain(labels::fact(variant));
    document.push(Block::Facts(facts.collect()));

    let (groups, hidden) = groups(findings, view);
    let shown = groups.iter().flat_map(|(_, rows)| rows);
    let mut remarks = Remarks::new(shown.map(|row| row.caveats.as_slice()));
    if view.format == Format::Html && !groups.is_empty() {
        document.push(Block::Controls(controls(&findings.metrics)));
    }
    let has_headings = groups.len() > 1;
    for (title, rows) in groups {
        document.push(Block::Heading(if has_headings { title } else { "" }.to_owned()));
        document.push(Block::Table(table(&rows, variant, &mut remarks, view)));
    }
    if hidden > 0 {
        let text = format!("{} not shown; `iron show --all` has them", plural(hidden, "more row"));
        document.push(Block::Text(Tone::Dim, text));
    }
    document.push(remarks.into_block());
    let warnings = findings.warnings.iter().map(|warning| format!("warning: {}", warning.message));
    document.push(Block::Notes(Tone::Warn, warnings.collect()));
    if view.all || view.format != Format::Table {
        let context = findings.context.clone().into_iter().collect();
        document.push(Block::Fold("Context".into(), vec![Block::Facts(context)]));
    }
    document
}

/// The rows to show under each heading, and how many are not shown.
fn groups<'a>(
    findings: &'a Findings,
    view: &View,
) -> (Vec<(&'static str, Vec<&'a Figure>)>, usize) {
    let shows_all = view.all || view.format == Format::Html;
    let mut rest: Vec<&Figure> =
        findings.metrics.iter().filter(|row| shows_all || !row.info).collect();
    let mut take = |wanted: fn(&Figure) -> bool| rest.extract_if(.., |row| wanted(row)).collect();
    let mut groups = vec![("Hot", take(|row| row.hot)), ("Failed", take(|row| row.failed))];
    let ranked = rest.iter().take_while(|row| row.percent_of_reference.is_some()).count();
    let mut hidden = 0;
    if ranked > LONG_TABLE && !shows_all {
        let is_bad = |row: &&&Figure| row.percent_of_reference.is_some_and(|share| share < 50.0);
        let worst = rest.iter().take_while(is_bad).count().clamp(END_ROWS, LONG_TABLE);
        let worst = worst.min(ranked - END_ROWS);
        groups.push(("Worst against the reference", rest[..worst].to_vec()));
        let best = rest[ranked - END_ROWS..ranked].iter().rev().copied();
        groups.push(("Best against the reference", best.collect()));
        hidden = rest.len() - worst - END_ROWS;
    } else {
        groups.push(("Other rows", rest));
    }
    groups.retain(|(_, rows)| !rows.is_empty());
    (groups, hidden)
}

/// `241 benchmarks, 2 failed, 239/241 correct`.
pub(crate) fn tally(tally: Tally) -> String {
    let mut parts = vec![plural(tally.benchmarks, "benchmark"), format!("{} failed", tally.failed)];
    if tally.unimplemented > 0 {
        parts.push(format!("{} skipped or not implemented", whole(tally.unimplemented)));
    }
    if tally.checked > 0 {
        parts.push(format!("{}/{} correct", tally.correct, tally.checked));
    }
    parts.join(", ")
}

pub(crate) fn standing(summary: ReferenceSummary) -> String {
    format!(
        "geometric mean {} of reference, plain mean {}; {} of {} behind it",
        percent(summary.geometric_mean / 100.0, 0),
        percent(summary.mean / 100.0, 0),
        whole(summary.behind),
        whole(summary.rows),
    )
}

fn table<'a>(rows: &[&'a Figure], variant: &str, remarks: &mut Remarks<'a>, view: &View) -> Table {
    let mut table = Table::new([
        Column::name("benchmark"),
        Column::name("metric"),
        Column::number("median"),
        Column::number("mean").detail(),
        Column::number("sd").detail(),
        Column::number("spread"),
        Column::number("reference").detail(),
        Column::number("of reference"),
        Column::number("90% interval"),
        Column::text("runs").detail(),
        Column::word(""),
    ]);
    for row in rows {
        let unit = row.unit.as_deref();
        let scale = ScaledUnit::fitting(unit, row.runs.iter().copied().chain(row.reference));
        let median = match &row.text {
            _ if row.failed => Cell::toned(Tone::Bad, "✗ failed"),
            Some(text) => crate::text::clip(text, 40).into(),
            None => scale.show_or_blank(row.median).into(),
        };
        let standing = row.percent_of_reference.map(|share| {
            let tone = match row.percent_of_reference_interval.unwrap_or([share; 2]) {
                [_, high] if high < 100.0 => Tone::Warn,
                [low, _] if low >= 100.0 => Tone::Good,
                _ => Tone::Plain,
            };
            Cell::toned(tone, percent(share / 100.0, 0))
        });
        let interval = |edges: [f64; 2]| told_apart(edges.map(|e| e / 100.0), percent).join(" … ");
        let has_runs = row.runs.len() > 1;
        let optional = |text: Option<String>| Cell::from(text.unwrap_or_default());
        let (marks, own) = remarks.of(&row.caveats);
        *table.push([
            labels::short(&row.benchmark, variant).into(),
            row.name.as_str().into(),
            median,
            optional(row.mean.filter(|_| has_runs).map(|mean| scale.show(mean))),
            optional(row.deviation.map(|deviation| quantity(deviation, unit))),
            optional(row.spread.map(rough_percent)),
            optional(row.reference.map(|reference| scale.show(reference))),
            standing.unwrap_or_else(|| optional(row.reference.map(|_| BLANK.into()))),
            optional(row.percent_of_reference_interval.map(interval)),
            optional(has_runs.then(|| runs(&row.runs, scale, view))),
            Cell::toned(Tone::Dim, marks),
        ]) = own;
        if let Some(line) = table.rows.last_mut().filter(|_| view.format == Format::Html) {
            line.keys = keys(row);
        }
    }
    table
}

/// The filters and orders of the page, less those that would do nothing to these rows.
fn controls(rows: &[Figure]) -> Controls {
    let choice = |key, label, values: BTreeSet<&str>| {
        let is_useful = (2..=MOST_CHOICES).contains(&values.len());
        Choice::among(key, label, values.into_iter().filter(|_| is_useful))
    };
    let mut orders = vec![
        Order::falling("highest", "highest median", "median"),
        Order::rising("lowest", "lowest median", "median"),
    ];
    if rows.iter().any(|row| row.spread.is_some()) {
        orders.push(Order::falling("spread", "largest spread", "spread"));
    }
    if rows.iter().any(|row| row.percent_of_reference.is_some()) {
        orders.push(Order::rising("worst", "worst against the reference", "share"));
        orders.push(Order::falling("best", "best against the reference", "share"));
    }
    orders.push(Order::NAME);
    let choices = vec![
        choice("metric", "Metric", rows.iter().map(|row| row.name.as_str()).collect()),
        choice("state", "State", rows.iter().map(state).collect()),
    ];
    Controls { placeholder: "benchmark or metric", choices, orders, rows_open: false }
}

fn state(row: &Figure) -> &'static str {
    match row.percent_of_reference {
        _ if row.failed => "failed",
        Some(..100.0) => "behind its reference",
        Some(_) => "level with or ahead of its reference",
        None => "measured",
    }
}

fn keys(row: &Figure) -> Vec<(&'static str, String)> {
    // Times in different units, and sizes too, are sorted together.
    let factor = ["s", "B", "B/s"].into_iter().find_map(|common| {
        iron_envelope::unit::factor(ScaledUnit::fitting(row.unit.as_deref(), []).unit(), common)
    });
    let median = row.median.map(|median| median * factor.unwrap_or(1.0));
    let figures = [("median", median), ("spread", row.spread), ("share", row.percent_of_reference)];
    let figures =
        figures.into_iter().filter_map(|(key, figure)| Some((key, format!("{:.5e}", figure?))));
    [("metric", row.name.clone()), ("state", state(row).into())]
        .into_iter()
        .chain(figures)
        .collect()
}

fn runs(runs: &[f64], scale: ScaledUnit<'_>, view: &View) -> String {
    let shows_all = view.all || view.format == Format::Html;
    let shown = if shows_all { runs.len() } else { runs.len().min(MOST_RUNS) };
    let mut words: Vec<String> = runs[..shown].iter().map(|&run| scale.bare(run)).collect();
    if shown < runs.len() {
        words.push(format!("and {} more", whole(runs.len() - shown)));
    }
    words.join(" ")
}
