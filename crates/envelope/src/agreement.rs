use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How far apart the numbers in two answers may be. They agree if they are within either bound.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Agreement {
    /// A fraction of the expected number.
    pub relative: f64,
    /// A difference.
    pub absolute: f64,
}
