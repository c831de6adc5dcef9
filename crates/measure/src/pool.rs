//! Runs the two sides of a pair, in turns or together on one core.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use iron_envelope::{Clock, Mode};
use iron_harness::{Meeting, Purpose};
use iron_process::activity::{Cores, Sampler, Trace};
use iron_process::{Error, Launcher};
use iron_schedule::{BySide, Plan, Side};

use crate::pair_order::{Observed, PairOrder};
use crate::planned::{PlannedSide, PlannedWorkload};
use crate::rendezvous::Rendezvous;
use crate::session::{RunOrder, RunResult};
use crate::tools::Tools;

/// A probe is one short run, so it is sampled closely. Nothing of it is timed.
const PROBE_INTERVAL: Duration = Duration::from_micros(400);

/// The pairs of a case add up, so each is sampled seldom enough not to disturb it.
const PAIR_INTERVAL: Duration = Duration::from_millis(2);

/// The cores, and the tools of the runs that use them.
pub(crate) struct Pool<'a> {
    pub plan: &'a Plan,
    /// Sides that take turns both use the first set.
    pub tools: [Tools; 2],
    /// There are none where the system cannot keep a program to one core.
    pub cores: Option<Cores>,
    pub is_gpu: bool,
}

impl<'a> Pool<'a> {
    pub(crate) fn new(plan: &'a Plan, is_gpu: bool) -> Result<Self, Error> {
        let tools = [Tools::new(is_gpu)?, Tools::new(false)?];
        Ok(Self { plan, tools, cores: Cores::find(), is_gpu })
    }

    pub(crate) fn launchers(&mut self) -> BySide<&mut Launcher> {
        let [baseline, candidate] = self.tools.each_mut().map(|tools| &mut tools.launcher);
        BySide { baseline, candidate }
    }

    /// Has each side's session make one run.
    pub(crate) fn measure(
        &mut self,
        planned: &mut PlannedWorkload<'_>,
        pair: PairOrder<'_>,
    ) -> Observed {
        let may_use_worker = planned.may_use_workers();
        let observed = self.measure_with(planned, pair, may_use_worker);
        let has_failed = |observed: &Observed| observed.iter().any(|(run, _)| run.has_failed());
        if !may_use_worker || !has_failed(&observed) || self.plan.is_stopped() {
            return observed;
        }
        // A benchmark may not bear being run after another, or beside an idle copy of its program.
        // If it works in a process of its own, both sides go on that way, which keeps them alike.
        planned.rest();
        let alone = self.measure_with(planned, pair, false);
        planned.learnt.needs_own_process = !has_failed(&alone);
        alone
    }

    pub(crate) fn measure_with(
        &mut self,
        planned: &mut PlannedWorkload<'_>,
        pair: PairOrder<'_>,
        may_use_worker: bool,
    ) -> Observed {
        let interval = match pair.purpose {
            Purpose::Probe => Some(PROBE_INTERVAL),
            _ => (pair.method.clock == Clock::Cpu).then_some(PAIR_INTERVAL),
        };
        let mut ran = self.run_sides(planned, pair, interval, |side, order, tools| {
            let (cases, order) = (order.cases, RunOrder { may_use_worker, ..order });
            let result = side.fault.clone().map_or_else(|| side.session.run(order, tools), Err);
            result.unwrap_or_else(|fault| RunResult {
                results: side.built.failed(cases, &fault),
                ..RunResult::default()
            })
        });
        BySide::from_fn(|side| ran[side].take().unwrap_or_default())
    }

