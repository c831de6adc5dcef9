//! Internal to iron: builds one tree, and keeps it to its own code.
//!
//! A build does not know which side of a comparison it is on, and any number can exist at once.
//!
//! Another commit is made like the working tree in these ways:
//!
//! - If the base lacks a lock file, such as a library's `Cargo.lock`, iron copies the working
//!   tree's into it. It does so whether your branch ignores that file or starts to track it.
//! - The base gets the submodules that the working tree has checked out, nested ones too. They come
//!   from your own clones, and a commit is fetched only if the clone lacks it. A submodule that
//!   your branch removed is fetched if it can be.
//! - With Git LFS, the base has pointers where the working tree has pointers, and content where it
//!   has content.
//! - In a sparse checkout, the base gets the same patterns, and also the files that have been moved
//!   or removed since.
//! - Where Cargo would build both sides in one folder, the base gets a folder of its own.
//! - In commands and variables, an absolute path into the working tree is replaced by the base's,
//!   where it has that file.
//! - Both sides get a `PWD` of the same length and an environment of the same size, because those
//!   can move a timing. Their real paths have the same length too, unless the working tree's is
//!   shorter than the cache's.
#![allow(missing_docs)]

mod build;
mod builder;
mod dependencies;
mod describe;
mod own_code;
mod recipe;
mod site;
mod trees;

pub use build::{Build, Form, is_fleeting};
pub use builder::Builder;
pub use recipe::Recipe;
pub use site::Site;
