//! Runs the benchmarks of an iron.toml as separate processes, in a fair order.
