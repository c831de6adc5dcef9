//! Renders iron's findings as a table, JSON, Markdown or HTML.

pub mod catalog;
pub mod pareto;
