//! A document as a page that needs no network.

use askama::Template;

use super::{Block, ColumnKind, Document, Tone, split_note};

/// A whole page. `body`, `style` and `script` are trusted, so they must come from templates.
#[derive(Debug, Default, Template)]
#[template(path = "page.html")]
pub(crate) struct Page {
    pub title: String,
    pub body: String,
    pub style: &'static str,
    pub script: &'static str,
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
        Page { title: self.title.clone(), body: fragment(&self.blocks), ..Page::default() }
    }
}

fn fragment(blocks: &[Block]) -> String {
    Blocks { blocks }.to_string()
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
