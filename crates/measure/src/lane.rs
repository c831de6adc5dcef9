//! Runs one pair at a time: in turns, together on one core, or in slices of the whole machine.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use iron_envelope::{Clock, Layout, Mode};
use iron_harness::{Meeting, Purpose};
use iron_process::activity::{Cores, Sampler, Trace};
use iron_process::{Error, Slicer};
use iron_schedule::{BySide, Cluster, Plan};

use crate::layouts::{Files, Linkers};
use crate::pair_order::{Observed, PairOrder, has_failed, time_of_both};
use crate::planned::{PlannedSide, PlannedWorkload};
use crate::rendezvous::Rendezvous;
use crate::run::Workers;
use crate::session::{RunOrder, RunResult};
use crate::tools::Tools;

/// A probe is one short run, so it is sampled closely. Nothing of it is timed.
const PROBE_INTERVAL: Duration = Duration::from_micros(400);

/// The pairs of a case add up, so each is sampled seldom enough not to disturb it.
const PAIR_INTERVAL: Duration = Duration::from_millis(2);

/// A share of the cores, and the tools of the runs that use it.
pub(crate) struct Lane<'a> {
    pub plan: &'a Plan,
    /// Sides that take turns both use the first set.
    pub tools: [Tools; 2],
    /// There are none where the system cannot keep a program to one core.
    pub cores: Option<Cores>,
    /// Which of how many lanes it is.
    pub place: (usize, usize),
    pub is_gpu: bool,
    /// How long it has spent on linking and on starting workers.
    pub preparing: Duration,
    /// For how long its pairs have been timing.
    pub timed: Duration,
}

impl<'a> Lane<'a> {
    pub(crate) fn new(plan: &'a Plan, is_gpu: bool, workers: &Arc<Workers>) -> Result<Self, Error> {
        let mut tools = [Tools::new(is_gpu)?, Tools::new(false)?];
        tools.iter_mut().for_each(|own| own.workers = Arc::clone(workers));
        let (preparing, timed) = Default::default();
        Ok(Self { plan, tools, cores: Cores::find(), place: (0, 1), is_gpu, preparing, timed })
    }

    pub(crate) fn workers(&self) -> &Arc<Workers> {
        &self.tools[0].workers
    }

