//! A comparison as a page.

use iron_verdict::{Comparison, Row};

use crate::document::Page;

pub(super) fn page(comparison: &Comparison, rows: &[&Row]) -> Page {
    super::markdown::document(comparison, rows).to_page()
}
