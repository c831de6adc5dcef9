//! Decides whether benchmark results moved: row matching, statistics and noise floors.

pub mod pareto;