    /// Calls `run` for each side that has the cases, and samples its threads at this `interval`.
    pub(crate) fn run_sides<T: Send>(
        &mut self,
        planned: &mut PlannedWorkload<'_>,
        pair: PairOrder<'_>,
        interval: Option<Duration>,
        run: impl Fn(&mut PlannedSide<'_>, RunOrder<'_>, &mut Tools) -> T + Sync,
    ) -> BySide<Option<(T, Trace)>> {
        let cores = self.cores.as_ref().filter(|_| pair.method.mode == Mode::Together);
        let core = cores.map(|cores| cores.any());
        let pins_itself = planned.workload.harness().is_some_and(|h| h.traits().pins_itself);
        let meeting_folder = core
            .filter(|_| pins_itself)
            .and_then(|_| tempfile::tempdir_in(self.tools[0].scratch.path()).ok());
        let meeting = core
            .zip(meeting_folder.as_ref())
            .map(|(core, folder)| Meeting { core, folder: folder.path() });
        let names = Vec::from_iter(pair.cases.iter().filter_map(|case| case.name.as_deref()));
        let (seed, server_warmup) = (fastrand::u32(1..), planned.server_warmup);
        let mut rendezvous = core.map(|_| Rendezvous::pair()).into_iter().flatten();

        let mut sides = Vec::from_iter(Side::BOTH.into_iter().zip(planned.sides.iter_mut()));
        sides.sort_by_key(|(side, _)| *side != pair.first);
        let runs = Vec::from_iter(sides.into_iter().filter_map(|(side, own)| {
            let own = own.as_mut().filter(|_| pair.sides[side])?;
            let order = RunOrder {
                cases: &names,
                purpose: pair.purpose,
                size: pair.size,
                clock: pair.method.clock,
                file: pair.files.map(|files| files[side]),
                seed,
                earlier_runs: own.runs,
                server_warmup,
                may_use_worker: false,
                core: core.filter(|_| pair.shares_core),
                meeting,
                rendezvous: rendezvous.next(),
            };
            Some((side, |tools: &mut Tools| run(own, order, tools)))
        }));
        drop(rendezvous);

        let mut ran = BySide::from_fn(|_| None);
        if core.is_some() {
            // A harness that pins itself may use every core while it starts.
            self.confine(core.filter(|_| pair.shares_core && meeting.is_none()));
            let (sides, runs): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
            for (side, done) in sides.into_iter().zip(at_once(runs, &mut self.tools, interval)) {
                ran[side] = Some(done);
            }
            self.confine(None);
        } else {
            for (side, run) in runs.into_iter().take_while(|_| !self.plan.is_stopped()) {
                ran[side] = match interval {
                    Some(_) => at_once(vec![run], &mut self.tools, interval).pop(),
                    None => Some((run(&mut self.tools[0]), Trace::default())),
                };
            }
        }
        ran
    }

    /// Keeps every program that is started to one core, or gives them all the cores back.
    fn confine(&self, core: Option<usize>) {
        for (cores, tools) in self.cores.iter().cycle().zip(&self.tools) {
            cores.confine(&tools.launcher, core);
        }
    }
}

/// Starts all the runs at once, and samples each at this interval until the last has ended.
fn at_once<T: Send>(
    runs: Vec<impl FnOnce(&mut Tools) -> T + Send>,
    tools: &mut [Tools],
    interval: Option<Duration>,
) -> Vec<(T, Trace)> {
    let sampler = |own: &Tools| (Sampler::default(), Arc::clone(&own.sampled));
    let mut samplers = Vec::from_iter(tools[..runs.len()].iter().map(sampler));
    let (is_running, all_ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let threads = Vec::from_iter(runs.into_iter().zip(tools).map(|(run, tools)| {
            let is_running = is_running.clone();
            scope.spawn(move || {
                let _is_running = is_running;
                run(tools)
            })
        }));
        drop(is_running);
        while interval
            .is_some_and(|each| all_ended.recv_timeout(each) == Err(RecvTimeoutError::Timeout))
        {
            samplers
                .iter_mut()
                .for_each(|(own, sampled)| own.sample(sampled.load(Ordering::Relaxed)));
        }
        let done = threads.into_iter().map(|thread| thread.join().expect("a run does not panic"));
        done.zip(samplers.into_iter().map(|(own, _)| own.finish())).collect()
    })
}
