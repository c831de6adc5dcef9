//! Keeps each side of a comparison to its own code, where an installed package leads elsewhere.

mod node;
mod python;
mod python_use;

pub(crate) use node::relink_packages;
pub(crate) use python::own_python_paths;
