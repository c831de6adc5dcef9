//! The form that filters and sorts the rows of a page. `list.js` says how it finds them.

use askama::Template;

/// How many rows of a list a page shows at first. `base.css` hides the others until the script runs.
pub(crate) const PAGE_ROWS: usize = 200;

pub(crate) const LIST_SCRIPT: &str = include_str!("../../templates/list.js");

#[derive(Debug, Template)]
#[template(path = "controls.html")]
pub(crate) struct Controls {
    /// Says what the text filter searches.
    pub placeholder: &'static str,
    pub choices: Vec<Choice>,
    pub orders: Vec<Order>,
    /// Whether the rows fold, and so need buttons to open and close them all.
    pub rows_open: bool,
}

/// A filter that keeps the rows whose `data-KEY` is the chosen value.
#[derive(Debug)]
pub(crate) struct Choice {
    pub key: &'static str,
    pub label: &'static str,
    /// Each value and its label. With none, the filter is left out.
    pub options: Vec<(String, String)>,
    /// Rows with a larger value are kept too.
    pub is_minimum: bool,
}

/// A way to sort the rows by the number in their `data-KEY`.
#[derive(Debug)]
pub(crate) struct Order {
    /// Names it in the URL.
    id: &'static str,
    label: &'static str,
    key: &'static str,
    sign: i8,
}

impl Choice {
    pub(crate) fn new(
        key: &'static str,
        label: &'static str,
        options: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        Self { key, label, options: options.into_iter().collect(), is_minimum: false }
    }

    /// A choice among values that are their own labels.
    pub(crate) fn among<'a>(
        key: &'static str,
        label: &'static str,
        values: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::new(key, label, values.into_iter().map(|value| (value.into(), value.into())))
    }
}

impl Order {
    /// By the text that the filter searches.
    pub(crate) const NAME: Self = Self::rising("name", "name", "name");

    pub(crate) const fn rising(id: &'static str, label: &'static str, key: &'static str) -> Self {
        Self { id, label, key, sign: 1 }
    }

    pub(crate) const fn falling(id: &'static str, label: &'static str, key: &'static str) -> Self {
        Self { id, label, key, sign: -1 }
    }
}
