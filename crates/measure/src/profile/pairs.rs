//! Profiles both sides of a case in pairs, in the way that its timed pairs would run.

use std::time::{Duration, Instant};

use iron_analysis::profile::{ANALYSES, ProfilePairs};
use iron_config::Workload;
use iron_envelope::{Caveat, CaveatKind, Failure, Method, Mode};
use iron_harness::{OwnProfiler, Size};
use iron_process::{RunFault, Untimed};
use iron_schedule::{BySide, Case, Group, Obstacle, Side};
use iron_verdict::{BenchmarkProfile, Cost, Stacks};

use super::profiler::{NO_PROFILER, Profile, Profiler};
use super::{cprofile, memory, names};
use crate::lane::Lane;
use crate::layouts::FEWEST_LAYOUTS;
use crate::pair_order::PairOrder;
use crate::planned::PlannedWorkload;
use crate::probe::probe;
use crate::run::command::Run;
use crate::runner::Runner;

/// A larger share of the cost in code with no name gets a caveat.
const MOST_UNNAMED: f64 = 0.2;

/// How one case is profiled.
#[derive(Clone, Copy)]
struct ProfiledCase<'a> {
    case: &'a Case,
    profiler: Profiler,
    size: Size,
    method: Method,
    obstacle: Option<Obstacle>,
    python_script: &'a str,
}

/// The profiles of one case. That of its memory is there only if a row of memory has moved.
pub(super) struct Profiles {
    pub cpu: BenchmarkProfile,
    pub memory: Option<Result<BenchmarkProfile, RunFault>>,
}

/// Takes pairs until the functions are decided, or for about as long as `allowance`.
pub(super) fn profile_case(
    Runner { work, lanes, .. }: &mut Runner<'_>,
    (group, case): (&Group, &Case),
    allowance: Duration,
    python_script: &str,
) -> Result<Profiles, RunFault> {
    let (lane, planned) = (&mut lanes[0], &work.workloads[&case.id.bench]);
    let deadline = Instant::now().checked_add(allowance);
    if let Some(fault) = planned.sides.iter().flatten().find_map(|side| side.fault.clone()) {
        return Err(fault);
    }
    if !case.sides.iter().all(|&has| has) {
        return Err(RunFault::new(Failure::NoResult, "only one side has it"));
    }
    if planned.workload.bench.serve.is_some() {
        return Err(RunFault::new(Failure::Start, "its work is done by a server"));
    }
    let profiler = choose_profiler(planned, lane)?;
    let probing = Instant::now();
    let (size, obstacles) = probe(lane, planned, order_of(case, group.quietest)).remove(0);
    // A probe usually runs each side once, which shows how long a run takes.
    let profiler = profiler.for_runs_of(probing.elapsed().as_nanos() as f64 / 2.0);
    let plain = lane.measure(planned, PairOrder { size, ..order_of(case, Method::default()) });
    lane.workers().dismiss();
    // A profiler's clock would count the time for which its side is stopped.
    let unsliced = Group { may_slice: false, ..group.clone() };
    let method = obstacles.iter().fold(group.quietest, |left, it| it.method_left(left, &unsliced));
    let obstacle = obstacles.first().copied();
    let mut take = |profiler: Profiler| {
        let size = match planned.workload.harness().and_then(|harness| harness.profiling()) {
            Some(harness) => size.stretched(profiler.span(), harness.repeats_setup),
            None => size,
        };
        let profiling = ProfiledCase { case, profiler, size, method, obstacle, python_script };
        take_pairs(profiling, planned, lane, deadline)
    };
    let cpu = take(profiler)?;
    Ok(Profiles { cpu, memory: memory::profiler_for(planned.workload, profiler, &plain).map(take) })
}

