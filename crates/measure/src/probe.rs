//! What comes before a case's first pair: its size, and a look at how it uses the machine.

use iron_build::Form;
use iron_envelope::{CaseId, Clock, Method, Mode};
use iron_harness::{Purpose, Size};
use iron_process::activity;
use iron_schedule::{BySide, Obstacle, Side};

use crate::obstacles;
use crate::pair_order::{Observed, PairOrder};
use crate::planned::PlannedWorkload;
use crate::pool::Pool;

/// Taking turns costs much precision, so what a probe finds must show in this many in a row.
const PROBES: usize = 3;

/// A probe with more samples than this needs no repeating.
const CONCLUSIVE_SAMPLES: u32 = 500;

/// For each case, the size of its runs, and what keeps it from being timed by the `wanted` method.
pub(crate) fn probe(
    pool: &mut Pool<'_>,
    planned: &mut PlannedWorkload<'_>,
    cases: &[CaseId],
    sides: BySide<bool>,
    wanted: Method,
) -> Vec<(Size, Option<Obstacle>)> {
    let (harness, is_live) = (planned.workload.harness(), planned.form == Form::Live);
    let trial = planned.built().find_map(|built| harness?.trial_size(built.program?));
    // What a harness that needs no trial says of each case can be had from one process.
    let is_one_run = trial.is_none() && harness.is_some_and(|h| h.traits().pins_itself);
    let mut found = Vec::new();
    for cases in cases.chunks(if is_one_run { cases.len() } else { 1 }) {
        let mut alone = PairOrder {
            cases,
            sides,
            first: Side::Baseline,
            purpose: Purpose::Pair,
            size: if is_live { Size::PAIR } else { Size::SNAPSHOT },
            method: Method::default(),
            shares_core: true,
            files: None,
        };
        let mut trial = trial.filter(|_| is_live && cases[0].name.is_some());
        while let Some(size) = trial.take() {
            let observed = pool.measure(planned, PairOrder { size, ..alone });
            let is_sound = observed.iter().all(|(run, _)| !run.has_failed());
            match size_for_both(&observed).filter(|_| is_sound) {
                Some(next) if next.is_trial => trial = Some(next),
                next => alone.size = next.unwrap_or(alone.size),
            }
        }
        let known = known_obstacle(pool, planned, alone);
        found.extend(match wanted.clock {
            Clock::Cpu if known.is_none() => look_for_obstacles(pool, planned, alone, wanted.mode),
            Clock::Cpu => vec![(alone.size, known); cases.len()],
            _ => vec![(alone.size, None); cases.len()],
        });
    }
    found
}

pub(crate) fn size_for_both(observed: &Observed) -> Option<Size> {
    observed.iter().filter_map(|(run, _)| run.next_size).reduce(Size::for_both)
}

/// An obstacle that it takes no run to find.
fn known_obstacle(
    pool: &Pool<'_>,
    planned: &PlannedWorkload<'_>,
    alone: PairOrder<'_>,
) -> Option<Obstacle> {
    let has_own_clock =
        planned.workload.harness().is_some_and(|h| h.has_own_clock(alone.cases[0].label()));
    let known = [
        pool.is_gpu.then_some(Obstacle::Gpu),
        planned.built().find_map(|built| obstacles::in_keys(built.workload)),
        pool.cores.is_none().then_some(Obstacle::System),
        planned.lacks_cpu_clock().then_some(Obstacle::NoCpuClock),
        (alone.size.has_own_clock || has_own_clock).then_some(Obstacle::OwnClock),
    ];
    known.into_iter().flatten().next()
}

/// Runs each side with the machine to itself, until what that shows is certain.
fn look_for_obstacles(
    pool: &mut Pool<'_>,
    planned: &mut PlannedWorkload<'_>,
    alone: PairOrder<'_>,
    mode: Mode,
) -> Vec<(Size, Option<Obstacle>)> {
    let (mut size, mut longer) = (alone.size, None);
    let mut found = vec![None; alone.cases.len()];
    let mut doubtful = Vec::from_iter(0..found.len());
    for _ in 0..PROBES {
        if doubtful.is_empty() || pool.plan.is_stopped() {
            break;
        }
        let cases = Vec::from_iter(doubtful.iter().map(|&at| alone.cases[at].clone()));
        let order = PairOrder {
            cases: &cases,
            purpose: Purpose::Probe,
            size: longer.unwrap_or(size),
            ..alone
        };
        let observed = pool.measure(planned, order);
        if longer.is_none() {
            size = size_for_both(&observed).unwrap_or(size);
        }
        planned.learnt.plain_check.note_probe(&cases, &observed);
        doubtful.retain(|&at| {
            let is_certain;
            (found[at], is_certain) =
                obstacle_in(&observed, &alone.cases[at], planned, cases.len(), mode);
            found[at].is_some() && !is_certain
        });
        if let Some(&at) = doubtful.iter().find(|&&at| found[at] == Some(Obstacle::Parallel)) {
            let took = observed.iter().map(|(run, _)| run.window(&alone.cases[at]).length()).max();
            longer.get_or_insert(size.for_recheck(took.unwrap_or_default()));
        }
    }
    found.into_iter().map(|obstacle| (size, obstacle)).collect()
}

/// What a probe of `probed` cases shows of one, and whether another probe could not show otherwise.
fn obstacle_in(
    observed: &Observed,
    case: &CaseId,
    planned: &PlannedWorkload<'_>,
    probed: usize,
    mode: Mode,
) -> (Option<Obstacle>, bool) {
    // Where several cases ran, a failure is one case's, and its first pair will tell whose.
    if observed.iter().any(|(run, _)| run.has_failed() && (probed == 1 || run.whole.is_none())) {
        return (Some(Obstacle::FailedProbe), true);
    }
    if observed.iter().any(|(_, trace)| trace.uses_gpu) {
        return (Some(Obstacle::Gpu), true);
    }
    let windows = observed.iter().map(|(run, trace)| (run.window(case), trace));
    let seen = Vec::from_iter(
        windows.map(|(window, trace)| (trace.activity(&window, planned.scope()), window)),
    );
    let obstacle =
        seen.iter().find_map(|(activity, window)| obstacles::in_probe(*activity, window));
    let peak: u64 = observed.iter().filter_map(|(run, _)| run.max_rss).sum();
    let is_tight =
        mode == Mode::Together && activity::free_memory().is_some_and(|free| peak > free / 5 * 4);
    let is_long = seen.iter().any(|(activity, _)| activity.samples > CONCLUSIVE_SAMPLES);
    (obstacle.or(is_tight.then_some(Obstacle::Memory)), obstacle.is_none() || is_long)
}
