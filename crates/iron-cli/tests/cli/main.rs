//! The real binary, in sealed folders and real git repositories.
#![cfg(unix)]

mod diff;
mod sandbox;