fn take_pairs(
    mut profiling: ProfiledCase<'_>,
    planned: &PlannedWorkload<'_>,
    lane: &mut Lane<'_>,
    deadline: Option<Instant>,
) -> Result<BenchmarkProfile, RunFault> {
    let (ProfiledCase { case, profiler, .. }, plan) = (profiling, lane.plan);
    let most = plan.runs.or(plan.max_runs).unwrap_or(ANALYSES[ANALYSES.len() - 1]);
    let mut pairs = ProfilePairs::default();
    while pairs.count() < most && !plan.is_stopped() {
        match profile_pair(planned, &profiling, pairs.count(), lane) {
            Ok(BySide { baseline, candidate }) => {
                let resolution = baseline.resolution.max(candidate.resolution);
                let iteration: f64 = candidate.stacks.values().sum();
                profiling.profiler = profiling.profiler.for_runs_of(iteration);
                pairs.push(baseline.stacks, candidate.stacks, resolution);
            }
            Err(_) if plan.is_stopped() => break,
            // The two sides may have wanted the same port or file.
            Err(_) if profiling.method.mode == Mode::Together => {
                profiling.method.mode = Mode::Turns
            }
            Err(fault) => return Err(fault),
        }
        let is_late =
            pairs.count() >= ANALYSES[0] && deadline.is_some_and(|end| Instant::now() > end);
        let is_decided = || ANALYSES.contains(&pairs.count()) && pairs.is_decided();
        if plan.runs.is_none() && (is_late || is_decided()) {
            break;
        }
    }
    let mut profile = pairs.conclude(case.id.label(), profiler.name(), profiler.unit());
    profile.cost = profiler.cost();
    if profile.baseline == 0.0 && profile.candidate == 0.0 {
        let reason = match profile.cost {
            Cost::Cpu => format!("{} saw none of its code run; give it more work", profiler.name()),
            _ => format!("{} saw nothing allocated", profiler.name()),
        };
        return Err(RunFault::new(Failure::NoResult, reason));
    }
    profile.caveats.extend(caveats(&profile, &profiling, planned.workload));
    Ok(profile)
}

fn order_of(case: &Case, method: Method) -> PairOrder<'_> {
    PairOrder { sides: case.sides, ..PairOrder::new(std::slice::from_ref(&case.id), method) }
}

fn choose_profiler(
    planned: &PlannedWorkload<'_>,
    lane: &mut Lane<'_>,
) -> Result<Profiler, RunFault> {
    let built = &planned.sides.candidate.as_ref().expect("both sides have the case").built;
    let workload = built.workload;
    let value = |name: &str| Some(workload.params.get(name).cloned().unwrap_or_default());
    let words = built.build.site.words(&workload.command, &built.place, value);
    let own = match workload.harness().map(|harness| (harness.profiling(), harness.traits().title))
    {
        Some((Some(profiling), _)) => profiling.own_profiler,
        Some((None, title)) => {
            let reason =
                format!("iron has no profiler for {title}; `iron bisect` finds the commit");
            return Err(RunFault::new(Failure::Start, reason));
        }
        None => words
            .ok()
            .and_then(|words| cprofile::script_position(&words))
            .map(|_| OwnProfiler::CProfile),
    };
    match own {
        Some(OwnProfiler::CProfile) => return Ok(Profiler::CProfile),
        Some(OwnProfiler::V8) => return Ok(Profiler::V8),
        Some(OwnProfiler::Pprof) | None => {}
    }
    let ([tools, _], timeout) = (&mut lane.tools, Some(workload.timeout));
    let mut untimed = Untimed {
        launcher: &mut tools.launcher,
        stop: &lane.plan.stop,
        place: &built.place,
        timeout,
    };
    match Profiler::for_compiled_code(&mut untimed, tools.scratch.path()) {
        // perf takes fifty times as many samples as Go's own profiler can.
        Some(perf @ Profiler::Perf(_)) => Ok(perf),
        _ if own == Some(OwnProfiler::Pprof) => Ok(Profiler::Pprof),
        other => other.ok_or_else(|| RunFault::new(Failure::Start, NO_PROFILER)),
    }
}

