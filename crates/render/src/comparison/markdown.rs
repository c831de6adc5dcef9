//! A comparison for a pull request, where the first line may be all that is read.

use iron_envelope::{Caveat, CaveatKind};
use iron_verdict::{Basis, Comparison, DEFAULT_TOLERANCE, Row};

use super::label::Label;
use super::opening::opening;
use super::{columns, reach, summary};
use crate::View;
use crate::document::{Block, Cell, Column, Document, Table, Tone};
use crate::number::whole;
use crate::remarks::Remarks;

/// The parts of the report. Those of `OPEN` are shown, and the others are folded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Losses,
    Of(Label),
    WithinFloor,
    NotCompared,
}

const OPEN: [(Section, &str); 3] = [
    (Section::Losses, "Regressions and failures"),
    (Section::Of(Label::ProbablyWorse), "Probably worse"),
    (Section::Of(Label::WithinTolerance), "Counts that changed within tolerance"),
];

const FOLDED: [(Section, &str); 8] = [
    (Section::Of(Label::PossiblyWorse), "Possibly worse"),
    (Section::Of(Label::Inconclusive), "Inconclusive"),
    (Section::Of(Label::Improvement), "Improvements"),
    (Section::Of(Label::NoSlower), "No slower"),
    (Section::WithinFloor, "Unchanged, but only within the noise floor"),
    (Section::NotCompared, "Missing, new, or with no verdict"),
    (Section::Of(Label::Unchanged), "Unchanged"),
    (Section::Of(Label::Spared), "Spared"),
];

/// More rows than this that have too few pairs are left out.
const MOST_UNJUDGED: usize = 10;

/// Beyond this many, one side of one row would take a good part of a comment.
const MOST_RUNS: usize = 200;

fn section(row: &Row) -> Section {
    let has_moved = row.delta_rel.is_some_and(|delta| delta.abs() > DEFAULT_TOLERANCE);
    match Label::of(row) {
        Label::Failed | Label::Regression => Section::Losses,
        Label::Missing | Label::New | Label::NoVerdict => Section::NotCompared,
        Label::Unchanged if has_moved && row.noise_floor.is_some_and(|f| Some(f) == row.band) => {
            Section::WithinFloor
        }
        label => Section::Of(label),
    }
}

pub(super) fn document(comparison: &Comparison, mut rows: Vec<&Row>, view: &View) -> Document {
    let spared = reach::fold(&mut rows, view);
    // The headline says so once, and their figures are only noise.
    let unjudged = rows.iter().filter(|row| row.has_too_few_pairs()).count();
    let left_out = (!view.all && unjudged > MOST_UNJUDGED).then(|| {
        rows.retain(|row| !row.has_too_few_pairs());
        let text = format!("Left out: {} inconclusive rows; --all shows them.", whole(unjudged));
        Block::Text(Tone::Dim, text)
    });
    let (losses, others): (Vec<&Row>, Vec<&Row>) =
        rows.iter().partition(|row| section(row) == Section::Losses);
    let runs_of_losses = runs(&losses, view);
    let with_method = summary::timing(comparison).is_none();
    let mut remarks = Remarks::new(rows.iter().map(|row| row.caveats.as_slice()));
    let mut document = Document { blocks: opening(comparison, view), ..Document::default() };
    for (wanted, title) in OPEN {
        let rows: Vec<&Row> = rows.iter().copied().filter(|row| section(row) == wanted).collect();
        if !rows.is_empty() {
            let table = Table {
                has_appendix: !runs_of_losses.rows.is_empty(),
                ..verdicts(&rows, with_method, &mut remarks)
            };
            let title = format!("{title} ({})", whole(rows.len()));
            document.blocks.extend([Block::Heading(title), Block::Table(table)]);
        }
    }
    let folds = FOLDED.map(|(wanted, title)| {
        let rows: Vec<&Row> = rows.iter().copied().filter(|row| section(row) == wanted).collect();
        let table = verdicts(&rows, with_method, &mut remarks);
        fold(format!("{title} ({})", whole(rows.len())), table)
    });
    document.blocks.extend(left_out.into_iter().chain(spared));
    document.push(remarks.into_block());
    document.push(Block::Text(Tone::Dim, summary::legend(&rows).join(" ")));
    document.blocks.extend(crate::explanation::of_regressions(&comparison.profiles, view));
    document.push(summary::circumstances(comparison));
    document.push(summary::warnings(comparison));
    document.push(fold("Every run of the regressions and failures", runs_of_losses));
    folds.into_iter().for_each(|fold| document.push(fold));
    let differences = Block::Notes(Tone::Dim, summary::differences(comparison));
    document.push(Block::Fold("Other differences in context".into(), vec![differences]));
    let title = if losses.is_empty() { "Every run" } else { "Every run of the other rows" };
    document.push(fold(title, runs(&others, view)));
    document
}

fn fold(title: impl Into<String>, table: Table) -> Block {
    Block::Fold(title.into(), vec![Block::Table(table)])
}

/// A row's caveats, less those that its kind of evidence says already.
fn news(row: &Row) -> impl Iterator<Item = &Caveat> {
    let is_news = |kind| {
        !matches!(kind, CaveatKind::SingleSample | CaveatKind::OneProcess | CaveatKind::Outliers)
    };
    row.caveats.iter().filter(move |caveat| is_news(caveat.kind))
}

fn verdicts<'a>(rows: &[&'a Row], with_method: bool, remarks: &mut Remarks<'a>) -> Table {
    let mut table = Table::new(columns::columns());
    for row in rows {
        let mut cells = columns::cells(row, &row.benchmark, with_method);
        let [_, _, _, _, _, _, verdict, .., evidence] = &mut cells;
        evidence.text = columns::evidence(row, with_method);
        if row.hot {
            verdict.text.push_str(" (hot)");
        }
        if row.basis == Some(Basis::Samples) {
            evidence.text = "one process".into();
        }
        let (marks, mut own) = remarks.of(&row.caveats);
        own.retain(|message| news(row).any(|caveat| caveat.message == *message));
        table.push(cells).extend((!marks.is_empty()).then_some(marks).into_iter().chain(own));
    }
    table
}

fn runs(rows: &[&Row], view: &View) -> Table {
    let most = if view.all { usize::MAX } else { MOST_RUNS };
    let names = ["benchmark", "metric"].map(Column::name);
    let mut table =
        Table::new(names.into_iter().chain(["baseline", "candidate"].map(Column::text)));
    for row in rows.iter().filter(|row| row.values.iter().any(|values| values.len() > 1)) {
        let scale = columns::scale(row);
        let list = |values: &Vec<f64>| {
            let mut words: Vec<_> = values.iter().take(most).map(|&v| scale.bare(v)).collect();
            if values.len() > most {
                words.push(format!("and {} more", whole(values.len() - most)));
            }
            let unit = if values.is_empty() { "" } else { scale.unit() };
            Cell::from(format!("{} {unit}", words.join(" · ")).trim())
        };
        let names = [&row.benchmark, &row.name].map(Cell::from);
        table.push(names.into_iter().chain(row.values.iter().map(list)));
    }
    table
}
