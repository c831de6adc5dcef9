//! How one workload is run on each side.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicUsize;
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use iron_build::Form;
use iron_config::Workload;
use iron_envelope::{Benchmark, CaseId, Caveat, CaveatKind};
use iron_harness::{Program, Size};
use iron_process::RunFault;
use iron_process::activity::Scope;
use iron_schedule::{BySide, Cluster, Plan};
use sha2::{Digest, Sha256};

use crate::built::BuiltWorkload;
use crate::layouts::{Layouts, Linkers};
use crate::obstacles::SeenInPairs;
use crate::plain_check::PlainCheck;
use crate::scatter::Scatter;
use crate::session::Session;

/// A longer answer is saved as its start and its hash.
const LONGEST_CHECK: usize = 400;

/// Once more cases than this have failed in workers, the fault is taken to be the whole program's.
const MOST_MISFITS: usize = 2;

const AS_BUILT: &str = "was measured as it was built, so a change may be the luck of its layout; \
                        iron can link Rust, Go and CMake 3.21 projects anew on Linux, given a C compiler";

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
    /// They are set up for its first pair. There are none where it runs as it was built.
    pub(crate) layouts: OnceLock<Option<Layouts>>,
    /// How long its program took to start and end when it was listed.
    pub(crate) startup: Duration,
    /// The seeds of its clusters follow from this.
    pub(crate) seed: u64,
    pub(crate) learnt: Mutex<Learnt>,
}

/// One side of a workload.
pub struct PlannedSide<'a> {
    pub built: BuiltWorkload<'a>,
    pub(crate) session: Box<dyn Session + 'a>,
    /// Why it cannot run at all.
    pub fault: Option<RunFault>,
    /// How many runs it has had, probes and warm-up aside.
    pub(crate) runs: AtomicUsize,
}

/// What the runs of a workload have shown so far.
#[derive(Default)]
pub(crate) struct Learnt {
    /// The sizes that its probes chose. A job names one by its place here.
    pub sizes: Vec<Size>,
    /// The places of the sizes that are for the program as it was built.
    pub as_built: Vec<usize>,
    pub plain_check: PlainCheck,
    pub scatter: Scatter,
    /// A case that could not be sized beforehand has taken far longer than was asked.
    pub is_long_winded: bool,
    /// The cases that have failed in a worker, and worked in a process of their own.
    need_own_process: HashSet<CaseId>,
    /// None of its cases runs in a worker any more.
    pub has_lost_workers: bool,
    /// The most bytes that both sides have had in memory, in a probe and in a pair.
    pub peak_bytes: [Option<u64>; 2],
    /// What the pairs of each case have been seen doing.
    pub activity: HashMap<CaseId, SeenInPairs>,
}

impl Learnt {
    /// `minds_idle_workers` says that they failed even beside workers that were idle.
    pub(crate) fn note_own_process(&mut self, cases: &[CaseId], minds_idle_workers: bool) {
        self.need_own_process.extend(cases.iter().cloned());
        self.has_lost_workers |= minds_idle_workers || self.need_own_process.len() > MOST_MISFITS;
    }

    /// The place of a size among those that its jobs can name.
    pub(crate) fn place_of(&mut self, size: Size) -> usize {
        let is_it = |&at: &usize| self.sizes[at] == size && !self.as_built.contains(&at);
        (0..self.sizes.len()).find(is_it).unwrap_or_else(|| {
            self.sizes.push(size);
            self.sizes.len() - 1
        })
    }
}

impl<'a> PlannedWorkload<'a> {
    pub(crate) fn built(&self) -> impl Iterator<Item = &BuiltWorkload<'a>> {
        self.sides.iter().flatten().map(|side| &side.built)
    }

    pub(crate) fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().expect("no thread panics with the lock")
    }

    /// Whether its program is of this kind on every side.
    pub(crate) fn is_all(&self, holds: impl Fn(&Program) -> bool) -> bool {
        self.built().all(|built| built.program.is_some_and(&holds))
    }

    pub(crate) fn keeps_step(&self) -> bool {
        self.is_all(|program| program.keeps_step)
    }

    pub(crate) fn seed_of(&self, cluster: Cluster) -> u32 {
        fastrand::Rng::with_seed(self.seed.wrapping_add(cluster as u64)).u32(1..)
    }

    /// Whose work its CPU clock counts.
    pub(crate) fn scope(&self) -> Scope {
        self.workload.harness().map_or(Scope::Tree, |harness| harness.traits().scope)
    }

    /// Whether its runs are nothing but its harness's. No key acts around each, or on its process.
    pub(crate) fn is_bare_harness(&self) -> bool {
        self.built().all(|built| {
            let bench = &built.workload.bench;
            let steps = [&bench.prepare, &bench.cleanup, &bench.serve, &bench.reference];
            bench.harness.is_some()
                && steps.iter().all(|step| step.is_none())
                && built.workload.extractor.is_empty()
                && (bench.cache.is_none() && bench.judge.is_empty() && !bench.valgrind)
        })
    }

    /// Whether its runs may share a process.
    pub(crate) fn may_use_workers(&self) -> bool {
        self.form == Form::Live
            && self.is_bare_harness()
            && self.is_all(|program| program.has_worker)
            && !self.learnt().has_lost_workers
    }

    pub(crate) fn uses_workers_for(&self, cases: &[CaseId]) -> bool {
        let is_fit = |case| !self.learnt().need_own_process.contains(case);
        self.may_use_workers() && cases.iter().all(is_fit)
    }

    /// Its layouts, which the first call sets up.
    pub(crate) fn layouts(&self, linkers: &mut Linkers<'_>) -> Option<&Layouts> {
        let start = || match Vec::from_iter(self.built())[..] {
            [baseline, candidate] if self.wants_layouts() && cfg!(target_os = "linux") => {
                Layouts::start(BySide { baseline, candidate }, self.layouts_wanted, linkers)
            }
            _ => None,
        };
        self.layouts.get_or_init(start).as_ref()
    }

    /// Where its layouts fall short, once it has had a pair.
    pub(crate) fn layout_caveat(&self) -> Option<Caveat> {
        let message = match self.layouts.get()? {
            Some(layouts) => layouts.style().shortfall()?.to_owned(),
            None if self.wants_layouts() => format!("{} {AS_BUILT}", self.workload.label),
            None => return None,
        };
        Some(Caveat::new(CaveatKind::Layout, message))
    }

    fn wants_layouts(&self) -> bool {
        self.workload
            .harness()
            .is_some_and(|harness| harness.traits().is_compiled && harness.is_timed())
            && self.layouts_wanted != Some(0)
            && self.built().filter(|built| built.program.is_some()).count() == 2
    }

    /// How many links each layout takes on each side.
    pub(crate) fn twins(&self) -> u32 {
        let link = self.built().find_map(|built| built.program?.links.first());
        link.filter(|_| self.wants_layouts()).map_or(1, |link| link.style.twins())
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
