//! An error as a report, for a job that posts whatever iron prints.

use crate::document::{Block, Document, Tone};
use crate::{Format, View};

/// Renders an error as a comment. Only its first line is shown, because the others may be a
/// program's output, which can hold secrets.
pub fn markdown_error(message: &str, hint: Option<&str>) -> String {
    let message = iron_redact::command(message);
    let mut lines = message.trim().lines();
    let cause = lines.next().unwrap_or_default();
    let rest = if lines.next().is_some() { " (see the log)" } else { "" };
    let mut document = Document::default();
    document.push(Block::Headline(Tone::Bad, format!("Error: {cause}{rest}")));
    document.blocks.extend(hint.map(|hint| Block::Text(Tone::Plain, format!("Hint: {hint}"))));
    document.push(Block::Text(Tone::Plain, "iron reached no result. This is not a pass.".into()));
    document.to_markdown(&View::new(Format::Markdown))
}
