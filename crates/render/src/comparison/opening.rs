use iron_verdict::Comparison;

use super::headline::headline;
use super::label::Tally;
use super::next_steps::next_steps;
use super::summary::{geomean, hot};
use crate::document::{Block, Tone};
use crate::{View, labels};

/// How a comment or a page begins: what happened, what to do next, and the count of each verdict.
pub(super) fn opening(comparison: &Comparison, view: &View) -> Vec<Block> {
    let all = Block::Text(Tone::Plain, format!("In all: {}", Tally::of(&comparison.metrics)));
    let steps = next_steps(comparison, view.invocation.as_ref());
    let variant = labels::shared_variant(comparison.metrics.iter().map(|row| &*row.benchmark));
    let overall = geomean(comparison).map(|text| Block::Text(Tone::Plain, text));
    let first = [headline(comparison, variant, view), steps, all];
    first.into_iter().chain(overall).chain(hot(comparison)).collect()
}
