//! Gungraun, which counts instructions under valgrind. One run of each side decides a benchmark.

use std::path::Path;

use iron_process::activity::Scope;
use iron_process::{Error, RunFault};
use iron_verdict::Patterns;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::interface::{Harness, Traits};
use crate::lister::Lister;
use crate::order::{Invocation, Order};
use crate::program::{Program, text};
use crate::shared::{cargo, cargo_bench};
use crate::size::{Size, Trial};

pub(super) struct Gungraun;

impl Harness for Gungraun {
    fn traits(&self) -> Traits {
        Traits {
            key: "gungraun",
            title: "Gungraun",
            scope: Scope::Tree,
            runs_batches: false,
            pins_itself: false,
            skips_in_silence: false,
            has_growing_samples: false,
            is_compiled: true,
            is_python: false,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        cargo_bench::find(root, "gungraun")
    }

    fn is_timed(&self) -> bool {
        false
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        cargo_bench::build(job)
    }

    fn equip(&self, _: &mut Program, _: &mut BuildJob<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, RunFault> {
        Ok(lister
            .lines(&["--list"], &[])?
            .iter()
            .filter_map(|own| cargo::listed_benchmark(own))
            .collect())
    }

    fn trial_size(&self, _: &Program) -> Option<Size> {
        None
    }

    fn size(&self, trial: &Trial<'_>) -> Size {
        trial.size
    }

    /// Without `--bench` it only tries each benchmark. With an empty home it has no baseline of its
    /// own to judge against.
    fn invoke(&self, _: &Program, order: &Order<'_>) -> Invocation {
        let home = order.scratch.join("gungraun");
        _ = std::fs::remove_dir_all(&home);
        let mut args = ["--bench", "--output-format=json"].map(String::from).to_vec();
        args.push(format!("--home={}", text(&home)));
        args.extend(order.cases.iter().map(|&case| case.to_owned()));
        Invocation { args, ..Invocation::default() }
    }
}
