//! What every harness must provide.

use std::path::Path;
use std::time::Duration;

use iron_envelope::Benchmark;
use iron_readers::Reader;
use iron_verdict::Patterns;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::lister::Lister;
use crate::order::{Invocation, Order};
use crate::profiled::{ProfiledRun, Profiling, Sample};
use crate::program::Program;
use crate::size::{Size, Trial, Watching};
use iron_process::Error;
use iron_process::RunFault;
use iron_process::activity::Scope;

pub trait Harness: Sync {
    fn traits(&self) -> Traits;

    /// Its benchmarks in the project whose folder is `root`.
    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error>;

    /// Whether a case in this folder may match the filter, as far as that shows without a build.
    fn may_have(&self, _folder: &Path, _filter: &Patterns) -> bool {
        true
    }

    /// Whether it times its cases. One that only counts needs no clock, layout or sparing.
    fn is_timed(&self) -> bool {
        true
    }

    /// Builds the benchmarks. There is no program where this tree does not have them.
    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error>;

    /// Learns what a program can do, and equips it. The program may be the user's own `command`.
    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error>;

    /// The names of its cases. It may leave out those that the filter cannot match.
    fn list(&self, lister: &mut Lister<'_>, filter: &Patterns) -> Result<Vec<String>, RunFault>;

    /// The size of a short run from which [`Self::size`] can learn. There is none where the
    /// harness sizes its own runs well.
    fn trial_size(&self, program: &Program) -> Option<Size>;

    /// The size of the runs in pairs, given how an earlier run went.
    fn size(&self, trial: &Trial<'_>) -> Size;

    /// Whether a trial of this size gives no figures.
    fn is_dry(&self, _size: Size) -> bool {
        false
    }

    /// A run that is this many times as long, and as far as possible in the way of a plain run.
    fn lengthen(&self, size: Size, factor: u32) -> Size {
        size.times(factor)
    }

    /// How a watched run gives each case about this `span`.
    fn watching(&self, _program: &Program, span: Duration) -> Watching {
        Watching { size: Size { span, ..Size::PAIR }, takes_several: self.traits().runs_batches }
    }

    /// What makes the program run some cases.
    fn invoke(&self, program: &Program, order: &Order<'_>) -> Invocation;

    /// Puts right what iron's way of running did to the rows.
    fn correct(&self, _program: &Program, _order: &Order<'_>, _rows: &mut Vec<Benchmark>) {}

    /// Whether the benchmark's author chose its clock, which iron must then leave alone.
    fn has_own_clock(&self, _case: &str) -> bool {
        false
    }

    /// Whether the benchmark's author asked for the wall clock, which a CPU clock must not replace.
    fn wants_wall_clock(&self, _case: &str) -> bool {
        false
    }

    /// Whether its cases report an error in order to skip themselves.
    fn skips_by_error(&self) -> bool {
        false
    }

    /// How often, at most, it reads the clock outside the benchmarks in a run that gives these rows.
    fn untimed_clock_reads(&self, _rows: &[Benchmark]) -> u64 {
        0
    }

    /// There is none where iron has no profiler for its language.
    fn profiling(&self) -> Option<Profiling> {
        None
    }

    /// Drops the samples of start-up, set-up and warm-up, and gives the iterations of the rest.
    fn keep_timed(&self, _samples: &mut Vec<Sample>, _run: &ProfiledRun<'_>) -> Option<f64> {
        Some(1.0)
    }
}

/// What is always true of a harness.
pub struct Traits {
    /// Its name in `iron.toml`, which is also that of its format.
    pub key: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    /// Whose work its CPU clock counts.
    pub scope: Scope,
    /// One process can run several cases.
    pub runs_batches: bool,
    /// It starts slowly, so it moves to the pair's core by itself once it is up.
    pub pins_itself: bool,
    /// A case that skips itself leaves no trace in the results.
    pub skips_in_silence: bool,
    /// Its sample number `n` has `n` times the iterations of the first.
    pub has_growing_samples: bool,
    /// The linker's placing of its code can move its timings.
    pub is_compiled: bool,
    /// It runs in the project's Python.
    pub is_python: bool,
}

/// The rows in what a harness wrote, unless that cannot be read.
pub(crate) fn rows_in(output: &[u8], harness: &dyn Harness) -> Option<Vec<Benchmark>> {
    let key = harness.traits().key;
    match Reader::new(Some(key), &Default::default()).ok()?.read_bytes(output, key) {
        Err(error) if error.is_empty_result() => Some(Vec::new()),
        read => Some(read.ok()?.results),
    }
}
