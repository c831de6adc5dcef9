//! What a report says, apart from the form in which it is shown. All its text may come from
//! users; each form escapes it.

mod blocks;
mod controls;
mod grid;
mod html;
mod markdown;
mod packing;
mod terminal;

pub(crate) use blocks::{Block, Cell, Column, ColumnKind, Document, Line, Table, Tone, split_note};
pub(crate) use controls::{Choice, Controls, LIST_SCRIPT, Order, PAGE_ROWS};
pub(crate) use html::Page;
pub(crate) use packing::{PackedRow, pack};
use serde::Serialize;

use crate::{Format, View, text};

/// Renders `data` as JSON, and in every other form the document that `write` makes.
pub(crate) fn render(
    data: &impl Serialize,
    view: &View,
    write: impl FnOnce() -> Document,
) -> String {
    match view.format {
        Format::Json => text::json(data),
        Format::Table => write().to_terminal(view),
        Format::Markdown => write().to_markdown(view),
        Format::Html => write().to_page().finish(),
    }
}
