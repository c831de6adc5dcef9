//! What a harness is told to do in one run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use iron_envelope::Clock;

use crate::size::Size;

/// The variable through which a plugin in the harness is told what to do, as JSON.
pub(crate) const ORDER_VARIABLE: &str = "IRON_ORDER";

/// The variable that names the file in which a harness notes when it was timing.
pub const WINDOWS_VARIABLE: &str = "IRON_WINDOWS";

/// What a run is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Its figures are kept by themselves, so it has the user's own clock.
    Snapshot,
    /// It shows whether the case waits or uses several cores. Its figures are thrown away.
    Probe,
    /// It is one side of a pair, or sizes those.
    Pair,
    /// It shows which code and files the cases use. No run has sized it.
    Watch,
}

/// One run of some cases.
#[derive(Debug, Clone, Copy)]
pub struct Order<'a> {
    pub cases: &'a [&'a str],
    pub purpose: Purpose,
    pub size: Size,
    pub clock: Clock,
    /// A folder of this run's own.
    pub scratch: &'a Path,
    /// The same on both sides of a pair, and another for each pair or worker.
    pub seed: u32,
    /// The run is one of many that a worker makes.
    pub is_worker: bool,
    /// Where a program that keeps step meets the other side.
    pub meeting: Option<Meeting<'a>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Meeting<'a> {
    pub core: usize,
    /// An empty folder that both sides can write to.
    pub folder: &'a Path,
}

/// What is added to a program for one run.
#[derive(Debug, Default)]
pub struct Invocation {
    pub args: Vec<String>,
    pub env: Vec<(&'static str, OsString)>,
    /// The file or folder that gets the results, unless they are printed.
    pub output: Option<PathBuf>,
}
