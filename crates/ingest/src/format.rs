use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A kind of result file that iron reads without a [`Mapping`](crate::Mapping).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// iron's own envelope.
    Iron,
    /// A snapshot or the raw output of the earlier `iron`.
    IronSnapshot,
    /// An InferenceBench envelope.
    InferenceBench,
    /// The output of `go test -bench`, with or without `-json`.
    Go,
    /// The folder that criterion.rs writes.
    Criterion,
    /// Google Benchmark's JSON.
    GoogleBenchmark,
    /// The `bench:` lines of Rust's built-in harness, and of those that imitate it.
    Libtest,
    /// hyperfine's JSON.
    Hyperfine,
    /// pytest-benchmark's JSON.
    PytestBenchmark,
    /// pyperf's JSON.
    Pyperf,
    /// JMH's JSON.
    Jmh,
    /// nvbench's JSON.
    Nvbench,
    /// llama-bench's JSON, JSON lines or table.
    LlamaBench,
    /// The result of `vllm bench serve`.
    Vllm,
    /// The result of SGLang's `bench_serving`.
    Sglang,
    /// github-action-benchmark's custom JSON.
    GithubActionBenchmark,
    /// Bencher Metric Format.
    Bmf,
    /// A flat JSON object of numbers.
    Json,
    /// CSV with name, value and unit columns.
    Csv,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Iron,
        Self::IronSnapshot,
        Self::InferenceBench,
        Self::Go,
        Self::Criterion,
        Self::GoogleBenchmark,
        Self::Libtest,
        Self::Hyperfine,
        Self::PytestBenchmark,
        Self::Pyperf,
        Self::Jmh,
        Self::Nvbench,
        Self::LlamaBench,
        Self::Vllm,
        Self::Sglang,
        Self::GithubActionBenchmark,
        Self::Bmf,
        Self::Json,
        Self::Csv,
    ];

    /// The name that `--format` and `iron.toml` take.
    pub fn name(self) -> &'static str {
        self.spellings()[0]
    }

    fn spellings(self) -> &'static [&'static str] {
        match self {
            Self::Iron => &["iron", "envelope"],
            Self::IronSnapshot => &["iron-snapshot", "snapshot"],
            Self::InferenceBench => &["inferencebench"],
            Self::Go => &["go", "go-bench", "go-test", "golang"],
            Self::Criterion => &["criterion", "criterion-rs"],
            Self::GoogleBenchmark => &["google-benchmark", "gbench", "google", "googlecpp"],
            Self::Libtest => &["libtest", "cargo", "cargo-bench"],
            Self::Hyperfine => &["hyperfine"],
            Self::PytestBenchmark => &["pytest-benchmark", "pytest"],
            Self::Pyperf => &["pyperf", "pyperformance"],
            Self::Jmh => &["jmh"],
            Self::Nvbench => &["nvbench"],
            Self::LlamaBench => &["llama-bench", "llama-cpp"],
            Self::Vllm => &["vllm"],
            Self::Sglang => &["sglang"],
            Self::GithubActionBenchmark => &["github-action-benchmark", "github-action"],
            Self::Bmf => &["bmf", "bencher-metric-format"],
            Self::Json => &["json", "flat-json"],
            Self::Csv => &["csv", "tsv"],
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    /// Letter case and punctuation do not matter: `Google_Benchmark` is `google-benchmark`.
    fn from_str(name: &str) -> Result<Self, Error> {
        let plain = |text: &str| text.replace(['-', '_', '.', ' '], "").to_ascii_lowercase();
        let wanted = plain(name);
        let is_wanted = |format: &Self| format.spellings().iter().any(|s| plain(s) == wanted);
        Self::ALL.iter().copied().find(is_wanted).ok_or_else(|| Error::UnknownFormat {
            name: name.to_owned(),
            known: Self::ALL.iter().map(Self::to_string).collect(),
        })
    }
}
