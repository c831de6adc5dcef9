//! Carries out the jobs that the schedule names, on one lane or several. It does not know when to stop.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use iron_config::Config;
use iron_envelope::{Caveat, Envelope};
use iron_process::activity::free_memory;
use iron_schedule::{Budget, BySide, Job, JobResult, Task};
use iron_verdict::TimeSpent;

use crate::lane::Lane;
use crate::pair::{Allowance, run_pair, run_probe};
use crate::plain_check;
use crate::planned::PlannedWorkload;
use crate::run::MOST_WORKERS;
use crate::session::Sessions;
use crate::watcher::Watcher;

/// The workloads of a suite, by their labels.
pub type Workloads<'a> = HashMap<Arc<str>, PlannedWorkload<'a>>;

/// Runs the jobs of one suite.
pub struct Runner<'a> {
    pub(crate) work: Work<'a>,
    /// The lanes that have no job.
    pub(crate) lanes: Vec<Lane<'a>>,
    watcher: Watcher,
    /// How much of the budget had gone before the first job.
    planning: Duration,
    /// The time of all jobs so far.
    busy: Duration,
}

/// What all lanes share.
pub(crate) struct Work<'a> {
    pub workloads: Workloads<'a>,
    sessions: &'a dyn Sessions,
    pub budget: Budget,
    /// When the budget's time began.
    began: Instant,
    /// How many cases are to be measured.
    cases: usize,
}

/// A job that has ended, with its lane, its result and its whole time.
type Ended<'a> = (Job, Lane<'a>, thread::Result<(JobResult, Duration)>);

/// A runner whose lanes can take jobs.
pub struct Running<'s, 'e, 'a> {
    scope: &'s Scope<'s, 'e>,
    work: &'e Work<'a>,
    lanes: &'s mut Vec<Lane<'a>>,
    watcher: &'s mut Watcher,
    busy: &'s mut Duration,
    ended: (Sender<Ended<'a>>, Receiver<Ended<'a>>),
}

impl<'a> Runner<'a> {
    pub(crate) fn new(
        (workloads, cases): (Workloads<'a>, usize),
        lanes: Vec<Lane<'a>>,
        sessions: &'a dyn Sessions,
        config: &Config,
        (budget, began): (Budget, Instant),
    ) -> Self {
        let mut watcher = Watcher::start(config);
        for (label, planned) in &workloads {
            watcher.expect(label, planned.built().flat_map(|built| built.programs()).collect());
        }
        let work = Work { workloads, sessions, budget, began, cases };
        Self { planning: work.spent(), work, lanes, watcher, busy: Duration::ZERO }
    }

    pub fn budget(&self) -> Budget {
        self.work.budget
    }

    /// Lets `direct` begin jobs and wait for them.
    pub fn run(&mut self, direct: impl FnOnce(&mut Running<'_, '_, 'a>)) {
        let Self { work, lanes, watcher, busy, .. } = self;
        thread::scope(|scope| {
            direct(&mut Running { scope, work, lanes, watcher, busy, ended: mpsc::channel() });
        });
    }

    /// Adds to each side what was noticed about the machine and the layouts, and says where the time went.
    pub fn finish(self, sides: &mut BySide<Envelope>) -> TimeSpent {
        let findings = self.watcher.finish();
        let mut caveats =
            Vec::from_iter(self.work.workloads.values().filter_map(|own| own.layout_caveat()));
        caveats.sort_by(|a, b| a.message.cmp(&b.message));
        caveats.dedup();
        for side in sides.iter_mut() {
            side.caveats.extend(caveats.iter().cloned());
            for result in &mut side.results {
                let own = result.case.as_ref().and_then(|case| findings.get(&case.bench));
                // A resumed comparison has its earlier findings too, and one of a kind is enough.
                let is_new =
                    |new: &&Caveat| result.caveats.iter().all(|known| known.kind != new.kind);
                let new = Vec::from_iter(own.into_iter().flatten().filter(is_new).cloned());
                result.caveats.extend(new);
            }
        }
        let share = |part: Duration, whole: Duration| match whole.is_zero() {
            true => 0.0,
            false => part.div_duration_f64(whole).min(1.0),
        };
        let (all, timed) = (self.work.spent(), self.lanes.iter().map(|lane| lane.timed).sum());
        let mut time = TimeSpent::default();
        time.seconds = all.as_secs_f64();
        time.measuring = share(timed, self.busy) * share(all - self.planning, all);
        time
    }
}

impl<'s, 'a> Running<'s, '_, 'a> {
    /// How much of the budget has gone.
    pub fn spent(&self) -> Duration {
        self.work.spent()
    }

    /// Gives a job to a free lane. No more may be running than the budget has lanes.
    pub fn begin(&mut self, job: Job) {
        let mut lane = self.lanes.pop().expect("a lane is free");
        let (work, ended, is_alone) = (self.work, self.ended.0.clone(), job.is_alone);
        let run = move || {
            let result = catch_unwind(AssertUnwindSafe(|| work.carry_out(&job, &mut lane)));
            _ = ended.send((job, lane, result));
        };
        if is_alone { run() } else { _ = self.scope.spawn(run) }
    }

    /// The next job to end. There is none if none is running.
    pub fn wait(&mut self) -> Option<(Job, JobResult)> {
        let is_any = self.lanes.len() < self.work.budget.lanes;
        let (job, lane, result) = is_any.then(|| self.ended.1.recv().ok())??;
        let (result, time) = result.unwrap_or_else(|panic| resume_unwind(panic));
        self.lanes.push(lane);
        *self.busy += time;
        self.watcher.after_run(&job.cases[0].bench);
        Some((job, result))
    }
}

impl Work<'_> {
    pub(crate) fn spent(&self) -> Duration {
        self.sessions.now() - self.began
    }

