//! The keys of `iron.toml`. Their comments are the descriptions in its JSON Schema.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use iron_envelope::{Better, Kind};
use iron_readers::{Mapping, Reader};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use crate::rule::RuleTable;
use crate::values::{Fraction, Scalar, Several, Time, Within};
use iron_harness::HarnessName;

/// The benchmarks of a project, and how to judge them.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "iron.toml")]
pub struct File {
    /// Run once in each checkout, before anything is timed.
    pub build: Option<String>,
    /// How many processes a snapshot starts for each benchmark. The default is 5.
    pub runs: Option<NonZeroUsize>,
    /// The most runs a side in a live comparison. The default is 100, or 400 with `harness`.
    pub max_runs: Option<NonZeroUsize>,
    /// How many runs are thrown away first. The default is 1.
    pub warmup: Option<usize>,
    /// How long one run may take. The default is 30 minutes.
    pub timeout: Option<Time>,
    /// The time for all that follows the builds. A live comparison's default is 10 minutes.
    pub budget: Option<Time>,
    /// The smallest change that matters. The default is 2%.
    pub tolerance: Option<Fraction>,
    /// Whether the two sides of a pair may run at once on one core. The default is true with
    /// `harness`, and false for a command.
    pub together: Option<bool>,
    /// How many layouts of a harness's code each side gets. 0 measures the program as it was built.
    /// By default each pair gets a new one, for as long as linking is cheap.
    pub layouts: Option<usize>,
    /// Whether a benchmark that the change cannot reach is spared its measuring. The default is true.
    pub skip: Option<bool>,
    /// The branch whose merge-base has the baseline.
    pub baseline_ref: Option<String>,
    /// The chip that does the work.
    pub device: Device,
    /// Variables for every command.
    pub env: BTreeMap<String, Scalar>,
    /// Ignored files and folders that the base's checkout needs too.
    pub share: Several<PathBuf>,
    /// Globs for the rows that matter most.
    pub hot: Several<String>,
    /// Globs for the rows of which more is better.
    pub higher_is_better: Several<String>,
    /// Globs for the rows of which less is better.
    pub lower_is_better: Several<String>,
    /// The only signers that `verify` accepts: public keys, or files that hold them.
    pub trusted_keys: Several<String>,
    /// Facts to record with each result.
    pub context: BTreeMap<String, Fact>,
    /// How to read your own JSON, by the name that `format` then takes.
    pub formats: BTreeMap<String, Mapping>,
    /// Rules for some rows.
    #[schemars(with = "Vec<RuleTable>")]
    pub rule: Vec<Spanned<RuleTable>>,
    /// The benchmarks.
    #[schemars(with = "Vec<Bench>")]
    pub bench: Vec<Spanned<Bench>>,
}

