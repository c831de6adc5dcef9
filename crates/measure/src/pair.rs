//! Carries out one job: a probe, or a pair with all that is learnt from it.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use iron_build::Form;
use iron_envelope::{Benchmark, CaseId, Caveat, CaveatKind, Clock, Failure, Mode};
use iron_harness::{Purpose, Size};
use iron_process::activity::Scope;
use iron_schedule::{BySide, Finding, Job, JobResult, Obstacle, Side, Task};
use iron_stats::sequential::FEWEST_TO_RULE_OUT;

use crate::lane::Lane;
use crate::pair_order::{Observed, PairOrder, has_failed, size_for_both};
use crate::plain_check::Checker;
use crate::planned::PlannedWorkload;
use crate::probe::probe;
use crate::scatter::LENGTHENING;

/// A program that starts sooner than this is checked in a process of its own, and not in a worker.
const QUICK_START: Duration = Duration::from_millis(50);

/// No run is made more than this many times as long to outweigh its start.
const MOST_STRETCH: u32 = 25;

fn order_of(job: &Job) -> PairOrder<'_> {
    PairOrder {
        sides: job.sides,
        first: job.first,
        cluster: job.cluster,
        is_alone: job.is_alone,
        ..PairOrder::new(&job.cases, job.method)
    }
}

pub(crate) fn run_probe(
    job: &Job,
    planned: &PlannedWorkload<'_>,
    lane: &mut Lane<'_>,
) -> JobResult {
    let timed = lane.timed;
    let found = probe(lane, planned, order_of(job)).into_iter();
    lane.timed = timed;
    let finding = |(size, obstacles)| Finding { obstacles, size: planned.learnt().place_of(size) };
    JobResult { findings: found.map(finding).collect(), ..JobResult::default() }
}

/// The time that one case of a job may count on.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    /// For the long pair of its check against a plain run.
    pub check: Duration,
    /// For all its further pairs.
    pub pairs: Duration,
}

/// Runs both sides in the job's layout, which is twice where a layout is a twin of two links. It also
/// gives the time of any check against a plain run.
pub(crate) fn run_pair(
    job: &Job,
    planned: &PlannedWorkload<'_>,
    lane: &mut Lane<'_>,
    allowance: Allowance,
) -> (JobResult, Duration) {
    let is_as_built = planned.learnt().as_built.contains(&job.size);
    let layout = if is_as_built { None } else { lane.layout_of(planned, job.cluster) };
    let purpose = if planned.form == Form::Live { Purpose::Pair } else { Purpose::Snapshot };
    let order = PairOrder { purpose, size: size_of(job, planned), ..order_of(job) };
    let (mut result, mut checking) = (JobResult::default(), Duration::ZERO);
    result.findings = vec![Finding::default(); job.cases.len()];
    for twin in 0..layout.map_or(1, |(.., files)| files.candidate.len()) {
        let files = layout.map(|(.., all)| BySide::from_fn(|side| &*all[side][twin]));
        let order = PairOrder { files, ..order };
        let mut observed = lane.measure(planned, order);
        learn(order, &observed, planned, &mut result.findings);
        if planned.workload.harness().is_some_and(|harness| harness.skips_by_error()) {
            skip_common_errors(&mut observed);
        }
        let is_paired = job.task == Task::Pair && job.sides.baseline && job.sides.candidate;
        if is_paired && twin == 0 && result.findings.iter().all(|own| own.obstacles.is_empty()) {
            let (began, preparing) = (Instant::now(), lane.preparing);
            check_against_plain(
                order,
                &observed,
                planned,
                lane,
                allowance.check,
                &mut result.findings,
            );
            lengthen_scattered(order, &observed, planned, allowance.pairs, &mut result.findings);
            (checking, lane.preparing) = (began.elapsed(), preparing);
        }
        for side in Side::BOTH {
            let results = std::mem::take(&mut observed[side].0.results);
            iron_matching::absorb_all(&mut result.values[side], results);
        }
    }
    for side in Side::BOTH {
        result.values[side].iter_mut().for_each(|own| own.case = case_of(own, &job.cases));
        let Some(own) = &planned.sides[side] else { continue };
        planned.finish(&own.built, &mut result.values[side], lane.plan);
        own.runs.fetch_add((job.task == Task::Pair && job.sides[side]).into(), Ordering::Relaxed);
    }
    result.layout = layout.map(|(kind, ..)| kind).unwrap_or_default();
    // A user who asks for one layout is asking about that very layout.
    let by_layout =
        layout.filter(|_| planned.layouts_wanted != Some(1)).map(|(_, number, _)| number);
    result.cluster = by_layout.or(planned.may_use_workers().then_some(job.cluster));
    (result, checking)
}