    /// The layout of a cluster, which is linked now if no pair has had it yet.
    pub(crate) fn layout_of<'p>(
        &mut self,
        planned: &'p PlannedWorkload<'_>,
        cluster: Cluster,
    ) -> Option<(Layout, usize, &'p Files)> {
        let began = Instant::now();
        let [baseline, candidate] = self.tools.each_mut().map(|tools| &mut tools.launcher);
        let linkers = &mut Linkers { plan: self.plan, launchers: BySide { baseline, candidate } };
        let layout = planned.layouts(linkers).map(|layouts| layouts.of(cluster, linkers));
        self.preparing += began.elapsed();
        layout
    }

    /// Has each side's session make one run.
    pub(crate) fn measure(
        &mut self,
        planned: &PlannedWorkload<'_>,
        pair: PairOrder<'_>,
    ) -> Observed {
        let in_worker = planned.uses_workers_for(pair.cases);
        let mut observed = self.measure_with(planned, pair, in_worker);
        // Idle workers would keep the GPU's memory, of which iron knows nothing.
        if in_worker && observed.iter().any(|(_, trace)| trace.uses_gpu) {
            planned.learnt().has_lost_workers = true;
            self.workers().dismiss();
        }
        if !has_failed(&observed) || self.plan.is_stopped() {
            return observed;
        }
        // A benchmark may not bear being run after another, or beside an idle copy of its program.
        // If it works in a process of its own, both sides go on that way, which keeps them alike.
        let has_had_company =
            pair.is_alone && planned.may_use_workers() && self.workers().dismiss();
        if in_worker || has_had_company {
            observed = self.measure_with(planned, pair, false);
            if !has_failed(&observed) {
                planned.learnt().note_own_process(pair.cases, !in_worker);
            }
        }
        observed
    }

    pub(crate) fn measure_with(
        &mut self,
        planned: &PlannedWorkload<'_>,
        pair: PairOrder<'_>,
        in_worker: bool,
    ) -> Observed {
        let interval = match pair.purpose {
            Purpose::Probe => Some(PROBE_INTERVAL),
            _ => (pair.method.clock == Clock::Cpu).then_some(PAIR_INTERVAL),
        };
        let mut ran = self.run_sides(planned, pair, interval, |side, mut order, tools| {
            if in_worker {
                order.seed = planned.seed_of(pair.cluster);
                (order.worker, order.meeting) = (Some(pair.cluster), None);
            }
            let cases = order.cases;
            let result = side.fault.clone().map_or_else(|| side.session.run(order, tools), Err);
            result.unwrap_or_else(|fault| RunResult {
                results: side.built.failed(cases, &fault),
                ..RunResult::default()
            })
        });
        let observed = BySide::from_fn(|side| ran[side].take().unwrap_or_default());
        self.preparing += time_of_both(&observed, pair.method.mode, |run| run.preparing);
        self.timed += time_of_both(&observed, pair.method.mode, RunResult::timed);
        observed
    }

    /// Calls `run` for each side that has the cases, and samples its threads at this `interval`.
    pub(crate) fn run_sides<T: Send>(
        &mut self,
        planned: &PlannedWorkload<'_>,
        pair: PairOrder<'_>,
        interval: Option<Duration>,
        run: impl Fn(&PlannedSide<'_>, RunOrder<'_>, &mut Tools) -> T + Sync,
    ) -> BySide<Option<(T, Trace)>> {
        let mode = if self.cores.is_some() { pair.method.mode } else { Mode::Turns };
        let cores = self.cores.as_ref().filter(|_| mode == Mode::Together);
        let core = cores.map(|cores| cores.any(self.place.0, self.place.1));
        let meeting_folder = core
            .filter(|_| planned.keeps_step())
            .and_then(|_| tempfile::tempdir_in(self.tools[0].scratch.path()).ok());
        let meeting = core
            .zip(meeting_folder.as_ref())
            .map(|(core, folder)| Meeting { core, folder: folder.path() });
        let names = Vec::from_iter(pair.cases.iter().filter_map(|case| case.name.as_deref()));
        let (slicer, seats) = (mode == Mode::Slices).then(Slicer::with_seats).unzip();
        let seats = seats.map_or([None, None], |seats| seats.map(Some));
        let rendezvous = (mode != Mode::Turns).then(|| Rendezvous::pair(seats));
        let (mut rendezvous, seed) = (rendezvous.into_iter().flatten(), fastrand::u32(1..));

        let runs =
            Vec::from_iter([pair.first, pair.first.other()].into_iter().filter_map(|side| {
                let (own, run) = (planned.sides[side].as_ref().filter(|_| pair.sides[side])?, &run);
                let order = RunOrder {
                    cases: &names,
                    purpose: pair.purpose,
                    size: pair.size,
                    clock: pair.method.clock,
                    file: pair.files.map(|files| files[side]),
                    seed,
                    earlier_runs: own.runs.load(Ordering::Relaxed),
                    server_warmup: planned.server_warmup,
                    worker: None,
                    core: core.filter(|_| pair.shares_core),
                    meeting,
                    rendezvous: rendezvous.next(),
                };
                Some((side, move |tools: &mut Tools| run(own, order, tools)))
            }));
        drop(rendezvous);

        let mut ran = BySide::from_fn(|_| None);
        if mode == Mode::Turns {
            for (side, run) in runs.into_iter().take_while(|_| !self.plan.is_stopped()) {
                ran[side] = match interval {
                    Some(_) => at_once(vec![run], &mut self.tools, interval, None).pop(),
                    None => Some((run(&mut self.tools[0]), Trace::default())),
                };
            }
            return ran;
        }
        // A harness that pins itself may use every core while it starts.
        let pins_itself = planned.workload.harness().is_some_and(|h| h.traits().pins_itself);
        self.confine(core.filter(|_| pair.shares_core && !(pins_itself && meeting.is_some())));
        let (sides, runs): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        let all = at_once(runs, &mut self.tools, interval, slicer.as_deref());
        sides.into_iter().zip(all).for_each(|(side, done)| ran[side] = Some(done));
        self.confine(None);
        ran
    }

    /// Keeps every program that is started to one core, or gives them all the cores back.
    fn confine(&self, core: Option<usize>) {
        for (cores, tools) in self.cores.iter().cycle().zip(&self.tools) {
            cores.confine(&tools.launcher, core);
        }
    }
}

/// Starts all the runs at once, and samples each until the last has ended. That is at the end of
/// each of its slices, or else at this interval.
fn at_once<T: Send>(
    runs: Vec<impl FnOnce(&mut Tools) -> T + Send>,
    tools: &mut [Tools],
    interval: Option<Duration>,
    slicer: Option<&Slicer>,
) -> Vec<(T, Trace)> {
    let (count, (is_running, all_ended)) = (runs.len(), mpsc::channel::<()>());
    let sampler = |own: &Tools| (Sampler::default(), Arc::clone(&own.sampled));
    let mut samplers = Vec::from_iter(tools[..count].iter().map(sampler));
    let mut sample = |at: usize| {
        let (own, sampled) = &mut samplers[at];
        own.sample(sampled.load(Ordering::Relaxed))
    };
    let done = thread::scope(|scope| {
        let threads = Vec::from_iter(runs.into_iter().zip(tools).map(|(run, tools)| {
            let is_running = is_running.clone();
            scope.spawn(move || {
                let _is_running = is_running;
                run(tools)
            })
        }));
        drop(is_running);
        match (slicer, interval) {
            (Some(slicer), _) => _ = scope.spawn(|| slicer.run(sample)),
            (None, Some(each)) => {
                while all_ended.recv_timeout(each) == Err(RecvTimeoutError::Timeout) {
                    (0..count).for_each(|at| _ = sample(at));
                }
            }
            (None, None) => {}
        }
        Vec::from_iter(threads.into_iter().map(|run| run.join().expect("a run does not panic")))
    });
    done.into_iter().zip(samplers.into_iter().map(|(own, _)| own.finish())).collect()
}
