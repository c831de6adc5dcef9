//! Gives a checkout the dependencies that its own commit asks for, where it would otherwise share
//! the working tree's installed ones.

mod node;
mod python;

pub(crate) use node::{install_node_packages, unshare};
pub(crate) use python::install_python_packages;
