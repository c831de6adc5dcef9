//! A document as GitHub's Markdown.

use std::fmt::Write;

use super::{Block, Cell, ColumnKind, Document, Line, Table, Tone, split_note};
use crate::View;
use crate::text::{clip, plural, presentable, replace};

/// GitHub refuses a comment of more than 65,536 characters. The rest is for headings, for the
/// counts of what was left out, and for whatever the poster adds.
const COMMENT_BYTES: usize = 58_000;

/// So that one list of warnings cannot crowd out the rows.
const LIST_BYTES: usize = 8_000;

/// Enough for the line that counts the rows left out.
const COUNT_BYTES: usize = 100;

/// Caps one text, so that a long name cannot fill the comment.
const LONGEST_TEXT: usize = 1_200;

/// A cell of words may list a few hundred runs.
const LONGEST_CELL: usize = 5_000;

/// A row that did not fit would take all those after it along.
const MOST_NOTES: usize = 8;

/// Invisible, and it ends a mention, a reference, a link or an emoji's name.
const BREAK: &str = "&#8203;";

impl Document {
    pub(crate) fn to_markdown(&self, view: &View) -> String {
        let mut comment = Comment { out: String::new(), is_limited: !view.all, end: COMMENT_BYTES };
        comment.blocks(&self.blocks);
        comment.out.truncate(comment.out.trim_end().len());
        comment.out + "\n"
    }
}

struct Comment {
    out: String,
    is_limited: bool,
    /// The length at which the list being written must stop.
    end: usize,
}

impl Comment {
    fn blocks(&mut self, blocks: &[Block]) {
        for (at, block) in blocks.iter().enumerate().filter(|(_, block)| !block.is_empty()) {
            let end = self.end;
            if let Block::Table(table) = block {
                self.end = end.saturating_sub(self.room_after(table, &blocks[at + 1..]));
            }
            match block {
                Block::Headline(tone, text) => {
                    _ = writeln!(self.out, "### {}{}", badge(*tone), self.prose(text));
                }
                Block::Heading(text) => _ = writeln!(self.out, "#### {}", self.prose(text)),
                Block::Text(_, text) => _ = writeln!(self.out, "{}", self.prose(text)),
                Block::Facts(facts) => self.items(LIST_BYTES, facts, "item", |this, fact| {
                    format!("- {}: {}", this.prose(&fact.0), this.prose(&fact.1))
                }),
                Block::Controls(_) => continue,
                Block::Steps(steps) => self.items(LIST_BYTES, steps, "step", |this, step| {
                    format!("- {}: {}", this.prose(&step.0), command(&presentable(&step.1)))
                }),
                Block::Notes(_, notes) => self.items(LIST_BYTES, notes, "note", |this, note| {
                    format!("- {}", this.note(note))
                }),
                Block::Table(table) => self.table(table),
                Block::Fold(summary, inner) => {
                    let summary = entities(&presentable(summary));
                    _ = writeln!(self.out, "<details><summary>{summary}</summary>\n");
                    self.blocks(inner);
                    self.out.push_str("</details>\n");
                }
            }
            self.end = end;
            self.out.push('\n');
            if self.is_limited && self.out.len() > COMMENT_BYTES + LIST_BYTES / 2 {
                let rest = blocks[at + 1..].iter().filter(|block| !block.is_empty());
                return self.left_out(rest.count(), "section");
            }
        }
    }

    /// How much a table leaves for what follows it. Its rows mean little without the facts and
    /// warnings, so those are not what gives way.
    fn room_after(&self, table: &Table, rest: &[Block]) -> usize {
        let size = |block: &Block| {
            let mut alone = Self { out: String::new(), ..*self };
            alone.blocks(std::slice::from_ref(block));
            alone.out.len()
        };
        let is_prose = |block: &&Block| !matches!(block, Block::Table(_) | Block::Fold(..));
        let prose: usize = rest.iter().filter(is_prose).map(size).sum();
        let appendix = rest.iter().find(|block| matches!(block, Block::Fold(..)));
        let appendix = appendix.filter(|_| table.has_appendix).map_or(0, size);
        COUNT_BYTES + prose.min(2 * LIST_BYTES) + appendix.min(COMMENT_BYTES / 3)
    }

