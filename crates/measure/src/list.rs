//! Asks each side of a harness for its cases.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use iron_envelope::{CaseId, Failure, Mode};
use iron_process::RunFault;
use iron_schedule::{BySide, Case, Group, Side};

use crate::built::BuiltWorkload;
use crate::lane::Lane;
use crate::planned::{PlannedSide, PlannedWorkload};
use crate::session::Listing;

/// One process for each case keeps the two runs of a pair close in time. A harness that is slow to
/// start runs one more case a process for each such span that its listing took.
const STARTUP_PER_CASE: Duration = Duration::from_millis(40);

/// A harness that keeps step with the other side loses nothing by that, so its span is shorter.
const STARTUP_PER_STEP: Duration = Duration::from_millis(2);

/// Keeps `{filter}` within the limit on a command's length.
const LARGEST_BATCH: usize = 50;

/// Gives a group the cases of its harness, the candidate's first. If a side cannot list them, the
/// group keeps its one case, which will report why. Where it `may_be_empty`, a harness whose
/// benchmarks all skip themselves is left with no case.
pub(crate) fn list(
    group: &mut Group,
    planned: &mut PlannedWorkload<'_>,
    may_be_empty: bool,
    lane: &mut Lane<'_>,
) {
    let (mut cases, mut places) = (Vec::<Case>::new(), HashMap::new());
    let mut listings = listings_of(planned, group, lane);
    let step = if planned.keeps_step() { STARTUP_PER_STEP } else { STARTUP_PER_CASE };
    let is_empty = |listing: &Result<Option<Listing>, _>| {
        listing.iter().flatten().any(|it| it.names.is_empty())
    };
    if may_be_empty && listings.iter().flatten().all(is_empty) {
        return group.cases.clear();
    }
    for side in [Side::Candidate, Side::Baseline] {
        let Some((own, listing)) = planned.sides[side].as_mut().zip(listings[side].take()) else {
            continue;
        };
        let listing = match listing {
            Ok(Some(listing)) if side == Side::Baseline || !listing.names.is_empty() => listing,
            // The older commit need not have the harness yet.
            Ok(None) if side == Side::Baseline => continue,
            Err(_) if own.built.workload.is_borrowed => continue,
            other => {
                own.fault =
                    Some(other.map_or_else(|fault| fault, |listing| absence(&own.built, listing)));
                continue;
            }
        };
        let traits = own.built.workload.harness().map(|harness| harness.traits());
        group.batch = match traits {
            _ if side == Side::Baseline => group.batch,
            _ if own.built.workload.runs_by_name() => 1,
            Some(traits) if !traits.runs_batches => 1,
            Some(traits) if traits.pins_itself => LARGEST_BATCH,
            _ => (listing.startup.div_duration_f64(step) as usize).clamp(1, LARGEST_BATCH),
        };
        group.startup = group.startup.max(listing.startup);
        for name in listing.names.into_iter().map(Arc::<str>::from) {
            let at = *places.entry(Arc::clone(&name)).or_insert(cases.len());
            if at == cases.len() {
                let id = CaseId { bench: Arc::clone(&planned.workload.label), name: Some(name) };
                cases.push(Case { id, sides: BySide::default() });
            }
            cases[at].sides[side] = true;
        }
    }
    planned.startup = group.startup;
    let faults =
        BySide::from_fn(|side| planned.sides[side].as_ref().is_some_and(|own| own.fault.is_some()));
    if faults.baseline || faults.candidate {
        group.cases[0].sides = faults;
    } else {
        group.cases = cases;
    }
}

/// What each side lists. Sides that may run together are asked at once. Unless they then agree, they
/// are asked again in turns, since they may have wanted one port or file.
fn listings_of(
    planned: &mut PlannedWorkload<'_>,
    group: &Group,
    lane: &mut Lane<'_>,
) -> BySide<Option<Result<Option<Listing>, RunFault>>> {
    let ask =
        |own: &mut Option<PlannedSide<'_>>, tools| own.as_mut().map(|own| own.session.list(tools));
    let [one, other] = &mut lane.tools;
    if group.may_overlap && group.quietest.mode == Mode::Together && !lane.is_gpu {
        let BySide { baseline, candidate } = &mut planned.sides;
        let both = thread::scope(|scope| {
            let baseline = scope.spawn(|| ask(baseline, other));
            let candidate = ask(candidate, one);
            BySide { baseline: baseline.join().expect("listing does not panic"), candidate }
        });
        if let BySide { baseline: Some(Ok(Some(old))), candidate: Some(Ok(Some(new))) } = &both
            && old.names == new.names
        {
            return both;
        }
    }
    BySide::from_fn(|side| {
        planned.sides[side].as_mut().map(|own| own.session.list(&mut lane.tools[0]))
    })
}

/// Why the candidate has no case.
pub(crate) fn absence(built: &BuiltWorkload<'_>, listing: Option<Listing>) -> RunFault {
    match (listing, built.workload.harness()) {
        (Some(_), Some(_)) => {
            RunFault::new(Failure::NoResult, "the harness has no benchmark that runs here")
        }
        (Some(_), None) => RunFault::new(Failure::NoResult, "`list` printed no benchmark"),
        (None, Some(harness)) => {
            let title = harness.traits().title;
            RunFault::new(
                Failure::Start,
                format!("the project has no such {title} target; check `cwd` and `target`"),
            )
        }
        (None, None) => {
            let words = built.words(built.workload.bench.list.as_deref().unwrap_or_default());
            RunFault::new(Failure::Start, words.err().unwrap_or_default())
        }
    }
}
