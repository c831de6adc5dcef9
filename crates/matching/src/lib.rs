//! Internal to iron: tells when two results are of the same benchmark, and merges them.
#![allow(missing_docs)]

mod answers;
mod labels;
mod merge;
mod params;
pub mod spelling;
mod work;

pub use answers::{first_difference, is_same_answer};
pub use labels::{Labels, labels_apart_from};
pub use merge::{MergeError, absorb_all, check_shards, merge};
pub use params::{Params, find_param, no_such_param, spell_out_clashing_defaults};
pub use work::{Works, engine_test};
