//! Internal to iron: finds the code that differs between two builds of one native program.
//!
//! Each build is read by itself first (`program`): its functions are decoded, and every address in them is replaced
//! by a reference. Then the two are walked in step (`compare`). Two functions are the same if their other bytes are
//! equal and each pair of references leads to the same thing. Data is compared in the same way, through its pointers.
//! A function that only calls a changed function, or points at one, is the same, because a run that gets there meets
//! the trap in the changed one. Where a function kept its shape, only the instructions that differ are trapped, so
//! the line number of a panic or an assertion matters only to a run that fails there.
#![allow(missing_docs)]

mod code;
mod compare;
mod difference;
mod elf;
mod go;
mod mapping;
mod name;
mod pieces;
mod program;
mod search;
mod stamps;

use std::path::Path;
use std::thread;

use foldhash::quality::RandomState;

pub use difference::{Cause, Difference, Trap, Traps, Unknown};
use mapping::Mapping;
use program::Program;

/// Compares the baseline's and the candidate's build of one executable or shared library.
/// `roots` are the absolute folders that the two were built from. Neither file may be written to meanwhile.
pub fn compare(files: [&Path; 2], roots: [&Path; 2]) -> Difference {
    let roots = roots.map(|root| root.as_os_str().as_encoded_bytes());
    let compared = || compare_contents([&Mapping::of(files[0])?, &Mapping::of(files[1])?], roots);
    compared().unwrap_or_else(Difference::Unknown)
}

fn compare_contents(files: [&Mapping; 2], roots: [&[u8]; 2]) -> Result<Difference, Unknown> {
    if stamps::are_all_that_differs(files.map(Mapping::bytes))? {
        return Ok(Difference::Same);
    }
    let hasher = RandomState::default();
    let read = |side: usize| Program::read(files[side], roots[side], &hasher);
    let (old, new) = thread::scope(|scope| {
        let old = scope.spawn(|| read(0));
        let new = read(1);
        (old.join().unwrap_or_else(|_| Err(difference::damaged("contents"))), new)
    });
    compare::programs([&old?, &new?])
}
