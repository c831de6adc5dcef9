//! Carries out the jobs that the schedule names. It does not know when to stop.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use iron_build::Form;
use iron_config::Config;
use iron_envelope::{Benchmark, CaseId, Caveat, CaveatKind, Clock, Envelope, Failure};
use iron_harness::{Purpose, Size};
use iron_schedule::{BySide, Finding, Job, JobResult, Obstacle, Side, Task};

use crate::linker::Linker;
use crate::obstacles;
use crate::pair_order::{Observed, PairOrder};
use crate::plain_check::{self, Checker};
use crate::planned::PlannedWorkload;
use crate::pool::Pool;
use crate::probe::{probe, size_for_both};
use crate::session::Sessions;
use crate::watcher::Watcher;

/// The workloads of a suite, by their labels.
pub type Workloads<'a> = HashMap<Arc<str>, PlannedWorkload<'a>>;

/// Runs the jobs of one suite.
pub struct Runner<'a> {
    pub(crate) workloads: Workloads<'a>,
    pub(crate) pool: Pool<'a>,
    pub(crate) linker: Linker,
    sessions: &'a dyn Sessions,
    watcher: Watcher,
    began: Instant,
    /// The workload of the last job, whose workers may be alive.
    last: Option<Arc<str>>,
    /// How long the check against a plain run may take for each case.
    check_allowance: Duration,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(
        workloads: Workloads<'a>,
        pool: Pool<'a>,
        sessions: &'a dyn Sessions,
        config: &Config,
        budget: Option<Duration>,
        cases: usize,
    ) -> Self {
        let harnesses = workloads.values().filter(|own| own.workload.harness().is_some()).count();
        let linker = Linker::new(budget, harnesses);
        Self {
            workloads,
            pool,
            linker,
            sessions,
            watcher: Watcher::start(config),
            began: sessions.now(),
            last: None,
            check_allowance: plain_check::allowance(budget, cases),
        }
    }

    /// How much of the budget has gone, by a clock that stands still while layouts are linked.
    pub fn spent(&self) -> Duration {
        (self.sessions.now() - self.began).saturating_sub(self.linker.spent)
    }

    pub fn run(&mut self, job: &Job) -> JobResult {
        let (began, label) = (self.spent(), &job.cases[0].bench);
        let last = self.last.replace(Arc::clone(label)).filter(|last| last != label);
        last.and_then(|last| self.workloads.get_mut(&last))
            .into_iter()
            .for_each(PlannedWorkload::rest);
        let planned = self.workloads.get_mut(label).expect("every case has a workload");
        if !std::mem::replace(&mut planned.learnt.has_begun, true) {
            self.watcher
                .expect(label, planned.built().flat_map(|built| built.programs()).collect());
            self.linker.start(planned, &mut self.pool);
        }
        let mut result = match job.task {
            Task::Probe => run_probe(job, planned, &mut self.pool),
            Task::WarmUp | Task::Pair => {
                let files = self.linker.files(job.earlier_pairs, planned, &mut self.pool);
                let files = files.filter(|_| !planned.learnt.as_built.contains(&job.size));
                run_pair(job, files, self.check_allowance, planned, &mut self.pool)
            }
        };
        self.watcher.after_run(label);
        result.elapsed = self.spent().saturating_sub(began + result.checking);
        result
    }

    /// Adds to each side what was noticed about the machine and the layouts while measuring.
    pub fn finish(self, sides: &mut BySide<Envelope>) {
        let findings = self.watcher.finish();
        for side in sides.iter_mut() {
            side.caveats.extend(self.linker.caveats.iter().cloned());
            for result in &mut side.results {
                let own = result.case.as_ref().and_then(|case| findings.get(&case.bench));
                // A resumed comparison has its earlier findings too, and one of a kind is enough.
                let is_new =
                    |new: &&Caveat| result.caveats.iter().all(|known| known.kind != new.kind);
                let new = Vec::from_iter(own.into_iter().flatten().filter(is_new).cloned());
                result.caveats.extend(new);
            }
        }
    }
}

fn run_probe(job: &Job, planned: &mut PlannedWorkload<'_>, pool: &mut Pool<'_>) -> JobResult {
    let mut result = JobResult::default();
    for (size, obstacle) in probe(pool, planned, &job.cases, job.sides, job.method) {
        let sizes = &mut planned.learnt.sizes;
        let at = sizes.iter().position(|&known| known == size).unwrap_or(sizes.len());
        sizes.extend((at == sizes.len()).then_some(size));
        result.findings.push(Finding { obstacle, size: at });
    }
    result
}

