use iron_envelope::Caveat;
use iron_verdict::BenchmarkProfile;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where in the code two sides differ. Serialized, it is the JSON report of `iron explain`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Explanation {
    /// Where the baseline came from.
    pub baseline_path: String,
    /// Where the candidate came from.
    pub candidate_path: String,
    /// The benchmarks that were profiled, the one that lost the largest share of its cost first.
    pub benchmarks: Vec<BenchmarkProfile>,
    /// What a reader should know about all of it, such as which benchmarks could not be profiled.
    pub warnings: Vec<Caveat>,
}
