//! How one workload is run on each side.

use std::collections::HashMap;

use iron_build::Form;
use iron_config::Workload;
use iron_envelope::{Benchmark, CaseId};
use iron_harness::Size;
use iron_process::RunFault;
use iron_process::activity::{Activity, Scope};
use iron_schedule::{BySide, Plan};
use sha2::{Digest, Sha256};

use crate::built::BuiltWorkload;
use crate::layouts::Layouts;
use crate::plain_check::PlainCheck;
use crate::session::Session;

/// A longer answer is saved as its start and its hash.
const LONGEST_CHECK: usize = 400;

/// One workload, with a session for each side that has it.
pub struct PlannedWorkload<'a> {
    /// What the sides have in common, such as the benchmark's name, can be read from this.
    pub workload: &'a Workload,
    /// A snapshot has no baseline.
    pub sides: BySide<Option<PlannedSide<'a>>>,
    pub(crate) form: Form,
    /// Only some of its rows are wanted.
    pub(crate) is_filtered: bool,
    /// Tells its rows from another harness's.
    pub(crate) variant: Option<String>,
    /// How many runs warm up each new server.
    pub(crate) server_warmup: usize,
    pub(crate) layouts_wanted: Option<usize>,
    pub(crate) learnt: Learnt,
}

/// One side of a workload.
pub struct PlannedSide<'a> {
    pub built: BuiltWorkload<'a>,
    pub(crate) session: Box<dyn Session + 'a>,
    /// Why it cannot run at all.
    pub fault: Option<RunFault>,
    /// How many runs it has had, probes and warm-up aside.
    pub(crate) runs: usize,
}

/// What the runs of a workload have shown so far.
#[derive(Default)]
pub(crate) struct Learnt {
    pub has_begun: bool,
    pub layouts: Option<Layouts>,
    /// The sizes that its probes chose. A job names one by its place here.
    pub sizes: Vec<Size>,
    /// The places of the sizes that are for the program as it was built.
    pub as_built: Vec<usize>,
    pub plain_check: PlainCheck,
    /// A case that could not be sized beforehand has taken far longer than was asked.
    pub is_long_winded: bool,
    /// One of its cases has failed in a worker, and worked in a process of its own.
    pub needs_own_process: bool,
    /// What the pairs of each case have been seen doing.
    pub activity: HashMap<CaseId, BySide<Activity>>,
}

impl<'a> PlannedWorkload<'a> {
    pub(crate) fn built(&self) -> impl Iterator<Item = &BuiltWorkload<'a>> {
        self.sides.iter().flatten().map(|side| &side.built)
    }

    /// Whose work its CPU clock counts.
    pub(crate) fn scope(&self) -> Scope {
        self.workload.harness().map_or(Scope::Tree, |harness| harness.traits().scope)
    }

    /// Whether its runs may share a process. Keys that act around each run, or on its process, forbid that.
    pub(crate) fn may_use_workers(&self) -> bool {
        let is_able = |built: &BuiltWorkload<'_>| {
            let bench = &built.workload.bench;
            let steps = [&bench.prepare, &bench.cleanup, &bench.serve, &bench.reference];
            built.program.is_some_and(|program| program.has_worker)
                && steps.iter().all(|step| step.is_none())
                && built.workload.extractor.is_empty()
                && (bench.cache.is_none() && bench.judge.is_empty() && !bench.valgrind)
        };
        !self.learnt.needs_own_process && self.built().all(is_able)
    }

    /// Ends its workers.
    pub(crate) fn rest(&mut self) {
        self.sides.iter_mut().flatten().for_each(|side| side.session.rest());
    }

    pub(crate) fn lacks_cpu_clock(&self) -> bool {
        self.built().any(|built| built.program.is_some_and(|program| !program.has_cpu_clock))
    }

    /// Drops the results that are not wanted, and gives the others what `iron.toml` says of them.
    pub fn finish(&self, built: &BuiltWorkload<'_>, results: &mut Vec<Benchmark>, plan: &Plan) {
        let workload = built.workload;
        results.retain(|result| {
            let is_wanted = !self.is_filtered
                || plan.filter.finds(&[&result.label(), &result.name])
                || result.name == workload.bench.name && result.has_failed();
            is_wanted && !(workload.is_borrowed && result.failure().is_some())
        });
        for result in results {
            if result.variant.is_none() && result.name != workload.bench.name {
                result.variant = self.variant.clone();
            }
            result.checks.values_mut().for_each(shorten);
            for metric in &mut result.metrics {
                metric.tolerance = metric.tolerance.or(workload.tolerance.filter(|_| !metric.info));
            }
        }
    }
}

fn shorten(answer: &mut String) {
    if answer.len() > LONGEST_CHECK {
        let start = &answer[..answer.floor_char_boundary(LONGEST_CHECK / 4)];
        *answer = format!("{start}… sha256:{:x}", Sha256::digest(&*answer));
    }
}
