//! A comparison as a page: a forest plot whose rows open to show their runs.

mod forest;
mod runs;

use askama::Template;
use iron_verdict::{Basis, Comparison, Direction, Row, Verdict};

use self::forest::{Axis, Estimate};
use self::runs::Plot;
use super::label::{self, Label, Tally};
use super::opening::opening;
use super::{columns, summary};
use crate::document::{
    Block, Choice, Controls, Document, LIST_SCRIPT, Order, PAGE_ROWS, PackedRow, Page, Tone, pack,
    split_note,
};
use crate::number::{difference, percent, rough_percent, signed_percent, whole};
use crate::remarks::Remarks;
use crate::text::{plural, presentable};
use crate::{View, labels};

const STYLE: &str = include_str!("../../../templates/comparison.css");

/// More open rows or notes than this would push the rest of the forest plot out of sight.
const MOST_OPEN: usize = 4;

#[derive(Template)]
#[template(path = "comparison.html")]
struct Rows<'a> {
    axis: &'a Axis,
    with_method: bool,
    variant: &'a str,
    rows: &'a [&'a Row],
    /// For each row, its marks for shared caveats, and its own caveats.
    notes: Vec<(String, Vec<String>)>,
}

#[derive(Template)]
#[template(path = "comparison_row.html")]
struct Entry<'a> {
    row: &'a Row,
    benchmark: &'a str,
    marks: &'a str,
    notes: &'a [String],
    is_open: bool,
    with_method: bool,
    estimate: Option<Estimate>,
    plot: Option<Plot>,
}

pub(super) fn page(comparison: &Comparison, rows: &[&Row], view: &View) -> Page {
    let blocks = opening(comparison, view);
    let title = match blocks.first() {
        Some(Block::Headline(_, text)) => format!("iron: {text}"),
        _ => "iron".to_owned(),
    };
    let mut document = Document { title, blocks };
    let mut remarks = Remarks::new(rows.iter().map(|row| row.caveats.as_slice()));
    let notes = Vec::from_iter(rows.iter().map(|row| remarks.of(&row.caveats)));
    let variant = labels::shared_variant(comparison.metrics.iter().map(|row| &*row.benchmark));
    let mut circumstances = summary::circumstances(comparison);
    if let Block::Facts(facts) = &mut circumstances {
        facts.extend(labels::fact(variant));
    }
    document.push(circumstances);
    document.push(summary::warnings(comparison));
    document.push(match remarks.into_block() {
        Block::Notes(tone, notes) if notes.len() > MOST_OPEN => {
            Block::Fold("Notes on several rows".into(), vec![Block::Notes(tone, notes)])
        }
        few => few,
    });
    let differences = Block::Notes(Tone::Dim, summary::differences(comparison));
    document.push(Block::Fold("Other differences in context".into(), vec![differences]));
    let mut page = document.to_page();
    if rows.is_empty() {
        return page;
    }
    let with_method = summary::timing(comparison).is_none();
    let list = Rows { with_method, axis: &Axis::fitting(rows), variant, rows, notes };
    list.render_into(&mut page.body).expect("a string takes any text");
    Page { style: STYLE, scripts: &[LIST_SCRIPT], ..page }
}

impl Rows<'_> {
    fn entry(&self, at: usize) -> Entry<'_> {
        let row = self.rows[at];
        // A failed row has nothing to plot, and its reason is inside.
        let is_open =
            self.rows.len() <= MOST_OPEN || at < MOST_OPEN && row.verdict == Verdict::Failed;
        let benchmark = labels::short(&row.benchmark, self.variant);
        Entry {
            row,
            benchmark,
            marks: &self.notes[at].0,
            notes: &self.notes[at].1,
            is_open,
            with_method: self.with_method,
            estimate: self.axis.estimate(row),
            plot: Plot::of(row),
        }
    }

    fn controls(&self) -> Controls {
        let tally = Tally::of(self.rows.iter().copied());
        let option = |(label, rows): (Label, usize)| {
            (label.key(), format!("{} ({})", label.name(), whole(rows)))
        };
        Controls {
            placeholder: "benchmark or metric",
            choices: vec![Choice::new("verdict", "Verdict", tally.counts().map(option))],
            orders: vec![
                Order::falling("loss", "largest loss", "loss"),
                Order::rising("gain", "largest gain", "loss"),
                Order::falling("change", "largest change", "change"),
                Order::NAME,
            ],
            rows_open: true,
        }
    }

    /// The rows past the first page. As elements, thousands of them take a browser seconds to open.
    fn packed_rows(&self) -> String {
        let packed = |entry: Entry<'_>| PackedRow {
            name: presentable(&entry.name()).into_owned(),
            keys: entry.keys().into(),
            html: entry.to_string(),
        };
        pack(&Vec::from_iter((PAGE_ROWS..self.rows.len()).map(|at| packed(self.entry(at)))))
    }
}

