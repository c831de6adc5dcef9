//! How several commands stand in one row.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::row::Direction;

/// One metric of one benchmark, for every command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ranking {
    /// The benchmark's label, less the settings in which the commands differ.
    pub benchmark: String,
    /// The metric's name.
    pub name: String,
    /// The unit of every value.
    pub unit: Option<String>,
    /// Which way is better.
    pub direction: Direction,
    /// Every command, in the order given.
    pub commands: Vec<Standing>,
}

/// One command in one ranking.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Standing {
    /// The command.
    pub command: String,
    /// Its mean. Null where it failed, or has no such row.
    pub value: Option<f64>,
    /// Its change against the first command that did not fail, measured within rounds.
    pub delta_rel: Option<f64>,
    /// The 90% interval of that change.
    pub interval: Option<[f64; 2]>,
    /// It has a value, and no other command is shown to beat it.
    pub best: bool,
    /// The places in `commands` of those that are shown to beat it.
    pub beaten_by: Vec<usize>,
    /// The places of those against which more runs could still change its standing.
    pub open_against: Vec<usize>,
    /// How many runs it had.
    pub runs: usize,
    /// How it failed, or gave another answer than the first.
    pub failure: Option<String>,
}