impl File {
    /// The variables for every command, as text.
    pub fn variables(&self) -> BTreeMap<String, String> {
        self.env.iter().map(|(name, value)| (name.clone(), value.text())).collect()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    #[default]
    #[serde(alias = "CPU")]
    Cpu,
    #[serde(alias = "GPU")]
    Gpu,
}

/// Text, a command's output, or a file's SHA-256.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected text in quotes, { command = \"…\" } or { sha256 = \"FILE\" }")]
pub enum Fact {
    Text(String),
    // Not a decimal, which would turn version 12.10 into 12.1.
    Whole(i64),
    Output { command: String },
    Digest { sha256: PathBuf },
}

/// One benchmark, or one harness of many.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bench {
    /// Its name in reports and baselines.
    pub name: String,
    /// What is measured. With `harness` it is optional, and names a program that you build yourself.
    #[serde(default)]
    pub command: String,
    /// The harness that iron is to build, list, size and time.
    pub harness: Option<HarnessName>,
    /// With `harness`: the Cargo or CMake target, if it is not `name`, or the Go package.
    pub target: Option<String>,
    /// With `harness`: more arguments for Cargo, for `go test -c`, or for configuring with CMake.
    #[serde(default)]
    pub build_args: Several<String>,
    /// With `harness`: more arguments for the harness itself, such as pytest's files.
    #[serde(default)]
    pub args: Several<String>,
    /// The harness whose rows the command gives, or "auto". Without it the command is timed.
    pub format: Option<String>,
    /// The file or folder that the command writes its results to, instead of printing them.
    pub output: Option<String>,
    /// A command that prints the harness's benchmarks, one a line. The command picks from them by
    /// the pattern `{filter}`, or runs one by its name, `{case}`.
    pub list: Option<String>,
    /// Run once in each checkout, after the project's `build`.
    pub build: Option<String>,
    /// The size of the work. `{NAME}` gives a value to a command, and lists make a matrix.
    #[serde(default)]
    pub params: BTreeMap<String, Several<Scalar>>,
    /// Figures from the command's output, or derived from other figures.
    #[serde(default)]
    pub metrics: BTreeMap<String, MetricRule>,
    /// Answers that must be equal in every run and on both sides.
    #[serde(default)]
    pub checks: BTreeMap<String, CheckRule>,
    /// With false, wall_time, cpu_time and max_rss are recorded but not judged, so only the
    /// benchmark's own metrics and checks count.
    pub timed: Option<bool>,
    /// Built-in figures to judge besides wall_time, cpu_time and max_rss.
    #[serde(default)]
    pub judge: Several<String>,
    /// Counts `instructions` in one more run, under valgrind.
    #[serde(default)]
    pub valgrind: bool,
    /// A reference implementation, run in alternation with the command.
    pub reference: Option<String>,
    /// How far the numbers in the reference's answer may be from the command's. Without a
    /// reference, how far those of its checks may differ between runs and between the sides.
    pub agree_within: Option<Within>,
    /// Run before each run, and not timed.
    pub prepare: Option<String>,
    /// Run after each run, and not timed.
    pub cleanup: Option<String>,
    /// A server that is up during each run. `{port}` in it, or in `env`, is a free port.
    pub serve: Option<String>,
    /// Tried until it succeeds, to learn that the server is up.
    pub ready: Option<String>,
    /// Variables for this benchmark's commands.
    #[serde(default)]
    pub env: BTreeMap<String, Scalar>,
    /// The folder that they run in, from that of iron.toml.
    pub cwd: Option<String>,
    /// The state of the page cache at the start of each run.
    pub cache: Option<Cache>,
    /// The files and folders that are put into that state.
    #[serde(default)]
    pub cache_files: Several<String>,
    /// As at the top level.
    pub runs: Option<NonZeroUsize>,
    /// As at the top level.
    pub max_runs: Option<NonZeroUsize>,
    /// As at the top level.
    pub warmup: Option<usize>,
    /// As at the top level.
    pub timeout: Option<Time>,
    /// How long this benchmark's runs may take, within the whole budget.
    pub budget: Option<Time>,
    /// As at the top level.
    pub tolerance: Option<Fraction>,
    /// As at the top level.
    pub together: Option<bool>,
    /// As at the top level.
    pub layouts: Option<usize>,
    /// As at the top level.
    pub skip: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Cache {
    Warm,
    Cold,
}

/// A figure. It takes one of `regex`, `pointer` and `expr`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MetricRule {
    /// A pattern whose first group is the number.
    pub regex: Option<String>,
    /// A JSON pointer to the number, such as "/stats/bytes".
    pub pointer: Option<String>,
    /// Arithmetic on other metrics and on params.
    pub expr: Option<String>,
    /// What to make of several matches. By default they are the samples of one process.
    pub take: Option<Take>,
    /// Percentiles of each run's samples, such as [50, 99]. Each is judged as a row, NAME_p99.
    pub percentiles: Several<f64>,
    /// Its unit.
    pub unit: Option<String>,
    /// Which way is better.
    pub better: Option<Better>,
    /// "count" if it is the same in every run.
    pub kind: Option<Kind>,
    /// The smallest change that matters.
    pub tolerance: Option<Fraction>,
    /// A difference up to this size, in its unit, is never a change.
    pub resolution: Option<f64>,
    /// Records it without judging it.
    pub info: bool,
    /// A run that lacks it fails as a whole, which ends the measurement.
    #[serde(skip)]
    pub is_required: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Take {
    First,
    Last,
    Sum,
}

/// An answer. It takes one of `regex`, `pointer` and `sha256`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CheckRule {
    /// A pattern whose first group is the answer.
    pub regex: Option<String>,
    /// A JSON pointer to the answer.
    pub pointer: Option<String>,
    /// "stdout", or a file that the command writes.
    pub sha256: Option<String>,
    /// How far its numbers may differ between runs and between the sides.
    pub agree_within: Option<Within>,
}

pub fn reader(format: &str, file: &File) -> Result<Reader, String> {
    let format = Some(format).filter(|format| !format.eq_ignore_ascii_case("auto"));
    Reader::new(format, &file.formats).map_err(|error| error.to_string())
}
