//! iron's whole job as a library: find the baseline, measure, confirm, decide.
