//! The one label of a row, by which every form of report shows, groups, filters and counts it.

use std::collections::BTreeMap;

use iron_verdict::{Basis, Outlook, Row, Verdict};

use crate::document::Tone;
use crate::number::whole;
use crate::text::plural;

/// A verdict, in finer steps. The variants are ordered as a report lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Label {
    Failed,
    Regression,
    ProbablyWorse,
    PossiblyWorse,
    Inconclusive,
    NoSlower,
    Missing,
    NoVerdict,
    New,
    WithinTolerance,
    Unchanged,
    Improvement,
    Spared,
}

impl Label {
    pub(crate) fn of(row: &Row) -> Self {
        match row.verdict {
            Verdict::Failed => Self::Failed,
            Verdict::Regression => Self::Regression,
            Verdict::Inconclusive => match row.outlook() {
                Some(Outlook::ProbablyWorse) => Self::ProbablyWorse,
                Some(Outlook::PossiblyWorse) => Self::PossiblyWorse,
                Some(Outlook::NoSlower) => Self::NoSlower,
                Some(Outlook::NoSignOfLoss) | None => Self::Inconclusive,
            },
            Verdict::Missing => Self::Missing,
            Verdict::New => Self::New,
            Verdict::NoChange if row.basis == Some(Basis::SameCode) => Self::Spared,
            Verdict::NoChange if row.is_count_within_tolerance() => Self::WithinTolerance,
            Verdict::NoChange => Self::Unchanged,
            Verdict::Improvement => Self::Improvement,
            _ => Self::NoVerdict,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Regression => "regression",
            Self::ProbablyWorse => "probably worse",
            Self::PossiblyWorse => "possibly worse",
            Self::Inconclusive => "inconclusive",
            Self::NoSlower => "no slower",
            Self::Missing => "missing",
            Self::NoVerdict => "no verdict",
            Self::New => "new",
            Self::WithinTolerance => "within tolerance",
            Self::Unchanged => "unchanged",
            Self::Improvement => "improvement",
            Self::Spared => "spared",
        }
    }

    /// Its name in a page's URL.
    pub(super) fn key(self) -> String {
        self.name().replace(' ', "_")
    }

    /// Whether a row with this label fails a gate or leaves it undecided, unless it is excused.
    pub(super) fn is_loss_or_open(self) -> bool {
        self <= Self::Inconclusive
    }

    /// `2 regressions`.
    fn counted(self, count: usize) -> String {
        match self {
            Self::Regression | Self::Improvement => plural(count, self.name()),
            Self::NoVerdict => format!("{} with {}", whole(count), self.name()),
            _ => format!("{} {}", whole(count), self.name()),
        }
    }
}

/// The label after its sign. An arrow is the way that the value went.
pub(super) fn marked(row: &Row) -> String {
    let label = Label::of(row);
    let sign = match label {
        Label::Regression | Label::Improvement | Label::WithinTolerance => {
            if row.delta_abs.is_some_and(|delta| delta < 0.0) { "↓ " } else { "↑ " }
        }
        Label::Failed => "✗ ",
        Label::ProbablyWorse | Label::PossiblyWorse | Label::Inconclusive => "? ",
        Label::Unchanged => "≈ ",
        _ => "",
    };
    [sign, label.name()].concat()
}

pub(super) fn tone(row: &Row) -> Tone {
    match Label::of(row) {
        Label::Failed | Label::Regression if row.gates => Tone::Bad,
        label if label.is_loss_or_open() || label == Label::Missing => Tone::Warn,
        Label::Improvement => Tone::Good,
        _ => Tone::Plain,
    }
}

/// How many rows have each label.
#[derive(Default)]
pub(super) struct Tally(BTreeMap<Label, Count>);

#[derive(Default)]
struct Count {
    rows: usize,
    not_gating: usize,
}

impl Tally {
    pub(super) fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let mut tally = Self::default();
        for row in rows {
            let count = tally.0.entry(Label::of(row)).or_default();
            count.rows += 1;
            count.not_gating += usize::from(!row.gates);
        }
        tally
    }

    pub(super) fn counts(&self) -> impl Iterator<Item = (Label, usize)> {
        self.0.iter().map(|(&label, count)| (label, count.rows))
    }
}

/// `2 regressions, 5 unchanged`.
impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let part = |(label, count): (&Label, &Count)| match count.not_gating {
            1.. if label.is_loss_or_open() => {
                format!("{} ({} not gating)", label.counted(count.rows), whole(count.not_gating))
            }
            _ => label.counted(count.rows),
        };
        match self.0.is_empty() {
            true => f.write_str("no rows"),
            false => f.write_str(&Vec::from_iter(self.0.iter().map(part)).join(", ")),
        }
    }
}