    /// Writes one line an item while there is room, and then says how many are missing.
    fn items<T>(
        &mut self,
        most: usize,
        items: &[T],
        noun: &str,
        line: impl Fn(&Self, &T) -> String,
    ) {
        let end = self.end.min(self.out.len() + most);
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
        let start = self.out.len();
        _ = writeln!(self.out, "{titles}\n{rules}");
        let head = start..self.out.len();
        self.items(COMMENT_BYTES, &table.rows, "row", |this, row: &Line| {
            let most = if this.is_limited { MOST_NOTES } else { usize::MAX };
            let mut notes: Vec<_> = row.notes.iter().take(most).map(|n| this.note(n)).collect();
            if row.notes.len() > most {
                notes.push(format!("and {}", plural(row.notes.len() - most, "more note")));
            }
            let mut cells =
                used.iter().map(|&at| this.cell(table.columns[at].kind, &row.cells[at]));
            join(&mut cells, notes.join("<br>"))
        });
        if !self.out[head.end..].starts_with('|') {
            self.out.replace_range(head, "");
        }
    }

    fn cell(&self, kind: ColumnKind, cell: &Cell) -> String {
        match kind {
            _ if cell.text.trim().is_empty() => String::new(),
            ColumnKind::Name => code(&self.shortened(&cell.text)),
            _ if cell.tone == Tone::Bad => format!("**{}**", self.prose(cell.text.trim())),
            ColumnKind::Text => self.prose_within(LONGEST_CELL, &cell.text),
            _ => self.prose(&cell.text),
        }
    }

    /// A program's output may hold secrets, and a comment is public, so it is left to the log.
    fn note(&self, note: &str) -> String {
        let (sentence, mut output) = split_note(note);
        self.prose(sentence) + if output.next().is_some() { " (see the log)" } else { "" }
    }

    fn shortened(&self, text: &str) -> String {
        let text = presentable(text);
        clip(&text, if self.is_limited { LONGEST_TEXT / 4 } else { usize::MAX }).into_owned()
    }

    fn prose(&self, text: &str) -> String {
        self.prose_within(LONGEST_TEXT, text)
    }

    fn prose_within(&self, longest: usize, text: &str) -> String {
        let text = presentable(text);
        // An indented line would be code.
        let text = text.trim_start();
        let mut out = String::with_capacity(text.len());
        for (at, c) in text.char_indices() {
            if self.is_limited && out.len() > longest {
                return out + "…";
            }
            let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
            let is_plain = |c: char| c.is_ascii_alphanumeric();
            let is_digit = |c: char| c.is_ascii_digit();
            let starts_list = matches!(c, '-' | '+' | '.' | ')')
                && before.chars().all(is_digit)
                && !after.starts_with(char::is_alphanumeric);
            let is_in_time = before.ends_with(is_digit) && after.starts_with(is_digit);
            match c {
                '_' if before.ends_with(is_plain) && after.starts_with(is_plain) => out.push(c),
                '<' | '>' | '&' | '|' | '`' => _ = write!(out, "&#{};", c as u32),
                '@' | '#' => _ = write!(out, "&#{};{BREAK}", c as u32),
                ':' if after.starts_with(|c| c != ' ') && !is_in_time => out.extend([":", BREAK]),
                '.' if ends_with_any_case(before, "www") => out.extend([BREAK, "."]),
                // GH-1 is another way to write #1.
                '-' if ends_with_any_case(before, "gh") && after.starts_with(is_digit) => {
                    out.extend(["-", BREAK]);
                }
                '\\' | '*' | '_' | '[' | ']' | '~' | '$' => out.extend(['\\', c]),
                _ if starts_list => out.extend(['\\', c]),
                _ => out.push(c),
            }
        }
        out
    }
}

fn ends_with_any_case(text: &str, end: &str) -> bool {
    let tail = text.len().checked_sub(end.len()).and_then(|at| text.get(at..));
    tail.is_some_and(|tail| tail.eq_ignore_ascii_case(end))
}

/// GitHub finds no mention, link or emoji in code.
fn code(text: &str) -> String {
    if !text.contains(['`', '|', '<', '>', '@', '\\']) {
        return format!("`{text}`");
    }
    // Between tags, unlike backticks, the Markdown parser itself still looks for addresses.
    let text = entities(text).replace("://", &format!(":{BREAK}//"));
    let text = text.replace("www.", &format!("www{BREAK}."));
    format!("<code>{}</code>", text.replace("&#64;", &format!("&#64;{BREAK}")))
}

/// Code that can be copied as it is, and so has no invisible breaks. Outside a table, nothing ends
/// a code span but a run of backticks as long as the one that opened it.
fn command(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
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
