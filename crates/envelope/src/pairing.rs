//! How the runs of a live comparison were made, which is all that it takes to judge them again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wire;

/// How a benchmark's runs were paired with those of another file. Run `i` of each side is pair
/// `i`, and a failed run keeps its place as an empty list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Pairing {
    /// Shared by both sides of one live comparison.
    pub id: String,
    /// One letter a pair: `A` where the baseline ran first, `B` where the candidate did.
    pub order: String,
    /// The numbers of pairs at which the comparison made an interim analysis, to decide whether to
    /// stop.
    pub looks: Vec<usize>,
    /// How many rows share the allowance for false alarms, by the Bonferroni correction.
    pub rows: usize,
    /// The version of the rule by which an earlier release judged these pairs. It has no effect now.
    #[serde(default, skip_serializing_if = "wire::is_default")]
    pub rule: u32,
    /// How iron timed the pairs. It is absent where the caller of the library timed them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    /// For each pair, the number of the layout or worker that ran it. Pairs with the same number
    /// are not independent. Without it, pair `i` ran layout `i` modulo the method's `layouts`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<usize>,
    /// How long one pair took on average, in milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pair_ms: Option<u64>,
    /// In a comparison that can be resumed, which sitting added the last pair, counted from 1.
    /// Each sitting gets a smaller part of the allowance for false alarms.
    #[serde(default, skip_serializing_if = "wire::is_default")]
    pub sitting: u32,
    /// The sides are two commands, so results that differ only in settings are compared.
    #[serde(default, skip_serializing_if = "wire::is_default")]
    pub across_settings: bool,
}

impl Pairing {
    /// Fewer pairs than this say too little of the noise for any verdict on a timing.
    pub const FEWEST_TO_JUDGE: usize = 3;

    /// The cluster of each pair. It is empty where no pairs are known to share one.
    pub fn cluster_of_each(&self) -> Vec<usize> {
        match self.method.map_or(0, |method| method.layouts) {
            cycle @ 2.. if self.clusters.is_empty() => {
                (0..cycle).cycle().take(self.order.len()).collect()
            }
            _ => self.clusters.clone(),
        }
    }
}

/// How the pairs of one benchmark were timed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Method {
    /// The clock that its times are from.
    pub clock: Clock,
    /// Whether the two sides ran at once.
    pub mode: Mode,
    /// What was done about the places of functions in the program.
    pub layout: Layout,
    /// How many layouts each side had. It is zero where the program ran as it was built.
    pub layouts: usize,
}

/// The clock that a time is from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Clock {
    /// The time that passed, or whichever clock the program itself reads.
    #[default]
    Wall,
    /// The time for which the program held a processor.
    Cpu,
}

/// How the two runs of a pair shared the machine.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// One after the other, each with every core.
    #[default]
    Turns,
    /// Both at once on one core.
    Together,
    /// Both at once with every core, each stopped while the other has a short slice of time.
    Slices,
}

/// What was done about the places of functions in a program.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layout {
    /// Nothing: the program is as its own build linked it.
    #[default]
    AsBuilt,
    /// The code was moved as a whole from pair to pair, which leaves some of the linker's luck.
    Shifted,
    /// Every function was aligned, and their order changed from pair to pair.
    Shuffled,
}
