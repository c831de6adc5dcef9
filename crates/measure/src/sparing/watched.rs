//! Runs both sides of some cases under watch.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};
use std::{io, thread};

use iron_envelope::{Benchmark, CaseId, Clock};
use iron_harness::{Purpose, Size};
use iron_process::temporary_folder;
use iron_reach::{PythonHook, Reason, Trace, Trees, Watch};
use iron_schedule::{BySide, Plan, Side};
use tempfile::TempDir;

use crate::built::BuiltWorkload;
use crate::run::Processes;
use crate::session::{RunOrder, Sessions};
use crate::tools::Tools;

/// How often it looks whether the runs should be ended.
const STOP_CHECK: Duration = Duration::from_millis(5);

/// Two trees, and all that it takes to watch runs in them.
pub(super) struct WatchedTrees {
    pub trees: Arc<Trees>,
    watches: BySide<Watch>,
    tools: BySide<Tools>,
    hook: PythonHook,
    _hook_folder: TempDir,
}

/// How to run both sides once.
#[derive(Clone, Copy)]
pub(super) struct WatchOrder<'a> {
    pub cases: &'a [CaseId],
    pub size: Size,
    /// The sides run at the same time.
    pub is_parallel: bool,
    /// The runs are ended once they can tell nothing more.
    pub may_cut_short: bool,
}

/// What both sides gave and touched.
pub(super) struct WatchedPair {
    pub results: BySide<Vec<Benchmark>>,
    pub traces: BySide<Trace>,
    pub is_cut_short: bool,
}

impl WatchedPair {
    pub(super) fn has_failed(&self) -> bool {
        !self.is_cut_short && self.results.iter().flatten().any(Benchmark::has_failed)
    }
}

impl WatchedTrees {
    pub(super) fn new(roots: [&Path; 2], builds_began: SystemTime) -> Result<Self, Reason> {
        let unready = |cause: String| Reason::Unseen(format!("iron could not watch it: {cause}"));
        let of_system = |cause: io::Error| unready(cause.to_string());
        let trees = Arc::new(Trees::new(roots, builds_began).map_err(of_system)?);
        let watches = BySide::from_fn(|_| Watch::new(Arc::clone(&trees)));
        let tools_of = |watch: &Watch| {
            let mut tools = Tools::new(false).map_err(|cause| unready(cause.to_string()))?;
            (tools.launcher, tools.server_launcher) = (watch.launcher()?, Some(watch.launcher()?));
            trees.disregard(tools.scratch.path());
            Ok::<_, Reason>(tools)
        };
        let (baseline, candidate) = (tools_of(&watches.baseline)?, tools_of(&watches.candidate)?);
        let folder = temporary_folder().map_err(|cause| unready(cause.to_string()))?;
        let hook = PythonHook::install(&trees, folder.path()).map_err(of_system)?;
        let tools = BySide { baseline, candidate };
        Ok(Self { trees, watches, tools, hook, _hook_folder: folder })
    }

    pub(super) fn run(
        &mut self,
        sides: BySide<&BuiltWorkload<'_>>,
        order: WatchOrder<'_>,
        plan: &Plan,
    ) -> WatchedPair {
        let Self { trees, watches, tools: BySide { baseline, candidate }, hook, .. } = self;
        sides.iter().flat_map(|own| own.build.own_folders()).for_each(|f| trees.disregard(&f));
        let mut own_plan = plan.clone();
        own_plan.stop = Arc::default();
        let seed = fastrand::u32(1..);
        let run = |side: Side, tools: &mut Tools| match own_plan.is_stopped() {
            true => Vec::new(),
            false => run_side(sides[side], order, seed, hook, &own_plan, tools),
        };
        let (is_running, has_ended) = mpsc::channel::<()>();
        let results = thread::scope(|scope| {
            let both = scope.spawn(|| {
                let _is_running = is_running;
                if !order.is_parallel {
                    let baseline = run(Side::Baseline, baseline);
                    return BySide { baseline, candidate: run(Side::Candidate, candidate) };
                }
                let old = scope.spawn(|| run(Side::Baseline, baseline));
                let candidate = run(Side::Candidate, candidate);
                BySide { baseline: old.join().expect("a run does not panic"), candidate }
            });
            while has_ended.recv_timeout(STOP_CHECK) == Err(mpsc::RecvTimeoutError::Timeout) {
                if plan.is_stopped() || order.may_cut_short && watches.iter().any(Watch::is_futile)
                {
                    own_plan.stop.store(true, Ordering::Relaxed);
                }
            }
            both.join().expect("a run does not panic")
        });
        let traces = BySide::from_fn(|side| watches[side].finish());
        WatchedPair { results, traces, is_cut_short: own_plan.is_stopped() }
    }
}

fn run_side(
    built: &BuiltWorkload<'_>,
    WatchOrder { cases, size, .. }: WatchOrder<'_>,
    seed: u32,
    hook: &PythonHook,
    plan: &Plan,
    tools: &mut Tools,
) -> Vec<Benchmark> {
    let (mut place, mut program) = (built.place.clone(), built.program.cloned());
    // A program's own variables take the place of its folder's.
    let own = program.iter_mut().flat_map(|program| program.env.drain(..));
    own.for_each(|(name, value)| place.set(name, value));
    for (name, value) in hook.variables(|name| Some(place.env.get(std::ffi::OsStr::new(name))?)) {
        place.set(name, value);
    }
    let names = Vec::from_iter(cases.iter().filter_map(|case| case.name.as_deref()));
    let order = RunOrder {
        cases: &names,
        purpose: Purpose::Watch,
        size,
        clock: Clock::Wall,
        file: None,
        seed,
        earlier_runs: 0,
        server_warmup: 0,
        worker: None,
        core: None,
        meeting: None,
        rendezvous: None,
    };
    let hooked = BuiltWorkload { place, program: program.as_ref(), ..built.clone() };
    let ran = Processes.open(hooked, plan).run(order, tools);
    ran.map_or_else(|fault| built.failed(&names, &fault), |run| run.results)
}
