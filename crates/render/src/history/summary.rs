//! The sentences before and after the series, which every form of the report shares.

use iron_history::{History, Series};
use iron_verdict::{Direction, Verdict};

use super::words;
use crate::View;
use crate::document::{Block, Cell, Document, Tone};
use crate::number::{signed_percent, whole};
use crate::text::plural;

/// Stored values need this many points before a step between them can be told from noise.
const FEWEST_POINTS: usize = 4;

/// The headline, and where the figures came from.
pub(super) fn opening(history: &History, variant: Option<(String, String)>) -> Document {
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
pub(super) fn closing(history: &History, view: &View, document: &mut Document) {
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

pub(super) fn net_change(series: &Series) -> Cell {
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

/// How many changes of context are listed, unless the view asks for all.
pub(super) const CONTEXTS_SHOWN: usize = 10;
