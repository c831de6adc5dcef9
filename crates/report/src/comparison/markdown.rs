//! A comparison for a pull request, where the first line may be all that is read.

use iron_envelope::CaveatKind;
use iron_verdict::{Basis, Comparison, DEFAULT_TOLERANCE, Row, Verdict};

use super::{columns, summary};
use crate::document::{Block, Cell, Column, Document, Table, Tone};
use crate::number::whole;

/// The parts of the report, in order. All but the first are folded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Losses,
    Undecided,
    Gains,
    WithinFloor,
    NotCompared,
    Unchanged,
}

const SECTIONS: [(Section, &str); 6] = [
    (Section::Losses, "Regressions and failures"),
    (Section::Undecided, "Inconclusive"),
    (Section::Gains, "Improvements"),
    (Section::WithinFloor, "Moved, but within the noise floor"),
    (Section::NotCompared, "Missing, new, or with no verdict"),
    (Section::Unchanged, "Unchanged"),
];

/// Beyond this many, a side's values are the samples of one process, or too many to read.
const MOST_RUNS: usize = 100;

fn section(row: &Row) -> Section {
    let has_moved = row.delta_rel.is_some_and(|delta| delta.abs() > DEFAULT_TOLERANCE);
    match row.verdict {
        Verdict::Failed | Verdict::Regression => Section::Losses,
        Verdict::Inconclusive => Section::Undecided,
        Verdict::Improvement => Section::Gains,
        Verdict::NoChange if has_moved && row.noise_floor.is_some_and(|f| Some(f) == row.band) => {
            Section::WithinFloor
        }
        Verdict::NoChange => Section::Unchanged,
        _ => Section::NotCompared,
    }
}

pub(super) fn document(comparison: &Comparison, rows: &[&Row]) -> Document {
    let mut document = Document::default();
    document.push(summary::headline(comparison));
    document.blocks.extend(summary::hot(comparison));
    document.push(summary::circumstances(comparison));
    document.push(summary::warnings(comparison));
    for (wanted, title) in SECTIONS {
        let rows: Vec<&Row> = rows.iter().copied().filter(|row| section(row) == wanted).collect();
        let title = format!("{title} ({})", whole(rows.len()));
        if wanted != Section::Losses {
            document.push(Block::Fold(title, vec![verdicts(&rows)]));
        } else if !rows.is_empty() {
            document.blocks.extend([Block::Heading(title), verdicts(&rows)]);
        }
    }
    let differences = Block::Notes(Tone::Dim, summary::differences(comparison));
    document.push(Block::Fold("Other differences in context".into(), vec![differences]));
    document.push(Block::Fold("Every run".into(), vec![runs(rows)]));
    document
}

fn verdicts(rows: &[&Row]) -> Block {
    let mut table = Table::new(columns::columns());
    for row in rows {
        let mut cells = columns::cells(row, &row.benchmark);
        let [.., verdict, _, _, evidence] = &mut cells;
        evidence.text = columns::evidence(row);
        if row.hot {
            verdict.text.push_str(" (hot)");
        }
        if row.basis == Some(Basis::Samples) {
            evidence.text = "one process".into();
        }
        // The last column says these already.
        let is_news = |kind| !matches!(kind, CaveatKind::SingleSample | CaveatKind::OneProcess);
        let notes = row.caveats.iter().filter(|caveat| is_news(caveat.kind));
        table.push(cells).extend(notes.map(|caveat| caveat.message.clone()));
    }
    Block::Table(table)
}

fn runs(rows: &[&Row]) -> Block {
    let names = ["benchmark", "metric"].map(Column::name);
    let mut table =
        Table::new(names.into_iter().chain(["baseline", "candidate"].map(Column::text)));
    for row in rows.iter().filter(|row| row.values.iter().any(|values| values.len() > 1)) {
        let scale = columns::scale(row);
        let list = |values: &Vec<f64>| {
            let mut words: Vec<_> = values.iter().take(MOST_RUNS).map(|&v| scale.bare(v)).collect();
            if values.len() > MOST_RUNS {
                words.push(format!("and {} more", whole(values.len() - MOST_RUNS)));
            }
            let unit = if values.is_empty() { "" } else { scale.unit() };
            Cell::from(format!("{} {unit}", words.join(" · ")).trim())
        };
        let names = [&row.benchmark, &row.name].map(Cell::from);
        table.push(names.into_iter().chain(row.values.iter().map(list)));
    }
    Block::Table(table)
}
