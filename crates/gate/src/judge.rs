//! The fifth step of a gate: one comparison of the two sides, with all that a reader should know.

use std::collections::HashSet;

use iron_envelope::{CaveatKind, Envelope};
use iron_schedule::{BySide, Plan};
use iron_verdict::{Comparison, Duels, compare, rank};

use crate::acceptance::Acceptances;
use crate::build::Built;
use crate::error::Error;
use crate::resolve::{Code, Resolved, Results};
use crate::settings::Settings;

const SAME_CODE: &str = "both sides are the same code, so this is a noise test, not a pass";
const SAME_CODE_SPARED: &str = "both sides are the same code, so there is no change to pass; --no-skip makes this a noise test";
const SAME_COMMAND: &str = "both sides are the same command, so this is a noise test, not a pass";

/// Compares two sides that were both measured earlier.
pub(crate) fn compare_results(sides: &BySide<Results<'_>>, settings: &Settings) -> Comparison {
    let BySide { baseline, candidate } = sides;
    let mut comparison = compare(&baseline.envelope, &candidate.envelope, &settings.options);
    comparison.baseline_path.clone_from(&baseline.name);
    comparison.candidate_path.clone_from(&candidate.name);
    Acceptances::default().report(&mut comparison, settings, &[]);
    comparison
}

/// Compares the candidate with the base if that was measured, and else with the stored results.
pub(crate) fn judge(
    resolved: &Resolved<'_>,
    built: &Built,
    sides: &BySide<Envelope>,
) -> Comparison {
    let Resolved { project, candidate, .. } = resolved;
    let stored = resolved.stored.as_ref().filter(|_| built.baseline.is_none());
    let baseline = stored.map_or(&sides.baseline, |stored| &stored.envelope);
    let mut comparison = compare(baseline, &sides.candidate, &project.settings.options);
    comparison.candidate_path = candidate.name().into();
    comparison.baseline_path = match (stored, &resolved.baseline) {
        (None, Some(Code::Commit(base))) => format!("{}, measured live", base.description),
        (None, code) => code.iter().map(Code::name).collect(),
        (Some(stored), _) => stored.name.clone(),
    };
    if stored.is_some() {
        drop_unasked_rows(&mut comparison, [baseline, &sides.candidate], &project.settings.plan);
        comparison.base_failed |= built.base_error.is_some();
        comparison.conclude();
    }

    let commit = baseline.git_sha.as_ref().filter(|_| !baseline.dirty);
    if commit.is_some_and(|commit| candidate.is_at(commit, project)) {
        let is_spared = sides.candidate.results.iter().all(|result| result.spared);
        comparison.warn(CaveatKind::SameCode, if is_spared { SAME_CODE_SPARED } else { SAME_CODE });
    }
    match &resolved.baseline {
        Some(Code::Command(old)) if old.trim() == candidate.name().trim() => {
            comparison.warn(CaveatKind::SameCode, SAME_COMMAND);
        }
        Some(Code::Commit(base)) => comparison.warnings.extend(base.doubt.clone()),
        _ => {}
    }
    if let Some(base) = built.baseline.as_ref().filter(|_| project.config.is_project()) {
        let message = match &base.config {
            None => Some(
                "the base has no valid iron.toml yet, so the working tree's was used for both sides",
            ),
            Some(own) if own.is_same_as(&project.config) => None,
            Some(_) => Some(
                "iron.toml differs from the base's, so each side was built and run in its own way",
            ),
        };
        message.inspect(|message| comparison.warn(CaveatKind::ConfigChanged, *message));
    }
    comparison.warnings.extend(resolved.caveats.iter().chain(&built.caveats).cloned());
    if let Some([old, new]) = project.config.commands() {
        let duels = Duels::from([([0, 1], comparison.clone())]);
        comparison.rankings = rank(&[(old, baseline), (new, &sides.candidate)], &duels);
    }
    resolved.rules.report(&mut comparison, &project.settings);
    comparison
}

/// Refuses a rule whose limit fits no row of a benchmark, since it would never fail.
pub(crate) fn check_limits(comparison: &Comparison) -> Result<(), Error> {
    let misfit = comparison.warnings.iter().find(|warning| warning.kind == CaveatKind::Limit);
    misfit.map_or(Ok(()), |warning| Err(Error::Limit(warning.message.clone())))
}

/// Drops the stored rows that this run did not set out to measure, which would count as missing.
fn drop_unasked_rows(comparison: &mut Comparison, [stored, snapshot]: [&Envelope; 2], plan: &Plan) {
    let is_cut_short = plan.shard.is_some_and(|shard| shard.count > 1) || plan.is_stopped();
    // A harness that gave a row which the filter does not match was picked whole, by its name.
    let unmatched =
        snapshot.results.iter().filter(|new| !plan.filter.finds(&[&new.label(), &new.name]));
    let whole: HashSet<_> = unmatched.filter_map(|new| new.workload.as_ref()).collect();
    comparison.metrics.retain(|row| {
        let old = row.positions[0].and_then(|at| stored.results[at as usize].workload.as_ref());
        let is_picked = plan.filter.is_empty()
            || plan.filter.finds(&[&row.benchmark])
            || old.is_some_and(|old| whole.contains(old));
        row.positions[1].is_some() || !is_cut_short && is_picked
    });
}
