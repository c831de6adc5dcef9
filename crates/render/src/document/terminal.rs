//! A document as text that fits a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use tabled::settings::Color;
use tabled::settings::width::Wrap;
use unicode_width::UnicodeWidthStr;

use super::grid::{Grid, NARROWEST};
use super::{Block, Cell, Column, Document, Table, Tone, split_note};
use crate::View;
use crate::text::{plural, presentable};

/// A longer table shows only this many rows, unless the view asks for all.
const MOST_ROWS: usize = 500;

impl Document {
    pub(crate) fn to_terminal(&self, view: &View) -> String {
        let mut screen = Screen { out: String::new(), view };
        screen.blocks(&self.blocks);
        screen.out.truncate(screen.out.trim_end().len());
        screen.out + "\n"
    }
}

struct Screen<'a> {
    out: String,
    view: &'a View,
}

impl Screen<'_> {
    fn blocks(&mut self, blocks: &[Block]) {
        for block in blocks.iter().filter(|block| !block.is_empty()) {
            match block {
                Block::Headline(tone, text) => self.paragraph(style(*tone).bold(), "", text),
                Block::Heading(text) => self.heading(text),
                Block::Text(tone, text) => self.paragraph(style(*tone), "", text),
                Block::Facts(facts) => {
                    let mut table = Table::new([Column::word(""), Column::text("")]);
                    for (name, value) in facts {
                        table.push([Cell::toned(Tone::Dim, name), value.into()]);
                    }
                    self.table(&table);
                }
                Block::Controls(_) => {}
                Block::Steps(steps) => self.steps(steps),
                Block::Table(table) => self.table(table),
                Block::Notes(tone, notes) => {
                    notes.iter().for_each(|note| self.note(*tone, "", note));
                }
                Block::Fold(summary, blocks) => {
                    self.heading(summary);
                    self.blocks(blocks);
                }
            }
        }
    }

    /// A command is never wrapped, so that it can be copied.
    fn steps(&mut self, steps: &[(String, String)]) {
        for (purpose, command) in steps {
            let line = format!("  {}: {}", presentable(purpose), presentable(command));
            if self.view.width.is_none_or(|width| line.width() <= width) {
                _ = writeln!(self.out, "{line}");
            } else {
                self.paragraph(Style::new(), "  ", &format!("{purpose}:"));
                _ = writeln!(self.out, "    {}", presentable(command));
            }
        }
    }

    fn space(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with("\n\n") {
            self.out.push('\n');
        }
    }

    fn heading(&mut self, text: &str) {
        self.space();
        self.paragraph(Style::new().bold(), "", text);
    }

    fn paragraph(&mut self, style: Style, indent: &str, text: &str) {
        let style = if self.view.colour { style } else { Style::new() };
        let room = self.view.width.map(|width| width.saturating_sub(indent.len()).max(NARROWEST));
        let text = presentable(text);
        let wrapped =
            room.filter(|&room| text.width() > room).map(|room| Wrap::wrap(&text, room, true));
        let lines = wrapped.iter().flat_map(|text| text.lines().map(str::trim));
        for line in lines.chain(wrapped.is_none().then_some(&*text)).filter(|line| !line.is_empty())
        {
            _ = writeln!(self.out, "{indent}{style}{line}{style:#}");
        }
    }

    fn note(&mut self, tone: Tone, indent: &str, note: &str) {
        let (sentence, output) = split_note(note);
        self.paragraph(style(tone), indent, sentence);
        for line in output {
            self.paragraph(Style::new(), &format!("{indent}    "), &line.replace('\t', "    "));
        }
    }

    fn table(&mut self, table: &Table) {
        let most = if self.view.all { usize::MAX } else { MOST_ROWS };
        let (rows, folded) = table.rows.split_at(table.rows.len().min(most));
        let mut grid = Grid::fit(table, rows, self.view.width);
        if self.view.colour {
            grid.paint(|row, column| {
                let cell = |row: usize| style(rows[row].cells[column].tone);
                let style = row.checked_sub(1).map_or(Style::new().bold(), cell);
                (!style.is_plain()).then(|| Color::new(format!("{style}"), format!("{style:#}")))
            });
        }
        self.space();
        let mut texts = grid.rows().into_iter();
        let has_titles = table.columns.iter().any(|column| !column.title.is_empty());
        self.out.extend(texts.next().filter(|_| has_titles));
        let mut last_name = None;
        for (row, text) in rows.iter().zip(texts) {
            let name = grid.above.map(|at| &row.cells[at].text);
            if let Some(name) = name.filter(|_| std::mem::replace(&mut last_name, name) != name) {
                self.paragraph(Style::new().bold(), "", name);
            }
            self.out.push_str(&text);
            let details: Vec<String> = (grid.below.iter())
                .filter(|&&at| !row.cells[at].text.is_empty())
                .map(|&at| format!("{} {}", table.columns[at].title, row.cells[at].text))
                .collect();
            self.paragraph(style(Tone::Dim), "  ", &details.join(" · "));
            row.notes.iter().for_each(|note| self.note(Tone::Dim, "  ", note));
        }
        if !folded.is_empty() {
            let count = plural(folded.len(), "more row");
            self.paragraph(style(Tone::Dim), "", &format!("{count} folded; --all shows them"));
        }
        self.space();
    }
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Bad => AnsiColor::Red.on_default(),
        Tone::Warn => AnsiColor::Yellow.on_default(),
        Tone::Dim => Style::new().dimmed(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(table: Table, view: View) -> String {
        Document { blocks: vec![Block::Table(table)], ..Document::default() }.to_terminal(&view)
    }

    #[test]
    fn a_long_table_is_folded_unless_all_is_asked_for_and_says_a_lifted_name_once() {
        let name = "n".repeat(20);
        for (all, rows, end) in [(true, 900, None), (false, 500, Some("400 more rows"))] {
            let mut table = Table::new([Column::name(""), Column::number("")]);
            (0..900).for_each(|row| _ = table.push([name.clone(), row.to_string()]));
            let text = shown(table, View { width: Some(20), all, ..View::default() });
            let mut lines = text.lines();
            assert_eq!(lines.next(), Some(&*name));
            assert!(
                lines.by_ref().take(rows).eq((0..rows).map(|row| format!("{row:>3}"))),
                "{text}"
            );
            assert_eq!(lines.next(), end);
        }
    }

    #[test]
    fn words_wrap_and_figures_do_not_and_a_note_stays_under_its_row() {
        let table = || {
            let mut table = Table::new([Column::text("what"), Column::number("time")]);
            table.push(["a row of several words", "1.5 ms"]).push("a note".into());
            table.push([Cell::from("速度"), Cell::toned(Tone::Bad, "12.25 ms")]);
            table
        };
        let view = View { width: Some(24), ..View::default() };
        let expected = "\
what                time
a row of          1.5 ms
several words
  a note
速度            12.25 ms
";
        assert_eq!(shown(table(), view.clone()), expected);
        let coloured = shown(table(), View { colour: true, ..view });
        assert!(coloured.contains("速度            \x1b[31m12.25 ms\x1b[0m\n"), "{coloured:?}");
    }
}
