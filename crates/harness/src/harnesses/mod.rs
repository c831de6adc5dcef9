//! One folder for each harness.

mod asv;
mod catch2;
mod criterion;
mod divan;
mod go;
mod google;
mod gungraun;
mod libtest;
mod pytest;
mod vitest;

use crate::interface::Harness;

/// Every harness, in the order in which `iron init` looks for them.
pub(crate) const ALL: &[&dyn Harness] = &[
    &criterion::Criterion,
    &divan::Divan,
    &libtest::Libtest,
    &gungraun::Gungraun,
    &go::Go,
    &pytest::Pytest,
    &asv::Asv,
    &google::Google,
    &catch2::Catch2,
    &vitest::Vitest,
];
