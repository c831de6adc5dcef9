//! The pairs of a comparison of two commands, kept on disk so that it can go on later.

mod digests;
mod folder;
mod inputs;
mod manifest;
mod pairs;

pub(crate) use pairs::SavedPairs;
