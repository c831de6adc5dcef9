//! The `iron` binary.

fn main() {}
