//! The first line of a comparison: what happened, to which benchmark, and by how much.

use iron_envelope::{CaveatKind, unit};
use iron_verdict::{Comparison, Decision, Direction, Outlook, Row, Verdict};

use super::label::Tally;
use super::reach::{self, Reach};
use super::{columns, summary};
use crate::document::{Block, Tone, split_note};
use crate::number::rough_percent;
use crate::text::{clip, clip_middle, plural};
use crate::{View, labels};

/// The benchmark under which a file of bare metrics is read. It means nothing to a reader.
const UNNAMED: &str = "metrics";

/// A name or a reason is cut to this many characters, so that the line stays a line.
const LONGEST_PART: usize = 100;

/// In a suite of this size, noise alone often makes some row look probably worse.
const MANY_ROWS: usize = 10;

/// `variant` is what all the benchmarks' labels end in, which is left out.
pub(super) fn headline(comparison: &Comparison, variant: &str, view: &View) -> Block {
    let (tone, word) = summary::decision(comparison);
    let reach = Reach::of(comparison);
    let wording = Wording { comparison, variant, reach: reach.as_ref() };
    let text = match comparison.decision {
        Decision::Fail => wording.failure(),
        Decision::NothingJudged => format!("{}.", comparison.why_nothing_judged()),
        Decision::BaseFailed => "the base did not run, so a loss cannot be ruled out.".to_owned(),
        Decision::Pass => wording.pass(),
        _ => wording.undecided(),
    };
    let mut suffix = reach.as_ref().and_then(Reach::of_some).unwrap_or_default();
    if summary::is_noise_test(comparison) {
        suffix += " Both sides are the same code: a noise test.";
    }
    let fatal = view.invocation.as_ref().and_then(|invocation| invocation.fatal);
    match fatal.filter(|_| comparison.decision != Decision::Fail) {
        Some(verdict) => Block::Headline(
            Tone::Bad,
            format!("{word}: {text}{suffix} The check fails because of --fail-on {verdict}."),
        ),
        None => Block::Headline(tone, format!("{word}: {text}{suffix}")),
    }
}

/// The rows that pass the test, worst first whether or not it is hot.
pub(super) fn worst_first(comparison: &Comparison, test: impl Fn(&Row) -> bool) -> Vec<&Row> {
    let mut rows = Vec::from_iter(comparison.metrics.iter().filter(|row| test(row)));
    if comparison.metrics.first().is_some_and(|row| row.hot) {
        let class = |row: &Row| (row.verdict, row.outlook());
        rows.sort_by(|a, b| class(a).cmp(&class(b)).then(b.severity().total_cmp(&a.severity())));
    }

    // A sentence is about the measurement itself, and not about a row that restates it.
    let is_original = |row: &&Row| {
        row.benchmark == rows[0].benchmark && Some(&row.name) == rows[0].restates.as_ref()
    };
    if let Some(at) = rows.iter().position(is_original) {
        rows[..=at].rotate_right(1);
    }
    rows
}

/// Whether the row fails the gate.
pub(super) fn fails(row: &Row) -> bool {
    row.gates && row.verdict <= Verdict::Regression
}

pub(super) fn is_unnamed(row: &Row) -> bool {
    row.benchmark == UNNAMED && row.case.is_none()
}

struct Wording<'a> {
    comparison: &'a Comparison,
    variant: &'a str,
    reach: Option<&'a Reach>,
}

