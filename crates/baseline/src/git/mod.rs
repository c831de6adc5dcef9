//! Two ways to read a repository, libgit2 and the `git` program, behind one trait.

pub(crate) mod command;
pub(crate) mod library;
pub(crate) mod program;
pub(crate) mod reader;
