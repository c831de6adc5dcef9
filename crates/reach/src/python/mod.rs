//! Tells apart the functions of a Python file that differs, through a hook in the interpreter.
//!
//! The hook only ever excuses what it understands. To a Python that does not load it, a source
//! file that differs is a file like any other.

mod hook;
pub(crate) mod message;

pub use hook::PythonHook;
