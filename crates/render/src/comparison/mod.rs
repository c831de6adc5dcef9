//! The report of a comparison.

mod columns;
mod headline;
mod html;
mod label;
mod markdown;
mod next_steps;
mod opening;
mod reach;
mod summary;
mod terminal;

use std::borrow::Cow;

use iron_verdict::{Comparison, Row};

pub(crate) use self::columns::{levels, range, threshold};
pub(crate) use self::label::Label;
pub(crate) use self::summary::geomean;
use crate::document::Document;
use crate::{Format, Invocation, Sort, View, explanation, text};

/// Renders a comparison. Its summary always counts every row, whichever of them are shown.
pub fn comparison(comparison: &Comparison, view: &View) -> String {
    let comparison = &*without_secret_commands(comparison);
    let rows = shown(comparison, view);
    match view.format {
        Format::Json if view.only.is_empty() && view.sort == Sort::Worst => text::json(comparison),
        Format::Json => {
            let mut chosen = comparison.clone();
            chosen.metrics = rows.into_iter().cloned().collect();
            text::json(&chosen)
        }
        Format::Table => terminal::document(comparison, rows, view).to_terminal(view),
        Format::Markdown => markdown::document(comparison, rows, view).to_markdown(view),
        Format::Html => {
            let mut page = html::page(comparison, &rows, view);
            let blocks = explanation::of_regressions(&comparison.profiles, view);
            page.body += &Document { blocks, ..Document::default() }.to_page().body;
            explanation::add_flame_graphs(&mut page, &comparison.profiles);
            page.finish()
        }
    }
}

/// As [`comparison`], and says what to do next after the command that made it.
pub fn comparison_with_steps(made: &Comparison, view: &View, invocation: Invocation) -> String {
    comparison(made, &View { invocation: Some(invocation), ..view.clone() })
}

/// The sides of `iron ab` are named by their commands.
fn without_secret_commands(comparison: &Comparison) -> Cow<'_, Comparison> {
    let names = [&comparison.baseline_path, &comparison.candidate_path];
    let [old, new] = names.map(|name| iron_redact::command(name));
    let mut comparison = Cow::Borrowed(comparison);
    if [&old, &new] != names {
        let own = comparison.to_mut();
        (own.baseline_path, own.candidate_path) = (old, new);
    }
    comparison
}

fn shown<'a>(comparison: &'a Comparison, view: &View) -> Vec<&'a Row> {
    let is_wanted = |row: &&Row| view.only.is_empty() || view.only.contains(&row.verdict);
    let mut rows: Vec<&Row> = comparison.metrics.iter().filter(is_wanted).collect();
    match view.sort {
        Sort::Worst => return rows,
        Sort::Best => rows.sort_by(|a, b| a.severity().total_cmp(&b.severity())),
        Sort::Delta => rows.sort_by(|a, b| b.severity().abs().total_cmp(&a.severity().abs())),
        Sort::Name => rows.sort_by_key(|row| (&row.benchmark, &row.name)),
    }
    rows.sort_by_key(|row| !row.hot);
    rows
}
