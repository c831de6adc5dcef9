//! Snapshots to report on, and Markdown as GitHub reads it.

use comrak::nodes::{AstNode, NodeValue};
use iron_envelope::{Benchmark, Better, Envelope, Metric};
use iron_render::{Format, View};
use iron_verdict::{Comparison, Options};

/// A time with one process for each value.
pub(crate) fn time(runs: &[f64]) -> Metric {
    let runs = runs.iter().map(|&run| vec![run]).collect();
    Metric::from_runs("time", runs).with_unit("ms").with_better(Better::Lower)
}

pub(crate) fn timed(name: &str, runs: &[f64]) -> Benchmark {
    Benchmark::new(name).with_metric(time(runs))
}

/// Five close runs.
pub(crate) fn steady(name: &str, centre: f64) -> Benchmark {
    timed(name, &[0.1, -0.2, 0.0, 0.2, -0.1].map(|offset| centre + offset))
}

pub(crate) fn snapshot(results: impl IntoIterator<Item = Benchmark>) -> Envelope {
    let mut envelope = Envelope::new(results.into_iter().collect());
    envelope.device = Some("Test Chip 9".into());
    envelope
}

pub(crate) fn compare(pairs: impl IntoIterator<Item = (Benchmark, Benchmark)>) -> Comparison {
    compare_with(&Options::default(), pairs)
}

pub(crate) fn compare_with(
    options: &Options,
    pairs: impl IntoIterator<Item = (Benchmark, Benchmark)>,
) -> Comparison {
    let (old, new): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    iron_verdict::compare(&snapshot(old), &snapshot(new), options)
}

/// A benchmark that went from 100 ms to this.
pub(crate) fn moved(name: &str, to: f64) -> (Benchmark, Benchmark) {
    (steady(name, 100.0), steady(name, to))
}

pub(crate) fn render(comparison: &Comparison, format: Format) -> String {
    iron_render::comparison(comparison, &View::new(format))
}

/// What lies between the first `start` and the next `end`.
#[track_caller]
pub(crate) fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("no {start} in:\n{text}"));
    rest.split_once(end).unwrap_or_else(|| panic!("no {end} in:\n{rest}")).0
}

/// A Markdown document, parsed.
#[derive(Debug, Default)]
pub(crate) struct Parsed {
    /// The text of each cell of each table's rows, less the titles.
    pub tables: Vec<Vec<Vec<String>>>,
    /// The text of each list item's first paragraph.
    pub items: Vec<String>,
    /// Every node but text and code, with the source of any HTML.
    pub markup: Vec<String>,
    /// The text outside code, where GitHub looks for mentions, references and emoji.
    pub prose: String,
}

pub(crate) fn parse(markdown: &str) -> Parsed {
    let mut options = comrak::Options::default();
    let on = &mut options.extension;
    (on.table, on.autolink, on.strikethrough) = (true, true, true);
    (on.tasklist, on.footnotes, on.math_dollars) = (true, true, true);
    let arena = comrak::Arena::new();
    let (mut parsed, mut is_code) = (Parsed::default(), false);
    for node in comrak::parse_document(&arena, markdown, &options).descendants() {
        let value = &node.data.borrow().value;
        match value {
            NodeValue::Text(_) if is_code => {}
            NodeValue::Text(text) => parsed.prose.extend([text.as_ref(), "\n"]),
            NodeValue::Code(_) => {}
            NodeValue::HtmlInline(tag) if tag == "<code>" || tag == "</code>" => {
                is_code = tag == "<code>";
            }
            NodeValue::HtmlInline(tag) => parsed.markup.push(tag.clone()),
            NodeValue::HtmlBlock(block) => parsed.markup.push(block.literal.clone()),
            other => parsed.markup.push(other.xml_node_name().to_owned()),
        }
        match value {
            NodeValue::Table(_) => {
                let rows = node.children().skip(1).map(|row| row.children().map(text).collect());
                parsed.tables.push(rows.collect());
            }
            NodeValue::Item(_) => parsed.items.extend(node.first_child().map(text)),
            _ => {}
        }
    }
    parsed
}

/// What a reader sees of a node.
fn text<'a>(node: &'a AstNode<'a>) -> String {
    let own = |node: &'a AstNode<'a>| match &node.data.borrow().value {
        NodeValue::Text(text) => text.replace('\u{200b}', ""),
        NodeValue::Code(code) => code.literal.clone(),
        _ => String::new(),
    };
    node.descendants().map(own).collect()
}
