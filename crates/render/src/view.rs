/// The form of a report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Text for a terminal.
    #[default]
    Table,
    /// Every field of every row, for programs.
    Json,
    /// GitHub's Markdown, short enough for a comment.
    Markdown,
    /// One page that needs no network.
    Html,
}

/// The order of a comparison's rows. Hot rows stay first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sort {
    /// The worst verdict first, then the largest loss.
    #[default]
    Worst,
    /// The largest gain first.
    Best,
    /// The largest change first, in either direction.
    Delta,
    /// By benchmark and metric.
    Name,
}

/// How a report is shown. None of it changes a verdict.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct View {
    /// The form.
    pub format: Format,
    /// How many columns a table may take; any number, if this is not set.
    pub width: Option<usize>,
    /// Whether a table is coloured.
    pub colour: bool,
    /// Folds nothing, and lets Markdown grow past the size of a comment.
    pub all: bool,
    /// The order of a comparison's rows.
    pub sort: Sort,
    /// Shows only the rows of a comparison that have these verdicts; all, if it is empty.
    pub only: Vec<iron_verdict::Verdict>,
    /// The command that made a comparison. With it, the report says what to do next.
    pub(crate) invocation: Option<crate::Invocation>,
}

impl View {
    /// The default view in this form.
    pub fn new(format: Format) -> Self {
        Self { format, ..Self::default() }
    }
}
