//! A catalog of many people's results.