    fn carry_out(&self, job: &Job, lane: &mut Lane<'_>) -> (JobResult, Duration) {
        let planned = &self.workloads[&job.cases[0].bench];
        let (began, prepared) = (self.spent(), lane.preparing);
        let left = self.budget.limit.map_or(Duration::MAX, |all| all.saturating_sub(began));
        let check = plain_check::allowance(self.budget.limit, self.cases);
        let allowance = Allowance {
            check: check.min(left / 4 / job.cases.len() as u32),
            pairs: (left / self.cases.max(1) as u32).saturating_mul(self.budget.lanes as u32),
        };
        let (mut result, checking) = match job.task {
            Task::Probe => (run_probe(job, planned, lane), Duration::ZERO),
            Task::WarmUp | Task::Pair => run_pair(job, planned, lane, allowance),
        };
        let time = self.spent() - began;
        result.preparing = lane.preparing - prepared;
        result.elapsed = time.saturating_sub(result.preparing + checking);
        (result.room, result.has_lost_workers) =
            (self.room(planned, lane), !planned.may_use_workers());
        (result, time)
    }

    /// How many of a workload's pairs, or of its clusters of workers, fit in memory at once.
    fn room(&self, planned: &PlannedWorkload<'_>, lane: &Lane<'_>) -> Option<usize> {
        let [in_probe, in_pair] = planned.learnt().peak_bytes;
        let bytes = in_pair.or(in_probe).unwrap_or(0).max(1);
        if !planned.may_use_workers() {
            let free = (self.budget.lanes > 1).then(free_memory)??;
            return Some((free / 2 / bytes) as usize);
        }
        let others = self.workloads.values().filter(|own| own.may_use_workers()).count().max(1);
        let (shares, lanes) = (others * planned.twins() as usize, self.budget.lanes);
        // Each lane may also keep the workers of its probes.
        let by_count = MOST_WORKERS.saturating_sub(2 * lanes * others) / (2 * shares);
        let by_memory = lane.workers().allowance() / shares as u64 / bytes;
        Some(by_count.max(lanes).min(by_memory as usize))
    }
}
