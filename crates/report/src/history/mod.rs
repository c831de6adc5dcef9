//! The report of a history: each series with its changes.

mod json;
mod page;
mod sparkline;
mod words;

use iron_history::{History, Series};
use iron_verdict::{Direction, Verdict};

use crate::document::{Block, Cell, Column, Document, Table, Tone};
use crate::labels;
use crate::number::{Scale, signed_percent, whole};
use crate::text::{self, plural};
use crate::{Format, View};

/// How many changes are listed under a series, unless the view asks for all.
const CHANGES_SHOWN: usize = 6;

/// How many changes of context are listed, unless the view asks for all.
const CONTEXTS_SHOWN: usize = 10;

/// Stored values need this many points before a step between them can be told from noise.
const FEWEST_POINTS: usize = 4;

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
            Scale::fitting(series.unit.as_deref(), latest).show_or_blank(latest).into(),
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

/// The headline, and where the figures came from.
fn opening(history: &History, variant: Option<(String, String)>) -> Document {
    let changes = || history.series.iter().flat_map(|series| &series.changes);
    let count = |verdict| changes().filter(|change| change.verdict == verdict).count();
    let kinds = [
        (Verdict::Regression, "regression"),
        (Verdict::Improvement, "improvement"),
        (Verdict::Unknown, "unjudged change"),
    ];
    let found = kinds.into_iter().filter(|&(verdict, _)| count(verdict) > 0);
    let found =
        Vec::from_iter(found.map(|(verdict, noun)| plural(count(verdict), noun))).join(", ");
    let longest = history.series.iter().map(|series| series.points.len()).max().unwrap_or(0);
    let is_live = history.series.iter().any(|s| s.points.iter().any(|p| p.interval.is_some()));
    let scope =
        format!("{} series of up to {}", whole(history.series.len()), plural(longest, "point"));
    let (tone, headline) = if !found.is_empty() {
        let tone = if count(Verdict::Regression) > 0 { Tone::Bad } else { Tone::Plain };
        (tone, format!("{found} in {scope}"))
    } else if longest < FEWEST_POINTS && !is_live {
        (Tone::Warn, format!("Too few points to tell a change from noise: {scope}"))
    } else {
        (Tone::Plain, format!("No change found in {scope}"))
    };
    let mut document = Document::new("iron: history");
    document.push(Block::Headline(tone, headline));
    let source = Some(("from".to_owned(), history.source.clone())).filter(|(_, s)| !s.is_empty());
    document.push(Block::Facts(source.into_iter().chain(variant).collect()));
    document
}

/// The changes of context, the skipped commits and the caveats.
fn closing(history: &History, view: &View, document: &mut Document) {
    let mut contexts = words::context_changes(history);
    if !view.all && contexts.len() > CONTEXTS_SHOWN {
        let earlier = contexts.len() - CONTEXTS_SHOWN;
        contexts.splice(..earlier, [format!("{} earlier; --all lists them", whole(earlier))]);
    }
    let skipped = history.skipped.iter();
    let skipped = skipped.map(|s| format!("{}: {}", words::revision(&s.revision), s.reason));
    for (heading, notes) in [
        ("Changes of machine or context, for which no commit is blamed", contexts),
        ("Skipped", skipped.collect()),
    ] {
        if !notes.is_empty() {
            document.push(Block::Heading(heading.into()));
            document.push(Block::Notes(Tone::Warn, notes));
        }
    }
    let caveats = history.caveats.iter().map(|caveat| format!("Note: {}.", caveat.message));
    document.push(Block::Notes(Tone::Warn, caveats.collect()));
}

fn net_change(series: &Series) -> Cell {
    let rise: f64 = series.changes.iter().map(|change| change.after - change.before).sum();
    let (text, rise) = match series.net_change() {
        _ if series.changes.is_empty() => return Cell::toned(Tone::Dim, "none found"),
        Some(net) => (signed_percent(net, 1), net),
        None => (crate::number::difference(rise, series.unit.as_deref()), rise),
    };
    match (series.direction, rise > 0.0) {
        _ if rise == 0.0 => text.into(),
        (Direction::Unknown, _) => Cell::toned(Tone::Warn, text),
        (Direction::Lower, true) | (Direction::Higher, false) => {
            Cell::toned(Tone::Bad, text + " worse")
        }
        _ => Cell::toned(Tone::Good, text + " better"),
    }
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
