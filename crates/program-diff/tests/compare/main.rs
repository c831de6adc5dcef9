//! Compares programs that real compilers built.
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

mod build;
mod cases;
mod damage;
mod random_edits;
