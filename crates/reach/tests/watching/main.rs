//! Watches real programs in two real trees.
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

mod files;
mod native;
mod processes;
mod python;
mod sides;
