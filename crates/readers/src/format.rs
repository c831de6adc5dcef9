use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::formats::*;
use crate::spec::Spec;

macro_rules! formats {
    ($(#[doc = $doc:literal] $format:ident => $spec:path,)*) => {
        /// A kind of result file that iron reads without a [`Mapping`](crate::Mapping).
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $(#[doc = $doc] $format,)*
        }

        impl Format {
            /// Every format, in order of precedence.
            pub const ALL: &[Self] = &[$(Self::$format),*];

            pub(crate) fn spec(self) -> Spec {
                match self {
                    $(Self::$format => $spec,)*
                }
            }
        }
    };
}

// Where a file fits several formats the earlier one wins, so the most particular come first.
formats! {
    /// An InferenceBench envelope.
    InferenceBench => inferencebench::FORMAT,
    /// nanobench's JSON, CSV or table.
    Nanobench => nanobench::FORMAT,
    /// k6's end-of-test summary, as JSON or as it is printed.
    K6 => k6::FORMAT,
    /// hyperfine's JSON.
    Hyperfine => hyperfine::FORMAT,
    /// A snapshot or the raw output of the earlier `iron`.
    IronSnapshot => snapshot::FORMAT,
    /// iron's own envelope.
    Iron => iron::FORMAT,
    /// A result file of airspeed velocity.
    Asv => asv::FORMAT,
    /// mitata's JSON.
    Mitata => mitata::FORMAT,
    /// tinybench's tasks or table, as JSON.
    Tinybench => tinybench::FORMAT,
    /// BenchmarkDotNet's JSON.
    BenchmarkDotNet => benchmarkdotnet::FORMAT,
    /// guidellm's JSON report.
    Guidellm => guidellm::FORMAT,
    /// pytest-benchmark's JSON.
    PytestBenchmark => pytest::FORMAT,
    /// nvbench's JSON.
    Nvbench => nvbench::FORMAT,
    /// pyperf's JSON.
    Pyperf => pyperf::FORMAT,
    /// Google Benchmark's JSON.
    GoogleBenchmark => google::FORMAT,
    /// JMH's JSON.
    Jmh => jmh::FORMAT,
    /// The JSON of `vitest bench`.
    Vitest => vitest::FORMAT,
    /// Catch2's XML.
    Catch2 => catch2::FORMAT,
    /// The output of `go test -bench`, with or without `-json`.
    Go => go::FORMAT,
    /// The `bench:` lines of Rust's built-in harness, and of those that imitate it.
    Libtest => libtest::FORMAT,
    /// What criterion.rs prints.
    CriterionText => criterion_text::FORMAT,
    /// The tree that divan prints.
    Divan => divan::FORMAT,
    /// What Gungraun or iai-callgrind prints, or its JSON summaries.
    Gungraun => gungraun::FORMAT,
    /// The summary of MLPerf's LoadGen.
    Mlperf => mlperf::FORMAT,
    /// The CSV or JSON of GenAI-Perf or AIPerf.
    GenaiPerf => genai_perf::FORMAT,
    /// llama-bench's JSON, JSON lines or table.
    LlamaBench => llama::FORMAT,
    /// The result of SGLang's `bench_serving`.
    Sglang => serving::SGLANG,
    /// The result of `vllm bench serve`.
    Vllm => serving::VLLM,
    /// The folder that criterion.rs writes.
    Criterion => criterion::FORMAT,
    /// github-action-benchmark's custom JSON.
    GithubActionBenchmark => plain::ACTION_LIST,
    /// CSV with name, value and unit columns.
    Csv => csv::FORMAT,
    /// The CSV of Triton's `perf_report`.
    Triton => triton::FORMAT,
    /// Bencher Metric Format.
    Bmf => plain::BMF,
    /// A flat JSON object of numbers.
    Json => plain::FLAT,
}

impl Format {
    /// The name that `--format` and `iron.toml` take.
    pub fn name(self) -> &'static str {
        self.spec().name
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
        let is_wanted = |format: &Self| plain(format.name()) == wanted;
        Self::ALL.iter().copied().find(is_wanted).ok_or_else(|| Error::UnknownFormat {
            name: name.to_owned(),
            known: Vec::from_iter(BTreeSet::from_iter(Self::ALL.iter().map(Self::to_string))),
        })
    }
}