fn profile_pair(
    planned: &PlannedWorkload<'_>,
    profiling: &ProfiledCase<'_>,
    number: usize,
    lane: &mut Lane<'_>,
) -> Result<BySide<Profile>, RunFault> {
    let (ProfiledCase { case, profiler, size, method, python_script, .. }, plan) =
        (profiling, lane.plan);
    // Layout does not change a count.
    let is_timed = profiler.is_timed();
    let layout = is_timed.then(|| lane.layout_of(planned, number % FEWEST_LAYOUTS)).flatten();
    let order = PairOrder {
        first: Side::BOTH[number % 2],
        size: *size,
        // A count does not drift, so its two runs may have a core each.
        shares_core: is_timed,
        files: layout
            .map(|(.., all)| BySide::from_fn(|side| &*all[side][number % all[side].len()])),
        ..order_of(case, *method)
    };
    let mut profiles = lane.run_sides(planned, order, None, |side, order, tools| {
        let scratch = tools.scratch.path().to_owned();
        Run::new(&side.built, order, &scratch, plan).profile(*profiler, python_script, tools)
    });
    let interrupted = || Err(RunFault::new(Failure::Signal, "it was interrupted"));
    let mut take = |side| profiles[side].take().map_or_else(interrupted, |(profile, _)| profile);
    let in_base =
        |fault: RunFault| RunFault { reason: format!("in the base, {}", fault.reason), ..fault };
    Ok(BySide {
        candidate: take(Side::Candidate)?,
        baseline: take(Side::Baseline).map_err(in_base)?,
    })
}

/// What these profiles cannot show.
fn caveats(
    profile: &BenchmarkProfile,
    profiling: &ProfiledCase<'_>,
    workload: &Workload,
) -> Vec<Caveat> {
    let mut messages = Vec::new();
    let is_command = workload.harness().is_none();
    let is_counted = profiling.profiler == Profiler::Callgrind;
    if let Some((file, share)) =
        largest_unnamed(&profile.candidate_stacks).filter(|&(_, share)| share > MOST_UNNAMED)
    {
        messages.push(format!(
            "{:.0}% of the cost is in {file}, which has no symbols there; build it unstripped and \
             with debug information",
            share * 100.0
        ));
    }
    if is_command && workload.reader.is_some() && profile.cost == Cost::Cpu {
        messages.push(
            "the command was profiled as a whole, with its harness, which may run more iterations \
             on one side; set `harness` to profile the same work"
                .to_owned(),
        );
    }
    if is_counted {
        messages.push(
            "perf is absent or not allowed, so callgrind counted instructions; it sees no cache \
             misses, and counts an inlined function as its caller"
                .to_owned(),
        );
    } else if profiling.profiler.is_timed() && profiling.method.mode != Mode::Together {
        let remedy = "the sides took turns; --together cancels the drift of the machine's speed";
        let is_noisy = profile.caveats.iter().any(|caveat| caveat.kind == CaveatKind::Undecided);
        let obstacle = profiling.obstacle.map(|obstacle| obstacle.explain(profiling.method.mode));
        messages.extend(obstacle.or(is_noisy.then(|| remedy.to_owned())));
    }
    messages.into_iter().map(|message| Caveat::new(CaveatKind::Method, message)).collect()
}

/// The file that has the largest cost in code with no name, and that cost's share of the whole.
fn largest_unnamed(stacks: &Stacks) -> Option<(&str, f64)> {
    let leaves = || stacks.iter().filter_map(|(stack, &cost)| Some((stack.last()?.as_str(), cost)));
    let mut files = std::collections::BTreeMap::<&str, f64>::new();
    for (file, cost) in leaves().filter_map(|(leaf, cost)| Some((names::file_of(leaf)?, cost))) {
        *files.entry(file).or_default() += cost;
    }
    let (file, cost) = files.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some((file, cost / stacks.values().sum::<f64>()))
}
