//! What holds for every step of a comparison.

use std::path::PathBuf;

use iron_baseline::DEFAULT_CACHE_LIMIT;
use iron_schedule::Plan;
use iron_verdict::Options;

/// What the user asked for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The folder in which other commits are checked out and built.
    pub cache: PathBuf,
    /// How many bytes that folder may hold. The checkouts that were used longest ago go first.
    pub cache_limit: u64,
    /// Measures a tree with uncommitted changes, and records that.
    pub allow_dirty: bool,
    /// The chip's name, in place of the one that it reports.
    pub device: Option<String>,
    /// The branch whose merge-base has the baseline, in place of `iron.toml`'s or the usual ones.
    pub baseline_ref: Option<String>,
    /// How much to measure.
    pub plan: Plan,
    /// How to compare.
    pub options: Options,
}

impl Settings {
    /// The defaults, with other commits built under `cache`.
    pub fn new(cache: impl Into<PathBuf>) -> Self {
        Self {
            cache: cache.into(),
            cache_limit: DEFAULT_CACHE_LIMIT,
            allow_dirty: false,
            device: None,
            baseline_ref: None,
            plan: Plan::default(),
            options: Options::default(),
        }
    }
}
