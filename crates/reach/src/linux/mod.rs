//! Watching on Linux, which needs no rights: a process may trace its own descendants.
//!
//! A thread of iron's traces a whole launcher with ptrace, and so all that this starts. A seccomp
//! filter stops the programs only at the calls that matter.

mod calls;
mod sockets;
mod thread;
mod tracer;
mod traps;

pub(crate) use sockets::Sockets;
pub(crate) use tracer::launcher;
