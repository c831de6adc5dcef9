//! What a harness needs to know in order to build its benchmarks.

use std::path::Path;

use iron_host::digest::short_digest;
use iron_process::Untimed;

/// One harness of one tree, to be built.
pub struct BuildJob<'a> {
    /// The name of its table in `iron.toml`, whose keys the next four are.
    pub name: &'a str,
    pub target: Option<&'a str>,
    pub cwd: Option<&'a str>,
    pub has_own_command: bool,
    pub build_args: &'a [String],
    /// It runs commands in the benchmark's `cwd`.
    pub untimed: Untimed<'a>,
    /// The folder of `iron.toml`.
    pub root: &'a Path,
    /// A folder in the tree that is kept from one comparison to the next.
    pub build_dir: &'a Path,
    /// A temporary folder for what both sides share.
    pub kit: &'a Path,
    /// It is for live pairs, so iron may change its clock.
    pub is_live: bool,
    /// It is to be linked in many layouts.
    pub wants_layouts: bool,
    /// It is for a profiler, which needs its debug information.
    pub is_profiled: bool,
}

impl BuildJob<'_> {
    pub(crate) fn target_or_name(&self) -> &str {
        self.target.unwrap_or(self.name)
    }

    /// A name for a file that belongs to this table, whatever characters its own name has.
    pub(crate) fn file_stem(&self) -> String {
        short_digest(&self.name)
    }
}
