//! Writes a commit into a folder, so that it has what the working tree has and lacks what that
//! lacks: submodules, LFS content, and the folders of a sparse checkout.

mod address;
pub(crate) mod model;
mod own_repository;
mod submodules;
mod write;
