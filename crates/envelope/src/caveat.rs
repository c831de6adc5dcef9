use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that a reader should know before trusting a figure.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Caveat {
    /// What it is about. Later releases add kinds.
    #[schemars(with = "String")]
    pub kind: CaveatKind,
    /// A sentence for people, with the remedy where there is one.
    pub message: String,
}

impl Caveat {
    /// A caveat of this kind.
    pub fn new(kind: CaveatKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// Adds this caveat to a list, unless the list already says the same.
    pub fn add_to(self, caveats: &mut Vec<Caveat>) {
        if !caveats.contains(&self) {
            caveats.push(self);
        }
    }
}

/// What a [`Caveat`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CaveatKind {
    /// The two sides were measured in different circumstances.
    Context,
    /// The tree had uncommitted changes.
    Dirty,
    /// Part of an input file could not be read as a result.
    UnreadInput,
    /// The harness skipped a benchmark.
    Skipped,
    /// A run failed.
    Failure,
    /// A check or a reference disagreed.
    Check,
    /// A figure is past its absolute limit. As a warning, a limit is in a unit that fits no row.
    Limit,
    /// A rule matches no row.
    Rule,
    /// Runs, rows or requests are missing.
    Incomplete,
    /// A signature, or the lack of anyone vouching for it.
    Signature,

    /// One value a side.
    SingleSample,
    /// All samples of a side come from one process.
    OneProcess,
    /// Too few runs for the usual rule.
    FewRuns,
    /// Too few samples in a run for a percentile.
    FewSamples,
    /// A count that should not vary did.
    VaryingCount,
    /// A count changed, by no more than the tolerance.
    ChangedCount,
    /// The units cannot be converted.
    Unit,
    /// Whether higher or lower is better is not known.
    Direction,
    /// Rows share a key and cannot be paired.
    AmbiguousKey,
    /// The command, environment or params differ between the sides.
    Workload,
    /// Where the noise floor comes from.
    NoiseFloor,
    /// Why a row is inconclusive, and what would decide it.
    Undecided,
    /// A loss hits only some runs.
    UnevenLoss,
    /// A few stray values blur the means, so typical values are shown.
    Outliers,
    /// Why a regression does not fail the gate.
    NotGating,

    /// The stored baseline disagrees with a live run.
    StaleBaseline,
    /// A stored verdict was not confirmed live.
    NotConfirmed,
    /// Both sides are the same code.
    SameCode,
    /// `iron.toml` differs between the sides.
    ConfigChanged,
    /// Another branch may be the better base.
    BaseBranch,
    /// Why a benchmark was measured and not spared, by the changed function or file that it uses.
    Reached,
    /// Why a live comparison could not use its quietest way of measuring.
    Method,
    /// The layout of the program's code could not be controlled in full.
    Layout,

    /// Other processes kept the processor busy.
    BusyMachine,
    /// The hypervisor gave the processor to someone else.
    CpuSteal,
    /// Tasks stalled waiting for processor, memory or disk.
    Pressure,
    /// The machine was swapping.
    Swapping,
    /// The processor or GPU slowed itself down.
    Throttling,
    /// The machine ran on its battery.
    Battery,
    /// The processor's clock is free to vary.
    FrequencyScaling,
    /// Another copy of the program, or another iron, was running.
    RivalProcess,
    /// Other processes were using the GPU.
    BusyGpu,
    /// The first run was much slower than the rest.
    ColdStart,
    /// The runs got steadily faster or slower.
    Trend,
    /// A figure that was asked for cannot be had here.
    Unavailable,

    /// A kind from a later release.
    #[serde(other)]
    Other,
}
