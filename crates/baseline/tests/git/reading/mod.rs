//! What libgit2 and the `git` program must answer alike.

mod base_branch;
mod contents;
mod history;
mod layouts;
mod working_tree;
