//! One folder for each harness.

mod catch2;
mod criterion;
mod divan;
mod go;
mod google;
mod pytest;
mod vitest;

use crate::interface::Harness;

/// Every harness, in the order in which `iron init` looks for them.
pub(crate) const ALL: &[&dyn Harness] = &[
    &criterion::Criterion,
    &divan::Divan,
    &go::Go,
    &pytest::Pytest,
    &google::Google,
    &catch2::Catch2,
    &vitest::Vitest,
];
