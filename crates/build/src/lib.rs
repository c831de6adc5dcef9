//! Internal to iron: builds one tree, and keeps it to its own code.
//!
//! A build does not know which side of a comparison it is on, and any number can exist at once.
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
