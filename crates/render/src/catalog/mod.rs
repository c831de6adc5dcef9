//! The reports of a catalog, and its static site.

mod findings;
mod json;
mod list;
mod plot;
mod row;
mod site;
mod words;

pub use findings::regressions;
pub use list::list;
pub use row::show;
pub use site::site;
pub use site::{SITE_FOLDERS, is_site_index};

#[cfg(test)]
mod tests;
