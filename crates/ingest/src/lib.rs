//! Reads the output of benchmark tools into iron's envelope.

pub mod signature;
