//! The parts of a document.

use super::controls::Controls;

#[derive(Debug, Default)]
pub(crate) struct Document {
    /// Names the page; the other forms do not show it.
    pub title: String,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub(crate) enum Block {
    /// The conclusion, in one line.
    Headline(Tone, String),
    Heading(String),
    Text(Tone, String),
    /// Names and their values.
    Facts(Vec<(String, String)>),
    /// What to do next: each is a purpose, and the command or flags that serve it.
    Steps(Vec<(String, String)>),
    Table(Table),
    /// A list. The lines of an item after its first are a program's output.
    Notes(Tone, Vec<String>),
    /// A summary and what it hides. A terminal cannot fold, and shows the contents.
    Fold(String, Vec<Block>),
    /// Filters and sorts the tables whose rows have keys. Only a page shows it.
    Controls(Controls),
}

/// Tone only ever repeats what the words say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    Warn,
    Dim,
}

#[derive(Debug, Default)]
pub(crate) struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Line>,
    /// The next fold says more about its first rows, so a full comment keeps room for that too.
    pub has_appendix: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub title: String,
    pub kind: ColumnKind,
    /// In a narrow terminal it moves to a line under its row.
    pub is_detail: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    /// An identifier, which may wrap.
    Name,
    /// Words, which may wrap.
    Text,
    /// A short word, which never wraps.
    Word,
    /// Aligned right, and never wrapped.
    Number,
}

/// One row of a table.
#[derive(Debug, Default)]
pub(crate) struct Line {
    pub cells: Vec<Cell>,
    /// Remarks that go under it. The lines of one after its first are a program's output.
    pub notes: Vec<String>,
    /// The values by which a page's controls filter and sort it.
    pub keys: Vec<(&'static str, String)>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Cell {
    pub text: String,
    pub tone: Tone,
}

impl Document {
    pub(crate) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), blocks: Vec::new() }
    }

    /// Adds a block, unless it has nothing to show.
    pub(crate) fn push(&mut self, block: Block) {
        if !block.is_empty() {
            self.blocks.push(block);
        }
    }
}

impl Block {
    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Headline(_, text) | Self::Heading(text) | Self::Text(_, text) => text.is_empty(),
            Self::Facts(items) | Self::Steps(items) => items.is_empty(),
            Self::Table(table) => table.rows.is_empty(),
            Self::Notes(_, notes) => notes.is_empty(),
            Self::Fold(_, blocks) => blocks.iter().all(Self::is_empty),
            Self::Controls(_) => false,
        }
    }
}

impl Table {
    pub(crate) fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), ..Self::default() }
    }

    /// Adds a row with one cell for each column, and gives its notes to be filled.
    pub(crate) fn push<C: Into<Cell>>(
        &mut self,
        cells: impl IntoIterator<Item = C>,
    ) -> &mut Vec<String> {
        let cells: Vec<Cell> = cells.into_iter().map(Into::into).collect();
        debug_assert_eq!(cells.len(), self.columns.len());
        &mut self.rows.push_mut(Line { cells, ..Line::default() }).notes
    }

    /// The columns in which any row has something to show.
    pub(super) fn used_columns(&self) -> Vec<usize> {
        let is_used = |&at: &usize| self.rows.iter().any(|row| !row.cells[at].text.is_empty());
        (0..self.columns.len()).filter(is_used).collect()
    }
}

impl Column {
    pub(crate) fn name(title: impl Into<String>) -> Self {
        Self { title: title.into(), kind: ColumnKind::Name, is_detail: false }
    }

    pub(crate) fn text(title: impl Into<String>) -> Self {
        Self { kind: ColumnKind::Text, ..Self::name(title) }
    }

    pub(crate) fn word(title: impl Into<String>) -> Self {
        Self { kind: ColumnKind::Word, ..Self::name(title) }
    }

    pub(crate) fn number(title: impl Into<String>) -> Self {
        Self { kind: ColumnKind::Number, ..Self::name(title) }
    }

    pub(crate) fn detail(self) -> Self {
        Self { is_detail: true, ..self }
    }
}

impl Cell {
    pub(crate) fn toned(tone: Tone, text: impl Into<String>) -> Self {
        Self { text: text.into(), tone }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::toned(Tone::Plain, text)
    }
}

/// A note's sentence, and the lines of output that it announces with a colon. Any other line break
/// is part of a user's value. Such notes come from the JSON reports of earlier releases.
pub(crate) fn split_note(note: &str) -> (&str, std::str::Lines<'_>) {
    let announced = note.split_once('\n').filter(|(sentence, _)| sentence.ends_with(':'));
    let (sentence, output) = announced.unwrap_or((note, ""));
    (sentence, output.lines())
}