/// The size that the probe chose. A case that is slow to decide, in a program that has to start for
/// each job, gets runs that are long enough to outweigh that start.
fn size_of(job: &Job, planned: &PlannedWorkload<'_>) -> Size {
    let size = {
        let learnt = planned.learnt();
        let size = learnt.sizes[job.size];
        Size { is_brief: size.is_brief || learnt.is_long_winded, ..size }
    };
    let is_slow = job.earlier_pairs >= FEWEST_TO_RULE_OUT && !planned.uses_workers_for(&job.cases);
    let stretch = planned.startup.div_duration_f64(size.span * job.cases.len() as u32) as u32;
    match planned.workload.harness().filter(|_| is_slow && stretch > 1) {
        Some(harness) => harness.lengthen(size, stretch.min(MOST_STRETCH)),
        None => size,
    }
}

/// Notes how much memory a pair took, and adds to the findings what its cases were seen doing.
fn learn(
    order: PairOrder<'_>,
    observed: &Observed,
    planned: &PlannedWorkload<'_>,
    findings: &mut [Finding],
) {
    let (mut learnt, is_sliced) = (planned.learnt(), order.method.mode == Mode::Slices);
    learnt.is_long_winded |=
        planned.lacks_cpu_clock() && size_for_both(observed, 0).is_some_and(|size| size.is_brief);
    let bytes = observed.iter().filter_map(|(run, _)| run.max_rss).sum();
    learnt.peak_bytes[1] = learnt.peak_bytes[1].max(Some(bytes));
    if has_failed(observed) || order.method.clock != Clock::Cpu && !is_sliced {
        return;
    }
    let scope = if is_sliced { Scope::Tree } else { planned.scope() };
    for (case, finding) in order.cases.iter().zip(findings) {
        let windows = BySide::from_fn(|side| observed[side].0.window(case));
        // What several cases did within one window cannot be laid at one's door.
        if order.cases.len() > 1 && windows.iter().any(|window| window.case.is_none()) {
            continue;
        }
        let pair = BySide::from_fn(|side| observed[side].1.activity(&windows[side], scope));
        let seen = learnt.activity.entry(case.clone()).or_default().add(pair, is_sliced);
        let uses_gpu = observed.iter().any(|(_, trace)| trace.uses_gpu);
        if finding.obstacles.is_empty() {
            finding.obstacles.extend(uses_gpu.then_some(Obstacle::Gpu).or(seen));
        }
    }
}

/// Adds to a harness's findings what the check of its cases finds, where that is due.
fn check_against_plain(
    pair: PairOrder<'_>,
    observed: &Observed,
    planned: &PlannedWorkload<'_>,
    lane: &mut Lane<'_>,
    allowance: Duration,
    findings: &mut [Finding],
) {
    let Some(harness) = planned.workload.harness().filter(|own| own.is_timed()) else { return };
    let scope = planned.scope();
    let due = planned.learnt().plain_check.note_pair(pair, observed, scope);
    let in_worker = planned.startup > QUICK_START && planned.uses_workers_for(pair.cases);
    let measure = &mut |order: PairOrder<'_>| lane.measure_with(planned, order, in_worker);
    let lengthen = &|factor| harness.lengthen(pair.size, factor);
    let mut checker = Checker { measure, lengthen, scope, allowance };
    for (at, obstacle, size) in checker.check(&due, pair, observed) {
        let mut learnt = planned.learnt();
        let place = learnt.sizes.len();
        learnt.sizes.push(size);
        learnt.as_built.extend((obstacle == Obstacle::Inflated).then_some(place));
        findings[at] = Finding { obstacles: vec![obstacle], size: place };
    }
}

/// Adds to a harness's findings which of its cases need longer runs.
fn lengthen_scattered(
    pair: PairOrder<'_>,
    observed: &Observed,
    planned: &PlannedWorkload<'_>,
    time_for_case: Duration,
    findings: &mut [Finding],
) {
    let Some(harness) = planned.workload.harness().filter(|own| own.is_timed()) else { return };
    let mut learnt = planned.learnt();
    for at in learnt.scatter.note_pair(pair, observed, planned.scope(), time_for_case) {
        if findings[at].obstacles.is_empty() {
            let size = learnt.place_of(harness.lengthen(pair.size, LENGTHENING));
            findings[at] = Finding { obstacles: vec![Obstacle::Scattered], size };
        }
    }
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

/// A process that ran one case gives only its rows. Of several, a row must have its case's very name.
pub(crate) fn case_of(result: &Benchmark, cases: &[CaseId]) -> Option<CaseId> {
    let is_own = |case: &&CaseId| cases.len() == 1 || case.name.as_deref() == Some(&result.name);
    cases.iter().find(is_own).cloned()
}
