//! Gives a compiled harness its clock, through a library that is loaded before the C library.

use std::ffi::OsString;
use std::fs;

use iron_envelope::Clock;

use crate::build_job::BuildJob;
use crate::order::WINDOWS_VARIABLE;
use crate::program::{Program, text, write_support};
use iron_process::Error;

/// Linux moves the heap by whole pages anyway, so only the place within one needs varying.
const PAGE: u32 = 4096;

const SOURCES: [(&str, &str); 4] = [
    ("preload.h", include_str!("preload.h")),
    ("preload.c", include_str!("preload.c")),
    ("preload_steps.c", include_str!("preload_steps.c")),
    ("preload_worker.c", include_str!("preload_worker.c")),
];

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
    let library = job.kit.join("clock.so");
    if !library.exists() {
        for (name, contents) in SOURCES {
            write_support(&job.kit.join(name), contents)?;
        }
        // Each start of the compiler takes longer than any of the files does.
        let all = job.kit.join("all.c");
        write_support(&all, &SOURCES.map(|(name, _)| format!("#include \"{name}\"\n")).concat())?;
        let (source, library) = (text(&all), text(&library));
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
        (program.env, program.has_cpu_clock, program.has_sliced_clock) = (env, true, true);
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
