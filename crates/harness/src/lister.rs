//! Asks a harness for the names of its cases.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::Duration;

use iron_envelope::Failure;
use serde_json::json;

use crate::order::ORDER_VARIABLE;
use crate::program::{Program, text};
use iron_process::RunFault;
use iron_process::Untimed;
use iron_process::{Ending, ProcessOutcome};

/// Runs a program to learn its cases.
pub struct Lister<'a> {
    pub program: &'a Program,
    pub untimed: Untimed<'a>,
    pub scratch: &'a Path,
    /// How long the program took to start and end, the first time that it was run.
    pub startup: Option<Duration>,
}

impl Lister<'_> {
    pub(crate) fn run(
        &mut self,
        args: &[&str],
        env: &[(&'static str, OsString)],
    ) -> ProcessOutcome {
        let words = self.program.words.iter().map(String::as_str).chain(args.iter().copied());
        let outcome = self.untimed.run(words, &[&self.program.env, env].concat());
        self.startup.get_or_insert(outcome.usage.wall);
        outcome
    }

    /// The lines that the program prints, without the empty ones.
    pub(crate) fn lines(
        &mut self,
        args: &[&str],
        env: &[(&'static str, OsString)],
    ) -> Result<Vec<String>, RunFault> {
        let outcome = self.run(args, env);
        RunFault::of(&outcome, "listing the benchmarks")?;
        let text = iron_readers::plain::text(outcome.stdout.bytes());
        Ok(text.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect())
    }

    /// The names that iron's plugin writes down, where the harness has one. `host` is the program
    /// that should load it, and `empty_status` is how that exits when it finds no benchmark.
    pub(crate) fn ask_plugin(
        &mut self,
        host: &str,
        args: &[&str],
        empty_status: Option<i32>,
    ) -> Result<Vec<String>, RunFault> {
        let listing = self.scratch.join("listing.json");
        _ = fs::remove_file(&listing);
        let order = json!({ "listing": text(&listing) }).to_string();
        let outcome = self.run(args, &[(ORDER_VARIABLE, order.into())]);
        if !matches!(outcome.ending, Ending::Exit(status) if Some(status) == empty_status) {
            RunFault::of(&outcome, "listing the benchmarks")?;
        }
        let names = fs::read(&listing).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        names.ok_or_else(|| {
            RunFault::new(Failure::NoResult, format!("{host} did not load iron's plugin"))
        })
    }
}
