//! Asks each side of a harness for its cases.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use iron_envelope::{CaseId, Failure};
use iron_process::RunFault;
use iron_schedule::{BySide, Case, Group, Side};

use crate::built::BuiltWorkload;
use crate::planned::PlannedWorkload;
use crate::session::Listing;
use crate::tools::Tools;

/// One process for each case keeps the two runs of a pair close in time. A harness that is slow to
/// start runs one more case a process for each such span that its listing took.
const STARTUP_PER_CASE: Duration = Duration::from_millis(40);

/// Keeps `{filter}` within the limit on a command's length.
const LARGEST_BATCH: usize = 50;

/// Gives a group the cases of its harness, the candidate's first. If a side cannot list them, the
/// group keeps its one case, which will report why. Where it `may_be_empty`, a harness whose
/// benchmarks all skip themselves is left with no case.
pub(crate) fn list(
    group: &mut Group,
    planned: &mut PlannedWorkload<'_>,
    may_be_empty: bool,
    tools: &mut Tools,
) {
    let (mut cases, mut places) = (Vec::<Case>::new(), HashMap::new());
    let mut listings =
        BySide::from_fn(|side| planned.sides[side].as_mut().map(|own| own.session.list(tools)));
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
            Some(traits) if !traits.runs_batches => 1,
            Some(traits) if traits.pins_itself => LARGEST_BATCH,
            _ => (listing.startup.div_duration_f64(STARTUP_PER_CASE) as usize)
                .clamp(1, LARGEST_BATCH),
        };
        group.is_in_step |= own.built.program.is_some_and(|program| program.has_worker);
        for name in listing.names.into_iter().map(Arc::<str>::from) {
            let at = *places.entry(Arc::clone(&name)).or_insert(cases.len());
            if at == cases.len() {
                let id = CaseId { bench: Arc::clone(&planned.workload.label), name: Some(name) };
                cases.push(Case { id, sides: BySide::default() });
            }
            cases[at].sides[side] = true;
        }
    }
    let faults =
        BySide::from_fn(|side| planned.sides[side].as_ref().is_some_and(|own| own.fault.is_some()));
    if faults.baseline || faults.candidate {
        group.cases[0].sides = faults;
    } else {
        group.cases = cases;
    }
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
