//! Gives a compiled harness a CPU clock, through a library that is loaded before the C library.

use std::ffi::OsString;
use std::fs;

use iron_envelope::Clock;

use crate::build_job::BuildJob;
use crate::order::WINDOWS_VARIABLE;
use crate::program::{Program, text, write_support};
use iron_process::Error;

/// Linux moves the heap by whole pages anyway, so only the place within one needs varying.
const PAGE: u32 = 4096;

/// `probe` is an argument with which the program ends at once. With no C compiler, and in a
/// snapshot, the program keeps the wall clock.
pub(crate) fn give_cpu_clock(
    program: &mut Program,
    job: &mut BuildJob<'_>,
    probe: &str,
    probe_env: &[(&'static str, OsString)],
) -> Result<(), Error> {
    // The user's own command may be a script, which would take the clock in the program's place.
    if !job.is_live || !cfg!(target_os = "linux") || job.has_own_command {
        return Ok(());
    }
    let (source, library) = (job.kit.join("clock.c"), job.kit.join("clock.so"));
    if !library.exists() {
        write_support(&source, include_str!("preload.c"))?;
        let (source, library) = (text(&source), text(&library));
        job.untimed.run(["cc", "-O2", "-shared", "-fPIC", "-o", &library, &source, "-ldl"], &[]);
    }
    let mut preload = library.into_os_string();
    if let Some(others) = job.untimed.variable("LD_PRELOAD") {
        preload.extend([":".as_ref(), others]);
    }
    // A static program ignores the library, and one with a sanitizer refuses it.
    let proof = job.kit.join("preloaded");
    _ = fs::remove_file(&proof);
    let mut env = program.env.clone();
    env.push(("LD_PRELOAD", preload));
    let asks_for_proof = [(WINDOWS_VARIABLE, proof.clone().into())];
    let words = program.words.iter().map(String::as_str).chain([probe]);
    let outcome = job.untimed.run(words, &[&env[..], probe_env, &asks_for_proof].concat());
    if outcome.failure().is_none() && proof.exists() {
        (program.env, program.has_cpu_clock) = (env, true);
    }
    Ok(())
}

/// What the library is told for one run of a live comparison.
pub(crate) fn variables(clock: Clock, seed: u32) -> [(&'static str, OsString); 2] {
    [
        ("IRON_CLOCK", if clock == Clock::Cpu { "cpu" } else { "wall" }.into()),
        ("IRON_HEAP_SHIFT", format!("{:04}", seed % PAGE).into()),
    ]
}
