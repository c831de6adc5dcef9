//! Has tabled lay a table out within the width of a terminal.

use tabled::builder::Builder;
use tabled::grid::records::vec_records::Cell as _;
use tabled::settings::formatting::{AlignmentStrategy, TrimStrategy};
use tabled::settings::object::Columns;
use tabled::settings::peaker::Peaker;
use tabled::settings::{Alignment, Color, Padding, Style, Width};

use super::blocks::{ColumnKind, Line, Table};
use crate::text::presentable;

const GAP: usize = 2;

/// Details leave the table before a column wraps more narrowly than this.
const COMFORTABLE: usize = 28;

/// The name gets a line of its own before it wraps more narrowly than this.
const CRAMPED: usize = 20;

/// Nothing is ever wrapped more narrowly than this.
pub(super) const NARROWEST: usize = 8;

/// Those columns of a table that fit side by side. Its first row has their titles.
pub(super) struct Grid {
    cells: tabled::Table,
    columns: Vec<usize>,
    /// The columns that go on a line under each row.
    pub below: Vec<usize>,
    /// The column that goes on a line above it.
    pub above: Option<usize>,
}

impl Grid {
    /// The fullest arrangement of these rows that fits, or else the narrowest.
    pub(super) fn fit(table: &Table, rows: &[Line], room: Option<usize>) -> Self {
        let arrange =
            |columns: &[usize], narrowest| Self::of(table, rows, columns, room, narrowest);
        let fits = |grid: &Self| room.is_none_or(|room| grid.cells.total_width() <= room);
        let used = table.used_columns();
        if let Some(whole) = Some(arrange(&used, COMFORTABLE)).filter(fits) {
            return whole;
        }
        let (below, main): (Vec<usize>, Vec<usize>) =
            used.iter().partition(|&&at| table.columns[at].is_detail);
        let grid = match &main[..] {
            [name, rest @ ..]
                if table.columns[*name].kind == ColumnKind::Name && !rest.is_empty() =>
            {
                let lifted = || Self { above: Some(*name), ..arrange(rest, NARROWEST) };
                Some(arrange(&main, CRAMPED)).filter(fits).unwrap_or_else(lifted)
            }
            _ => arrange(&main, NARROWEST),
        };
        Self { below, ..grid }
    }

    fn of(
        table: &Table,
        rows: &[Line],
        columns: &[usize],
        room: Option<usize>,
        narrowest: usize,
    ) -> Self {
        let mut builder = Builder::with_capacity(rows.len() + 1, columns.len());
        builder.push_record(columns.iter().map(|&at| presentable(&table.columns[at].title)));
        for row in rows {
            builder.push_record(columns.iter().map(|&at| presentable(&row.cells[at].text)));
        }
        let mut cells = builder.build();
        cells.with(Style::empty()).with(Padding::new(0, GAP, 0, 0));
        cells.modify(Columns::last(), Padding::zero());
        let kinds = || columns.iter().map(|&at| table.columns[at].kind);
        for (at, _) in kinds().enumerate().filter(|&(_, kind)| kind == ColumnKind::Number) {
            cells.modify(Columns::one(at), Alignment::right());
        }
        if let Some(room) = room {
            let wraps = kinds().map(|kind| matches!(kind, ColumnKind::Name | ColumnKind::Text));
            cells.with(AlignmentStrategy::PerLine).with(TrimStrategy::Horizontal);
            let widest = WidestText { wraps: wraps.collect(), narrowest };
            cells.with(Width::wrap(room).keep_words(true).priority(widest));
        }
        Self { cells, columns: columns.to_vec(), below: Vec::new(), above: None }
    }

    /// Gives each cell the colour for its row of the grid and its column of the table.
    pub(super) fn paint(&mut self, colour: impl Fn(usize, usize) -> Option<Color>) {
        for row in 0..self.cells.count_rows() {
            for (place, &column) in self.columns.iter().enumerate() {
                if let Some(colour) = colour(row, column) {
                    self.cells.modify((row, place), colour);
                }
            }
        }
    }

    /// The text of each row, so that notes can go between them.
    pub(super) fn rows(&self) -> Vec<String> {
        let text = self.cells.to_string();
        let mut lines = text.lines().map(str::trim_end);
        let rows = self.cells.get_records().iter().map(|row| {
            let height = row.iter().map(|cell| cell.count_lines()).max().unwrap_or(0).max(1);
            let own = lines.by_ref().take(height).filter(|line| !line.is_empty());
            own.flat_map(|line| [line, "\n"]).collect()
        });
        rows.collect()
    }
}

/// Narrows the widest column of names or words first, and never one of figures.
struct WidestText {
    wraps: Vec<bool>,
    narrowest: usize,
}

impl Peaker for WidestText {
    fn peak(&mut self, paddings: &[usize], widths: &[usize]) -> Option<usize> {
        let room = |&at: &usize| widths[at].saturating_sub(paddings[at]);
        (0..widths.len()).filter(|at| self.wraps[*at] && room(at) > self.narrowest).max_by_key(room)
    }
}