impl Wording<'_> {
    fn failure(&self) -> String {
        let rows = worst_first(self.comparison, fails);
        let (failed, regressions) =
            rows.split_at(rows.partition_point(|row| row.verdict == Verdict::Failed));
        let mut text = format!("{}.", Tally::of(rows.iter().copied()));
        if let Some(row) = failed.first() {
            let reason = row.caveats.iter().find(|caveat| {
                matches!(caveat.kind, CaveatKind::Failure | CaveatKind::Check | CaveatKind::Limit)
            });
            let reason = reason.map(|caveat| split_note(&caveat.message).0.trim_end_matches(':'));
            let reason = reason.map(|reason| format!(": {}", clip(reason, LONGEST_PART)));
            text += &format!(" {} failed{}.", self.name(row), reason.unwrap_or_default());
        }
        let cause = regressions.first().and_then(|row| reach::cause(row)).unwrap_or_default();
        match regressions {
            [] => text,
            [row] => format!("{text} {}.{cause}", self.change(row, "is")),
            [row, ..] => format!("{text} At worst, {}.{cause}", self.change(row, "is")),
        }
    }

    fn undecided(&self) -> String {
        let rows = worst_first(self.comparison, Row::leaves_gate_undecided);
        let of = |verdict| Vec::from_iter(rows.iter().filter(|row| row.verdict == verdict));
        let mut open = of(Verdict::Inconclusive);
        let few = Vec::from_iter(open.extract_if(.., |row| row.has_too_few_pairs()));
        let mut sentences = Vec::from_iter(open.first().map(|row| self.open(row, open.len())));
        sentences.extend(few.iter().map(|row| row.run_counts[1]).max().map(|pairs| {
            let rows = plural(few.len(), if open.is_empty() { "row" } else { "more row" });
            match pairs {
                0 => format!("{rows} got no pair in time."),
                _ => format!("{rows} had too few pairs to be judged, {pairs} at most."),
            }
        }));
        for (verdict, state) in
            [(Verdict::Missing, "no longer measured"), (Verdict::Unknown, "not comparable")]
        {
            sentences.extend(match of(verdict)[..] {
                [] => None,
                [row] => Some(format!("{} is {state}.", self.row_name(row))),
                [row, ref others @ ..] => {
                    let others = plural(others.len(), "more row");
                    Some(format!("{} and {others} are {state}.", self.row_name(row)))
                }
            });
        }
        if sentences.is_empty() { "a loss is not ruled out.".into() } else { sentences.join(" ") }
    }

    /// The sentence on `count` inconclusive rows, of which `row` is the worst.
    fn open(&self, row: &Row, count: usize) -> String {
        let is_uneven = row.caveats.iter().any(|caveat| caveat.kind == CaveatKind::UnevenLoss);
        match row.outlook() {
            Some(Outlook::ProbablyWorse) => {
                let doubt = match self.comparison.metrics.len() {
                    rows @ MANY_ROWS.. => {
                        format!("among {} that can be chance", plural(rows, "row"))
                    }
                    _ => "that is not yet certain".to_owned(),
                };
                format!("{}, but {doubt}.", self.change(row, "is probably"))
            }
            Some(Outlook::PossiblyWorse) if is_uneven => {
                format!("{} may be worse in some of its runs.", self.name(row))
            }
            Some(Outlook::PossiblyWorse) => {
                format!("{}, or that may be noise.", self.change(row, "may be"))
            }
            _ => {
                let change = row.delta_rel.map(|_| format!(" ({})", columns::change(row)));
                let rows = format!("{}{}", self.name(row), change.unwrap_or_default());
                let others = match count - 1 {
                    0 => String::new(),
                    others => format!(" and {}", plural(others, "more row")),
                };
                format!("no sign of a loss, but the runs cannot rule one out in {rows}{others}.")
            }
        }
    }

    fn pass(&self) -> String {
        let excused = worst_first(self.comparison, |row| row.verdict <= Verdict::Regression);
        if let Some(row) = excused.first() {
            let loss = match row.verdict {
                Verdict::Failed => format!("{} failed", self.name(row)),
                _ => self.change(row, "is"),
            };
            return match excused.len() - 1 {
                0 => format!("{loss}, but that does not fail the gate."),
                more => {
                    let others = plural(more, "other row");
                    format!("{loss}, but that and {others} are accepted or do not gate.")
                }
            };
        }
        let is_gain = |row: &Row| row.verdict == Verdict::Improvement && row.restates.is_none();
        match worst_first(self.comparison, is_gain)[..] {
            [] => self.reach.and_then(Reach::of_none).unwrap_or("no regression.".into()),
            [row] => format!("no regression. {}.", self.change(row, "is")),
            [.., row] => format!("no regression. At best, {}.", self.change(row, "is")),
        }
    }

    /// `decode is 21% slower in wall_time`.
    fn change(&self, row: &Row, verb: &str) -> String {
        let is_time = row.direction == Direction::Lower
            && unit::factor(columns::scale(row).unit(), "s").is_some();
        let way = match row.severity() > 0.0 {
            true if is_time => "slower",
            true => "worse",
            false => "better",
        };
        let metric = match is_unnamed(row) {
            true => String::new(),
            false => format!(" in {}", clip(&row.name, LONGEST_PART)),
        };
        match row.delta_rel {
            Some(size) => {
                format!("{} {verb} {} {way}{metric}", self.name(row), rough_percent(size.abs()))
            }
            None => {
                let [old, new] = columns::levels(row);
                format!("{} {verb} {way}{metric} ({old} → {new})", self.name(row))
            }
        }
    }

    fn name(&self, row: &Row) -> String {
        let name = if is_unnamed(row) { &row.name } else { &row.benchmark };
        clip_middle(labels::short(name, self.variant), LONGEST_PART)
    }

    /// The benchmark, with the metric where the benchmark's other rows fared differently.
    fn row_name(&self, row: &Row) -> String {
        let differs =
            |other: &Row| other.benchmark == row.benchmark && other.verdict != row.verdict;
        match !is_unnamed(row) && self.comparison.metrics.iter().any(differs) {
            true => format!("{} of {}", clip(&row.name, LONGEST_PART), self.name(row)),
            false => self.name(row),
        }
    }
}
