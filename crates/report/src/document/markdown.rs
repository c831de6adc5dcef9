//! A document as GitHub's Markdown.

use std::fmt::Write;

use super::{Block, Cell, ColumnKind, Document, Line, Table, Tone, split_note};
use crate::View;
use crate::text::{clip, plural, printable, replace};

/// GitHub refuses a comment of more than 65,536 characters. The rest is for headings, for the
/// counts of what was left out, and for whatever the poster adds.
const COMMENT_BYTES: usize = 58_000;

/// So that one list of warnings cannot crowd out the rows.
const LIST_BYTES: usize = 8_000;

/// So that one name or sentence cannot either.
const LONGEST_TEXT: usize = 1_200;

/// Invisible, and it ends a mention, a reference, a link or an emoji's name.
const BREAK: &str = "&#8203;";

impl Document {
    pub(crate) fn to_markdown(&self, view: &View) -> String {
        let mut comment = Comment { out: String::new(), is_limited: !view.all };
        comment.blocks(&self.blocks);
        comment.out.truncate(comment.out.trim_end().len());
        comment.out + "\n"
    }
}

struct Comment {
    out: String,
    is_limited: bool,
}

impl Comment {
    fn blocks(&mut self, blocks: &[Block]) {
        for (at, block) in blocks.iter().enumerate().filter(|(_, block)| !block.is_empty()) {
            match block {
                Block::Headline(tone, text) => {
                    _ = writeln!(self.out, "### {}{}", badge(*tone), self.prose(text));
                }
                Block::Heading(text) => _ = writeln!(self.out, "#### {}", self.prose(text)),
                Block::Text(_, text) => _ = writeln!(self.out, "{}", self.prose(text)),
                Block::Facts(facts) => self.items(LIST_BYTES, facts, "item", |this, fact| {
                    format!("- {}: {}", this.prose(&fact.0), this.prose(&fact.1))
                }),
                Block::Notes(_, notes) => self.items(LIST_BYTES, notes, "note", |this, note| {
                    format!("- {}", this.note(note))
                }),
                Block::Table(table) => self.table(table),
                Block::Fold(summary, inner) => {
                    let summary = entities(&printable(summary));
                    _ = writeln!(self.out, "<details><summary>{summary}</summary>\n");
                    self.blocks(inner);
                    self.out.push_str("</details>\n");
                }
            }
            self.out.push('\n');
            if self.is_limited && self.out.len() > COMMENT_BYTES + LIST_BYTES / 2 {
                let rest = blocks[at + 1..].iter().filter(|block| !block.is_empty());
                return self.left_out(rest.count(), "section");
            }
        }
    }

    /// Writes one line an item while there is room, and then says how many are missing.
    fn items<T>(
        &mut self,
        most: usize,
        items: &[T],
        noun: &str,
        line: impl Fn(&Self, &T) -> String,
    ) {
        let end = COMMENT_BYTES.min(self.out.len() + most);
        for (written, item) in items.iter().enumerate() {
            let line = line(self, item);
            if self.is_limited && self.out.len() + line.len() > end {
                return self.left_out(items.len() - written, noun);
            }
            self.out.extend([&line, "\n"]);
        }
    }

    fn left_out(&mut self, count: usize, noun: &str) {
        if count > 0 {
            let count = plural(count, &format!("more {noun}"));
            _ = writeln!(self.out, "\n_{count} left out to fit a comment; `--all` has them._");
        }
    }

    fn table(&mut self, table: &Table) {
        let used = table.used_columns();
        let has_notes = table.rows.iter().any(|row| !row.notes.is_empty());
        let join = |cells: &mut dyn Iterator<Item = String>, last: String| {
            let cells: Vec<_> = cells.chain(has_notes.then_some(last)).collect();
            format!("| {} |", cells.join(" | "))
        };
        let columns = || used.iter().map(|&at| &table.columns[at]);
        let titles = join(&mut columns().map(|column| self.prose(&column.title)), "notes".into());
        let rule = |kind| String::from(if kind == ColumnKind::Number { "--:" } else { "---" });
        let rules = join(&mut columns().map(|column| rule(column.kind)), "---".into());
        _ = writeln!(self.out, "{titles}\n{rules}");
        self.items(COMMENT_BYTES, &table.rows, "row", |this, row: &Line| {
            let notes: Vec<_> = row.notes.iter().map(|note| this.note(note)).collect();
            let mut cells =
                used.iter().map(|&at| this.cell(table.columns[at].kind, &row.cells[at]));
            join(&mut cells, notes.join("<br>"))
        });
    }

    fn cell(&self, kind: ColumnKind, cell: &Cell) -> String {
        match kind {
            _ if cell.text.trim().is_empty() => String::new(),
            ColumnKind::Name => code(&self.shortened(&cell.text)),
            _ if cell.tone == Tone::Bad => format!("**{}**", self.prose(cell.text.trim())),
            _ => self.prose(&cell.text),
        }
    }

    /// A program's output may hold secrets, and a comment is public, so it is left to the log.
    fn note(&self, note: &str) -> String {
        let (sentence, mut output) = split_note(note);
        self.prose(sentence) + if output.next().is_some() { " (see the log)" } else { "" }
    }

    fn shortened(&self, text: &str) -> String {
        let text = printable(text);
        clip(&text, if self.is_limited { LONGEST_TEXT / 4 } else { usize::MAX }).into_owned()
    }

    fn prose(&self, text: &str) -> String {
        let text = printable(text);
        let mut out = String::with_capacity(text.len());
        for (at, c) in text.char_indices() {
            if self.is_limited && out.len() > LONGEST_TEXT {
                return out + "…";
            }
            let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
            let is_in_word =
                before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
            let starts_list = before.trim().bytes().all(|b| b.is_ascii_digit())
                && matches!(c, '-' | '+' | '.' | ')')
                && !after.starts_with(|c: char| c.is_alphanumeric());
            match c {
                '_' if is_in_word => out.push(c),
                '<' | '>' | '&' | '|' | '`' => _ = write!(out, "&#{};", c as u32),
                '@' | '#' => _ = write!(out, "&#{};{BREAK}", c as u32),
                ':' if after.starts_with(|c: char| !c.is_ascii_digit() && c != ' ') => {
                    out.extend([":", BREAK]);
                }
                '.' if before.ends_with("www") => out.extend([BREAK, "."]),
                '\\' | '*' | '_' | '[' | ']' | '~' | '$' => out.extend(['\\', c]),
                _ if starts_list => out.extend(['\\', c]),
                _ => out.push(c),
            }
        }
        out
    }
}

/// GitHub finds no mention, link or emoji in code.
fn code(text: &str) -> String {
    if text.contains(['`', '|', '<', '>', '@', '\\']) {
        format!("<code>{}</code>", entities(text))
    } else {
        format!("`{text}`")
    }
}

fn entities(text: &str) -> String {
    let is_special = |c| "`|<>@\\&*_[]~$#!".contains(c);
    replace(text, is_special, |out, c| _ = write!(out, "&#{};", c as u32)).into_owned()
}

fn badge(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "✅ ",
        Tone::Bad => "❌ ",
        Tone::Warn => "⚠️ ",
        Tone::Plain | Tone::Dim => "",
    }
}
