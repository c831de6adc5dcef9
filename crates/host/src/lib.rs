//! Tells what a benchmark machine is, and what disturbs it now.
