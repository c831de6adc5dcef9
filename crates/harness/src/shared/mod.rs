//! What several harnesses have in common.

pub mod cargo;
pub(crate) mod cargo_bench;
mod cargo_env;
pub(crate) mod cmake;
pub(crate) mod preload;
pub(crate) mod python;
pub(crate) mod search;
