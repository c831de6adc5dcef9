//! The `#[bench]` functions of Rust's built-in harness.
//!
//! libtest takes no size: it aims at samples of a millisecond, and measures for 0.3 to 3 seconds. A
//! clock that runs fast shortens all of that.

use std::path::Path;

use cargo_metadata::{Package, Target};
use iron_envelope::{Benchmark, Values};
use iron_process::activity::Scope;
use iron_process::{Error, RunFault, Untimed};
use iron_verdict::Patterns;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::interface::{Harness, Traits};
use crate::lister::Lister;
use crate::order::{Invocation, Order, Purpose};
use crate::program::Program;
use crate::shared::search::files;
use crate::shared::{cargo, cargo_bench, preload};
use crate::size::{Size, Trial};

/// At this speed of the clock, a run takes 10 to 100 ms.
const SPEED: u32 = 32;

/// A round of libtest's reads the clock twice for each of its 100 samples, and twice for itself.
const READS_OF_ROUND: u64 = 202;

/// It reads it up to this often outside the rounds, and makes no more rounds than this.
const OTHER_READS: u64 = 16;
const MOST_ROUNDS: u64 = 24;

pub(super) struct Libtest;

impl Harness for Libtest {
    fn traits(&self) -> Traits {
        Traits {
            key: "libtest",
            title: "libtest",
            scope: Scope::Process,
            runs_batches: false,
            pins_itself: false,
            skips_in_silence: true,
            has_growing_samples: false,
            is_compiled: true,
            is_python: false,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        let is_wanted = |_: &Package, target: &Target| {
            let folder = target.src_path.as_std_path().with_file_name("");
            let has_own_folder = target.is_lib() || target.src_path.ends_with("main.rs");
            has_bench(&cargo_bench::source_of(target)) || has_own_folder && has_any_in(&folder)
        };
        cargo_bench::find_where(root, |folder, _| has_any_in(folder), is_wanted)
    }

    /// `#[bench]` needs a nightly compiler, and this variable has any other behave as one.
    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        let mut place = job.untimed.place.clone();
        let version = job.untimed.require(["rustc", "--version"])?;
        if !iron_readers::plain::text(version.stdout.bytes()).contains("nightly") {
            place.set("RUSTC_BOOTSTRAP", "1");
        }
        let untimed = Untimed { launcher: job.untimed.launcher, place: &place, ..job.untimed };
        let job = &mut BuildJob { untimed, ..*job };
        cargo_bench::build(job)?
            .map_or_else(|| cargo_bench::build_as(job, false), |own| Ok(Some(own)))
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        program.words.push("--bench".into());
        preload::give_cpu_clock(program, job, "--list", &[])
    }

    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, RunFault> {
        Ok(lister
            .lines(&["--list"], &[])?
            .iter()
            .filter_map(|own| cargo::listed_benchmark(own))
            .collect())
    }

    fn trial_size(&self, program: &Program) -> Option<Size> {
        program.has_cpu_clock.then_some(Size { speed: SPEED, ..Size::PAIR })
    }

    /// A benchmark that reads the clock itself must see its true speed.
    fn size(&self, trial: &Trial<'_>) -> Size {
        let reads = trial.window.map_or(0, |window| window.clock_reads);
        let reads_itself =
            reads > MOST_ROUNDS * READS_OF_ROUND || reads % READS_OF_ROUND > OTHER_READS;
        match trial.size.speed > 1 && reads_itself {
            true => Size { needs_true_speed: true, ..Size::PAIR },
            false => trial.size,
        }
    }

    fn invoke(&self, program: &Program, order: &Order<'_>) -> Invocation {
        let args = ["--color=never", "--exact", "--"].iter().chain(order.cases);
        let mut env = Vec::new();
        if order.purpose != Purpose::Snapshot && program.has_cpu_clock {
            env.extend(preload::variables(order.clock, order.seed));
            env.push(("IRON_CLOCK_SPEED", order.size.speed.to_string().into()));
        }
        Invocation { args: args.map(|&word| word.to_owned()).collect(), env, output: None }
    }

    fn correct(&self, _: &Program, order: &Order<'_>, rows: &mut Vec<Benchmark>) {
        let speed = f64::from(order.size.speed);
        for metric in rows.iter_mut().flat_map(|row| &mut row.metrics) {
            metric.print_step = metric.print_step.map(|step| step / speed);
            if let Values::Runs(runs) = &mut metric.values {
                runs.iter_mut().flatten().for_each(|sample| *sample /= speed);
            }
        }
    }
}

fn has_bench(source: &str) -> bool {
    source.lines().any(|line| line.trim_start().starts_with("#[bench]"))
}

fn has_any_in(folder: &Path) -> bool {
    files(folder, |name| name.ends_with(".rs")).any(|(_, source)| has_bench(&source))
}
