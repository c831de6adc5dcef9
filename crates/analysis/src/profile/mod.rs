//! Which functions' own cost changed, from profiles of both sides that were taken in pairs.

mod difference;
mod explanation;
#[cfg(test)]
mod tests;

pub use difference::{ANALYSES, ProfilePairs};
pub use explanation::Explanation;
