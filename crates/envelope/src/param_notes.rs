use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wire;

/// What the reader of a tool's output knows of a result's params. It is no part of the key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ParamNotes {
    /// The params that say how the work was done. Any other is a size, or of unknown meaning.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub settings: BTreeSet<String>,
    /// The values that are, or may be, the tool's defaults. The key leaves most of them out.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "wire::text_map")]
    pub defaults: BTreeMap<String, String>,
    /// The values that are spelled out in the result's name, or that are its variant.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "wire::text_map")]
    pub in_name: BTreeMap<String, String>,
}
