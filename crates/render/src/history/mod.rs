//! The report of a history: each series with its changes.

mod json;
mod page;
mod sparkline;
mod summary;
mod words;

use iron_history::{History, Series};

use self::summary::{closing, net_change, opening};
use crate::document::{Block, Column, Document, Table};
use crate::labels;
use crate::number::ScaledUnit;
use crate::text::{self, plural};
use crate::{Format, View};

/// How many changes are listed under a series, unless the view asks for all.
const CHANGES_SHOWN: usize = 6;

/// Renders a history, worst series first. A page also plots each series.
pub fn history(history: &History, view: &View) -> String {
    match view.format {
        Format::Json => text::json(&json::Report::of(history)),
        Format::Html => page::render(history, view),
        Format::Markdown => document(history, view).to_markdown(view),
        Format::Table => document(history, view).to_terminal(view),
    }
}

fn document(history: &History, view: &View) -> Document {
    let variant = labels::shared_variant(history.series.iter().map(|s| s.benchmark.as_str()));
    let mut document = opening(history, labels::fact(variant));
    let mut table = Table::new([
        Column::name("benchmark"),
        Column::name("metric"),
        Column::word("history"),
        Column::number("latest"),
        Column::number("net change"),
    ]);
    let most = if view.all { usize::MAX } else { CHANGES_SHOWN };
    // Markdown escapes a note as prose, so there the commands get a table in which they are code.
    let is_markdown = view.format == Format::Markdown;
    for series in &history.series {
        let latest = series.points.last().map(|point| point.value);
        let notes = table.push([
            labels::short(&series.benchmark, variant).into(),
            series.name.as_str().into(),
            sparkline::of(series).into(),
            ScaledUnit::fitting(series.unit.as_deref(), latest).show_or_blank(latest).into(),
            net_change(series),
        ]);
        *notes = change_notes(series, most, !is_markdown);
    }
    table.has_appendix = is_markdown;
    document.push(Block::Table(table));
    if is_markdown {
        let commands = vec![Block::Table(commands(history))];
        document.push(Block::Fold("The commands that would confirm each loss".into(), commands));
    }
    closing(history, view, &mut document);
    document
}

fn commands(history: &History) -> Table {
    let mut table =
        Table::new([Column::name("metric"), Column::number("loss"), Column::name("command")]);
    for series in &history.series {
        for change in &series.changes {
            if let Some(command) = words::bisect_command(series, change) {
                table.push([series.name.clone(), words::amount(series, change), command]);
            }
        }
    }
    table
}

/// The latest `most` changes, oldest first, and on request the command that confirms each loss.
fn change_notes(series: &Series, most: usize, with_commands: bool) -> Vec<String> {
    let earlier = series.changes.len().saturating_sub(most);
    let mut notes = Vec::new();
    if earlier > 0 {
        notes.push(format!("{}; --all lists them", plural(earlier, "earlier change")));
    }
    for change in &series.changes[earlier..] {
        let sentence = words::sentence(series, change);
        match words::bisect_command(series, change).filter(|_| with_commands) {
            Some(command) => notes.extend([sentence + "; to confirm it:", format!("  {command}")]),
            None => notes.push(sentence),
        }
    }
    notes
}
