//! A document as a page that needs no network.

use askama::Template;

use super::{Block, ColumnKind, Document, LIST_SCRIPT, Table, Tone, split_note};

/// A whole page. `body`, `style` and `scripts` are trusted, so they must come from templates.
#[derive(Debug, Default, Template)]
#[template(path = "page.html")]
pub(crate) struct Page {
    pub title: String,
    pub body: String,
    pub style: &'static str,
    pub scripts: &'static [&'static str],
}

impl Page {
    pub(crate) fn finish(&self) -> String {
        self.to_string() + "\n"
    }
}

#[derive(Template)]
#[template(path = "blocks.html")]
struct Blocks<'a> {
    blocks: &'a [Block],
}

impl Document {
    /// A page of this document, to whose body more can be added.
    pub(crate) fn to_page(&self) -> Page {
        let has_controls = self.blocks.iter().any(|block| matches!(block, Block::Controls(_)));
        let scripts: &[&str] = if has_controls { &[LIST_SCRIPT] } else { &[] };
        Page { title: self.title.clone(), body: fragment(&self.blocks), scripts, style: "" }
    }
}

fn fragment(blocks: &[Block]) -> String {
    Blocks { blocks }.to_string()
}

impl Table {
    /// Whether the page's controls act on its rows.
    fn is_list(&self) -> bool {
        self.rows.iter().any(|row| !row.keys.is_empty())
    }
}

/// Whether the block at `at` is the last list, under which the button for more rows belongs.
fn ends_lists(blocks: &[Block], at: &usize) -> bool {
    let is_list = |block: &Block| matches!(block, Block::Table(table) if table.is_list());
    blocks.iter().rposition(is_list) == Some(*at)
}

impl Tone {
    /// Its class in `base.css`.
    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Warn => "warn",
            Self::Dim => "dim",
        }
    }
}

impl ColumnKind {
    fn class(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Text => "text",
            Self::Word => "word",
            Self::Number => "number",
        }
    }
}

fn sentence_of(note: &str) -> &str {
    split_note(note).0
}
