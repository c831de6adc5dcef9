//! The benchmarks that a project has, as the keys of `[[bench]]` tables.

use iron_process::Error;

/// The benchmarks of one harness that a project has.
#[derive(Debug)]
pub struct Found {
    /// The value of `harness`.
    pub key: &'static str,
    /// The harness's name in a sentence.
    pub title: &'static str,
    /// An error where the project seems to use the harness, but its build tool cannot say how.
    pub benches: Result<Vec<FoundBench>, Error>,
}

/// The keys of one `[[bench]]` table. Those that are empty are left out.
#[derive(Debug, Clone, Default)]
pub struct FoundBench {
    pub name: String,
    pub cwd: String,
    pub target: String,
    pub build: String,
    pub build_args: Vec<String>,
    pub args: Vec<String>,
    /// Ignored files and folders that the base's checkout needs too.
    pub share: Vec<String>,
    /// Other `build_args`, to try where the first give no benchmark.
    pub second_build_args: Option<Vec<String>>,
}