/// Runs both sides in the pair's layout. That is twice where a layout is a twin of two links.
fn run_pair(
    job: &Job,
    files: Option<BySide<Vec<PathBuf>>>,
    check_allowance: Duration,
    planned: &mut PlannedWorkload<'_>,
    pool: &mut Pool<'_>,
) -> JobResult {
    let Job { cases, sides, first, method, .. } = job;
    let purpose = if planned.form == Form::Live { Purpose::Pair } else { Purpose::Snapshot };
    let size = planned.learnt.sizes[job.size];
    let size = Size { is_brief: size.is_brief || planned.learnt.is_long_winded, ..size };
    let mut result =
        JobResult { findings: vec![Finding::default(); cases.len()], ..JobResult::default() };
    for twin in 0..files.as_ref().map_or(1, |files| files.candidate.len()) {
        let files = files.as_ref().map(|all| BySide::from_fn(|side| all[side][twin].as_path()));
        let order = PairOrder {
            cases,
            sides: *sides,
            first: *first,
            purpose,
            size,
            method: *method,
            shares_core: true,
            files,
        };
        let mut observed = pool.measure(planned, order);
        planned.learnt.is_long_winded |=
            planned.lacks_cpu_clock() && size_for_both(&observed).is_some_and(|size| size.is_brief);
        if method.clock == Clock::Cpu && observed.iter().all(|(run, _)| !run.has_failed()) {
            for (case, finding) in cases.iter().zip(&mut result.findings) {
                let seen = note_activity(planned, case, &observed, cases.len());
                finding.obstacle = finding.obstacle.or(seen);
            }
        }
        if planned.workload.harness().is_some_and(|harness| harness.skips_by_error()) {
            skip_common_errors(&mut observed);
        }
        let is_paired = job.task == Task::Pair && sides.baseline && sides.candidate;
        if is_paired && twin == 0 && result.findings.iter().all(|own| own.obstacle.is_none()) {
            let pair = (order, job.earlier_pairs);
            check_against_plain(pair, &observed, check_allowance, planned, pool, &mut result);
        }
        for side in Side::BOTH {
            iron_matching::absorb_all(
                &mut result.values[side],
                std::mem::take(&mut observed[side].0.results),
            );
        }
    }
    for side in Side::BOTH {
        result.values[side].iter_mut().for_each(|own| own.case = case_of(own, cases));
        let Some(own) = &planned.sides[side] else { continue };
        planned.finish(&own.built, &mut result.values[side], pool.plan);
        let has_run = job.task == Task::Pair && sides[side];
        planned.sides[side].iter_mut().for_each(|own| own.runs += usize::from(has_run));
    }
    if let Some(layouts) = planned.learnt.layouts.as_ref().filter(|_| files.is_some()) {
        result.layouts = (layouts.layout(), layouts.count());
    }
    result
}

/// Adds to a harness's `result` what the check of its cases finds, and the time that this takes.
fn check_against_plain(
    pair: (PairOrder<'_>, usize),
    observed: &Observed,
    allowance: Duration,
    planned: &mut PlannedWorkload<'_>,
    pool: &mut Pool<'_>,
    result: &mut JobResult,
) {
    let Some(harness) = planned.workload.harness() else { return };
    let (began, scope) = (Instant::now(), planned.scope());
    let mut check = std::mem::take(&mut planned.learnt.plain_check);
    let measure = &mut |order: PairOrder<'_>| pool.measure_with(planned, order, false);
    let lengthen = &|factor| harness.lengthen(pair.0.size, factor);
    let all =
        check.after_pair(pair, observed, &mut Checker { measure, lengthen, scope, allowance });
    let learnt = &mut planned.learnt;
    for (finding, found) in result.findings.iter_mut().zip(all) {
        let Some((obstacle, size)) = found else { continue };
        *finding = Finding { obstacle: Some(obstacle), size: learnt.sizes.len() };
        learnt.sizes.push(size);
        learnt.as_built.extend((obstacle == Obstacle::Inflated).then_some(finding.size));
    }
    (learnt.plain_check, result.checking) = (check, began.elapsed());
}

/// An error that both sides report is no doing of the change, and is how some harnesses skip.
fn skip_common_errors(observed: &mut Observed) {
    let BySide { baseline: (baseline, _), candidate: (candidate, _) } = observed;
    let has_error = |row: &&mut Benchmark| row.failure == Some(Failure::Error);
    for old in baseline.results.iter_mut().filter(has_error) {
        let mut failed = candidate.results.iter_mut().filter(has_error);
        let Some(new) = failed.find(|new| new.name == old.name) else { continue };
        for row in [old, new] {
            (row.failure, row.failure_output, row.unimplemented) = (None, None, true);
            let message = "it was skipped, because it reports an error on both sides";
            row.caveats = vec![Caveat::new(CaveatKind::Skipped, message)];
        }
    }
}

/// Adds what a pair of `cases` cases was seen doing to one of them, and gives what that now shows.
fn note_activity(
    planned: &mut PlannedWorkload<'_>,
    case: &CaseId,
    observed: &Observed,
    cases: usize,
) -> Option<Obstacle> {
    let scope = planned.scope();
    let activity = planned.learnt.activity.entry(case.clone()).or_default();
    for ((run, trace), sum) in observed.iter().zip(activity.iter_mut()) {
        // What several cases did within one window cannot be laid at one's door.
        let window = run.window(case);
        if cases == 1 || window.case.is_some() {
            *sum += trace.activity(&window, scope);
        }
    }
    obstacles::in_pairs(activity)
}

/// A process that ran one case gives only its rows. Of several, a row must have its case's very name.
pub(crate) fn case_of(result: &Benchmark, cases: &[CaseId]) -> Option<CaseId> {
    let is_own = |case: &&CaseId| cases.len() == 1 || case.name.as_deref() == Some(&result.name);
    cases.iter().find(is_own).cloned()
}