impl Entry<'_> {
    /// The text that the page's filter searches.
    fn name(&self) -> String {
        format!("{} {}{}", self.benchmark, self.row.name, if self.row.hot { " hot" } else { "" })
    }

    /// The row and all its runs as plain text, for a browser that runs no scripts.
    fn in_words(&self) -> String {
        let ([old, new], change) = (columns::levels(self.row), columns::change(self.row));
        let summary = format!("{}: {old} → {new}, {change}, {}", self.name(), self.verdict());
        let runs = self.listings().into_iter().map(|(title, values)| format!("{title}: {values}"));
        let notes = self.notes.iter().map(|note| split_note(note).0.to_owned());
        let parts = [summary, self.marks.to_owned()].into_iter().chain(runs).chain(notes);
        Vec::from_iter(parts.filter(|part| !part.is_empty())).join("; ")
    }

    fn verdict(&self) -> String {
        label::marked(self.row)
    }

    /// What the verdict rests on, whether it counts, and whether there is more to read.
    fn standing(&self) -> String {
        let evidence = match self.row.basis {
            Some(Basis::Samples) => "one process".to_owned(),
            Some(Basis::Runs) => columns::evidence(self.row, self.with_method) + " runs",
            _ => columns::evidence(self.row, self.with_method),
        };
        let is_excused = !self.row.gates && Label::of(self.row).is_loss_or_open();
        let caveats = match self.notes.len() {
            0 => String::new(),
            count => plural(count, "note"),
        };
        let parts =
            [evidence.as_str(), if is_excused { "not gating" } else { "" }, &caveats, self.marks];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ")
    }

    /// The values by which the page filters and sorts. A loss is kept finite, so that it is a number.
    fn keys(&self) -> [(&'static str, String); 3] {
        let loss = self.row.severity().clamp(-1e3, 1e3);
        [
            ("verdict", Label::of(self.row).key()),
            ("loss", format!("{loss:.6}")),
            ("change", format!("{:.6}", loss.abs())),
        ]
    }

    /// The caveats and the figures behind the verdict.
    fn particulars(&self) -> String {
        let row = self.row;
        let odds = row.probabilities.map(|odds| {
            let [worse, same, better] = [odds.worse, odds.equivalent, odds.better].map(chance);
            format!("worse {worse} · no change {same} · better {better}")
        });
        let direction = match row.direction {
            Direction::Lower => "lower",
            Direction::Higher => "higher",
            Direction::Unknown => "not known",
        };
        let facts = [
            ("better is", row.basis.map(|_| direction.to_owned())),
            ("restates", row.restates.clone()),
            ("difference", row.delta_abs.map(|delta| difference(delta, row.unit.as_deref()))),
            ("90% interval", row.interval.map(columns::range)),
            ("threshold", columns::threshold(row).map(columns::range)),
            ("its reference moved", row.reference_delta_rel.map(|d| signed_percent(d, 2))),
            ("noise floor", row.noise_floor.map(rough_percent)),
            ("probability", odds),
            ("could detect", row.detectable.map(rough_percent)),
        ];
        let facts = facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let blocks =
            vec![Block::Notes(Tone::Warn, self.notes.to_vec()), Block::Facts(facts.collect())];
        Document { blocks, ..Document::default() }.to_page().body
    }

    /// Each side's values as text, for whoever cannot see the plot or wants the figures.
    fn listings(&self) -> Vec<(String, String)> {
        let scale = columns::scale(self.row);
        let listing = |side: usize| {
            let values = Vec::from_iter(self.row.values[side].iter().map(|&v| scale.bare(v)));
            let title = format!("{}, {}", runs::SIDES[side], runs::describe(self.row, side));
            (!values.is_empty())
                .then(|| (title, format!("{} {}", values.join(" · "), scale.unit())))
        };
        (0..2).filter_map(listing).collect()
    }
}

/// Rounding must not turn a likelihood into a certainty.
fn chance(probability: f64) -> String {
    match probability {
        ..0.001 => "<0.1%".to_owned(),
        0.999.. => ">99.9%".to_owned(),
        _ => percent(probability, 1),
    }
}
