use iron_catalog::{Catalog, Field, Filter, Row};
use serde::Serialize;

use super::json::{Listed, Report};
use super::words::{INHERITED, describe, operator, or_blank, speed, tone, version_field};
use crate::View;
use crate::document::{self, Block, Cell, Column, Document, Table, Tone};
use crate::number::whole;
use crate::text::plural;

#[derive(Serialize)]
struct Rows<'a> {
    rows: Vec<Listed<'a>>,
}

/// Renders the rows that a filter keeps.
pub fn list(catalog: &Catalog, filter: &Filter, view: &View) -> String {
    let rows: Vec<_> = catalog.rows().iter().filter(|row| filter.keeps(row)).collect();
    let listed = Rows { rows: rows.iter().map(|row| Listed::new(row)).collect() };
    document::render(&Report::new(catalog, listed), view, || {
        let mut document = Document::new("iron: catalog");
        let all = plural(catalog.rows().len(), "row");
        let is_filtered = rows.len() < catalog.rows().len();
        let count = if is_filtered { format!("{} of {all}", whole(rows.len())) } else { all };
        document.push(Block::Headline(
            Tone::Plain,
            format!("{count}, rated as of {}", catalog.today()),
        ));
        document.push(Block::Table(table(&rows)));
        if rows.iter().any(|row| !row.inherited.is_empty()) {
            document.push(Block::Text(Tone::Dim, format!("* {INHERITED}")));
        }
        document
    })
}

fn table(rows: &[&Row]) -> Table {
    let mut table = Table::new([
        Column::word("id"),
        Column::text("device · model · quantization · workload"),
        Column::text("runtime"),
        Column::number("speed"),
        Column::word("confidence"),
        Column::name("operator").detail(),
        Column::word("date").detail(),
        Column::name("driver").detail(),
        Column::name("toolkit").detail(),
        Column::name("OS").detail(),
        Column::name("model build").detail(),
    ]);
    for row in rows {
        let [runtime, stack @ ..] = Field::VERSIONS.map(|field| version_field(row, field));
        let cells: [Cell; 7] = [
            row.id.as_str().into(),
            describe(&row.configuration).into(),
            runtime.into(),
            or_blank(row.speeds.first().map(speed)).into(),
            Cell::toned(tone(row.confidence.tier), row.confidence.tier.to_string()),
            operator(row).into(),
            or_blank(row.date.map(|date| date.to_string())).into(),
        ];
        let notes = table.push(cells.into_iter().chain(stack.map(Cell::from)));
        notes.extend(row.outliers.iter().map(|outlier| outlier.message.clone()));
    }
    table
}
