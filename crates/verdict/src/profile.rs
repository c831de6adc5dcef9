//! Which functions' own cost changed, from profiles of both sides that were taken in pairs.

use std::collections::BTreeMap;

use iron_envelope::Caveat;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The cost of each call stack for one iteration. A stack names its outermost function first.
pub type Stacks = BTreeMap<Vec<String>, f64>;

/// What a profile counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cost {
    /// The processor's time or instructions in one iteration.
    #[default]
    Cpu,
    /// What one iteration allocates.
    Allocated,
    /// What is on the heap when that is largest.
    PeakHeap,
}

/// What the profiles of one benchmark show.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BenchmarkProfile {
    /// The benchmark's name.
    pub benchmark: String,
    /// What took the profiles: `perf`, `callgrind`, `pprof`, `cProfile`, `V8`, `DHAT` or `tracemalloc`.
    pub profiler: String,
    /// What they count. A benchmark whose memory changed has a second profile for that.
    #[serde(default)]
    pub cost: Cost,
    /// The unit of every cost: `ns` of CPU time, `instructions`, `B` or `allocations`.
    pub unit: String,
    /// How many pairs of profiles were taken.
    pub pairs: usize,
    /// The cost of all the baseline's functions.
    pub baseline: f64,
    /// The cost of all the candidate's functions.
    pub candidate: f64,
    /// The functions whose own cost changed by more than noise, largest loss first.
    pub functions: Vec<FunctionChange>,
    /// What a reader should know about these profiles.
    pub caveats: Vec<Caveat>,
    /// The mean profile of the baseline, for a flame graph.
    #[serde(skip)]
    pub baseline_stacks: Stacks,
    /// The same of the candidate.
    #[serde(skip)]
    pub candidate_stacks: Stacks,
}

/// A change in what a function costs by itself, without the functions that it calls.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionChange {
    /// The function's name, without what differs from one build to the next.
    pub name: String,
    /// Its own cost in the baseline.
    pub baseline: f64,
    /// Its own cost in the candidate.
    pub candidate: f64,
    /// The candidate's cost less the baseline's, so a loss is positive.
    pub delta: f64,
    /// The 90% confidence interval of `delta`.
    pub interval: [f64; 2],
}

impl BenchmarkProfile {
    /// What the functions that changed add up to, as a fraction of the baseline's cost.
    pub fn loss(&self) -> f64 {
        let delta: f64 = self.functions.iter().map(|function| function.delta).sum();
        if self.baseline > 0.0 { delta / self.baseline } else { 0.0 }
    }
}
