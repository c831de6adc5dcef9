//! Internal to iron: tells when two results are of the same benchmark, and merges them.
#![allow(missing_docs)]

mod labels;
mod merge;
mod params;
pub mod spelling;

pub use labels::Labels;
pub use merge::{MergeError, absorb_all, check_shards, merge};
pub use params::{Params, find_param, no_such_param, spell_out_clashing_defaults};
