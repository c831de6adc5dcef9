//! A comparison for a terminal, where the last line is the one in view.

use std::collections::BTreeMap;

use iron_envelope::CaveatKind;
use iron_verdict::{Comparison, Row, Verdict};

use super::headline::headline;
use super::label::Tally;
use super::next_steps::next_steps;
use super::{columns, reach, summary};
use crate::document::{Block, Cell, Column, Document, Table, Tone};
use crate::remarks::Remarks;
use crate::{View, labels};

/// A table of more rows than this folds its unchanged ones, and shows this many of each other verdict.
const LONG_TABLE: usize = 30;

/// It shows more of the regressions and failures, since those are what people act on.
const MOST_LOSSES: usize = 200;

pub(super) fn document(comparison: &Comparison, mut rows: Vec<&Row>, view: &View) -> Document {
    let spared = reach::fold(&mut rows, view);
    let folded = if rows.len() > LONG_TABLE && !view.all { fold(&mut rows) } else { Vec::new() };
    let mut document = Document::default();
    let is_floor = |kind| kind == CaveatKind::NoiseFloor;
    let variant = labels::shared_variant(comparison.metrics.iter().map(|row| &*row.benchmark));
    document.push(headline(comparison, variant, view));
    document.push(next_steps(comparison, view.invocation.as_ref()));
    let floors = comparison.warnings.iter().filter(|warning| is_floor(warning.kind));
    document.push(Block::Notes(Tone::Warn, floors.map(|w| w.message.clone()).collect()));

    let mut facts = summary::sides(comparison);
    facts.extend(labels::fact(variant));
    let only_benchmark = only_benchmark(comparison);
    facts.extend(only_benchmark.map(|label| ("benchmark".to_owned(), label.to_owned())));
    let timing = summary::timing(comparison);
    let with_method = timing.is_none();
    facts.extend(timing);
    facts.extend(summary::time_spent(comparison));
    document.push(Block::Facts(facts));

    let mut remarks = Remarks::new(rows.iter().map(|row| row.caveats.as_slice()));
    let (hot, others): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| row.hot);
    for (rows, tally) in [(hot, summary::hot(comparison)), (others, None)] {
        let mut table = Table::new(columns::columns().into_iter().chain([Column::word("")]));
        for row in rows {
            let label = if only_benchmark.is_some() { "" } else { &row.benchmark };
            let cells = columns::cells(row, labels::short(label, variant), with_method);
            let (marks, notes) = remarks.of(&row.caveats);
            *table.push(cells.into_iter().chain([Cell::toned(Tone::Dim, marks)])) = notes;
        }
        document.blocks.extend(tally);
        document.push(Block::Table(table));
    }
    if !folded.is_empty() {
        let folded = Tally::of(folded);
        document.push(Block::Text(Tone::Dim, format!("Folded: {folded}; --all shows them")));
    }
    document.blocks.extend(spared);
    document.blocks.extend(summary::geomean(comparison).map(|text| Block::Text(Tone::Plain, text)));
    document.push(remarks.into_block());
    document.push(Block::Notes(Tone::Dim, summary::legend(&rows)));
    document.blocks.extend(crate::explanation::of_regressions(&comparison.profiles, view));
    document.push(Block::Notes(Tone::Dim, summary::differences(comparison)));
    let warnings = comparison.warnings.iter().filter(|warning| !is_floor(warning.kind));
    let warnings = warnings.map(|warning| format!("warning: {}", warning.message));
    document.push(Block::Notes(Tone::Warn, warnings.collect()));
    document.push(summary::last_line(comparison));
    document
}

/// Takes out the rows that a long table leaves unseen, and returns them. Hot rows always stay.
fn fold<'a>(rows: &mut Vec<&'a Row>) -> Vec<&'a Row> {
    let mut seen = BTreeMap::new();
    let is_folded = |row: &mut &Row| {
        let most = match row.verdict {
            _ if row.hot => return false,
            Verdict::Regression | Verdict::Failed => MOST_LOSSES,
            Verdict::NoChange if !row.is_count_within_tolerance() => return true,
            _ => LONG_TABLE,
        };
        let count = seen.entry((row.verdict, row.gates)).or_insert(0);
        *count += 1;
        *count > most
    };
    rows.extract_if(.., is_folded).collect()
}

/// The one benchmark to which several rows all belong.
fn only_benchmark(comparison: &Comparison) -> Option<&str> {
    let (first, rest) = comparison.metrics.split_first().filter(|(_, rest)| !rest.is_empty())?;
    rest.iter().all(|row| row.benchmark == first.benchmark).then_some(&first.benchmark)
}
