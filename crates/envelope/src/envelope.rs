use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Benchmark, Caveat, wire};

/// The newest version of the file format that this release reads and writes.
pub const SCHEMA_VERSION: u32 = 1;

/// One snapshot of a suite of benchmarks on one machine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Envelope {
    /// The version of this format. A reader refuses a higher one than it knows.
    pub schema_version: u32,
    /// The chip. Null where an import does not state it.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schemars(with = "wire::Nullable")]
    pub device: Option<String>,
    /// The GPU's architecture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu_family: Option<String>,
    /// The commit that was measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git_sha: Option<String>,
    /// The tree had changes that the commit lacks.
    #[serde(default, skip_serializing_if = "wire::is_default")]
    pub dirty: bool,
    /// Only part of the suite was measured: it was filtered or interrupted.
    #[serde(default, skip_serializing_if = "wire::is_default")]
    pub partial: bool,
    /// When it was measured, in RFC 3339. Null where an import does not state it.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schemars(with = "wire::Nullable")]
    pub timestamp: Option<Timestamp>,
    /// Free text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Which part of a split suite this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The circumstances of the measurement. What is not known is left out.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(deserialize_with = "wire::text_map")]
    pub context: BTreeMap<String, String>,
    /// What a reader should know about the whole snapshot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<Caveat>,
    /// The benchmarks. Several may share a key; they are then told apart by their order.
    pub results: Vec<Benchmark>,
}

impl Envelope {
    /// The name that its chip's baseline is kept under.
    pub fn chip(&self) -> Option<String> {
        crate::context::chip(self.device.as_deref(), &self.context)
    }

    /// Gives its chip the name that the user chose, if any. That name alone then finds its baseline.
    pub fn rename_chip(&mut self, name: Option<String>) {
        if name.is_some() {
            self.device = name;
            self.context.remove(crate::context::CPU_GENERATION);
        }
    }

    /// A snapshot of these results, of which nothing else is known yet.
    pub fn new(results: Vec<Benchmark>) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            device: None,
            gpu_family: None,
            git_sha: None,
            dirty: false,
            partial: false,
            timestamp: None,
            note: None,
            shard: None,
            context: BTreeMap::new(),
            caveats: Vec::new(),
            results,
        }
    }

    /// Whether any benchmark, or any metric of one, failed.
    pub fn has_failures(&self) -> bool {
        self.results.iter().any(Benchmark::has_failed)
    }
}

/// One part of a suite that was split over several machines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Shard {
    /// Which part, counted from 1.
    pub index: u32,
    /// How many parts there are.
    pub count: u32,
}

impl Shard {
    /// Part `index` of `count`, if there is such a part.
    pub fn new(index: u32, count: u32) -> Option<Self> {
        (1..=count).contains(&index).then_some(Self { index, count })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
