//! Internal to iron: what it asks of git, and checkouts of other commits.
//!
//! libgit2 reads refs, history and files, so a stored baseline is found with no `git` program. The
//! program makes checkouts, judges the working tree, and reads what libgit2 cannot. This crate knows
//! nothing of benchmarks, and never changes the user's tree, index or refs.
#![allow(missing_docs)]

mod base_branch;
mod cache;
mod contents;
mod error;
mod export;
mod files;
mod git;
mod history;
mod lfs;
mod repository;
mod slug;
mod trailers;
mod tree_lock;
mod working_tree;

pub use base_branch::MergeBase;
pub use cache::checkout::Checkout;
pub use cache::choice::Reuse;
pub use cache::share::stamp_of_shared;
pub use cache::space::{DEFAULT_CACHE_LIMIT, trim_cache};
pub use error::Error;
pub use git::reader::{Commit, Unversioned};
pub use history::{Ancestry, CommitRange};
pub use repository::Repository;
pub use slug::{baseline_path, baseline_paths, chip_slug};
pub use trailers::{Trailer, Trailers};
pub use tree_lock::TreeLock;
pub use working_tree::Fingerprint;
