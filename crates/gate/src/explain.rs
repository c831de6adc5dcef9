//! Profiles two sides, to name the functions behind a change.

use std::collections::HashSet;

use iron_analysis::profile::Explanation;
use iron_envelope::{CaseId, Caveat, CaveatKind};
use iron_measure::{Processes, ProfileError};
use iron_schedule::Progress;
use iron_verdict::{Comparison, Verdict};

use crate::build::build_with;
use crate::error::Error;
use crate::plan::plan;
use crate::request::{Request, Source};
use crate::resolve::{Code, Question, resolve};

/// A gate explains only its worst regressions, so that a loss in every row cannot hold it up.
const MOST_EXPLAINED: usize = 10;

/// Profiles both sides of a request, and lists the functions whose own cost changed.
///
/// Both sides must be code. [`Source::Baseline`] stands for the merge-base, and the policy is not
/// used.
pub fn explain(request: &Request<'_>, progress: &mut Progress<'_>) -> Result<Explanation, Error> {
    profile(request, None, progress)
}

/// Adds the functions behind its regressions to a comparison. Whatever goes wrong is a warning.
pub(crate) fn explain_regressions(
    request: &Request<'_>,
    comparison: &mut Comparison,
    progress: &mut Progress<'_>,
) {
    let regressions = comparison.metrics.iter().filter(|row| row.verdict == Verdict::Regression);
    let mut seen = HashSet::new();
    let cases = regressions.filter_map(|row| row.case.clone());
    let cases: Vec<CaseId> = cases.filter(|case| seen.insert(case.clone())).collect();
    if cases.is_empty() || request.settings.plan.is_stopped() {
        return;
    }
    if cases.len() > MOST_EXPLAINED {
        let message = format!(
            "only the {MOST_EXPLAINED} worst benchmarks were profiled; `iron explain -f GLOB` \
             profiles others"
        );
        comparison.warn(CaveatKind::Incomplete, message);
    }
    let worst = cases.into_iter().take(MOST_EXPLAINED).collect();
    // The request's number of runs was meant for timings and not for profiles, and its shard has
    // already been applied in choosing these cases.
    let mut settings = request.settings.clone();
    (settings.plan.runs, settings.plan.max_runs, settings.plan.shard) = (None, None, None);
    // The tree was checked before measuring. Files that measuring left in it must not stop the
    // profiles.
    settings.allow_dirty = true;
    match profile(&Request { settings: &settings, ..request.clone() }, Some(&worst), progress) {
        Ok(Explanation { benchmarks, warnings, .. }) => {
            comparison.profiles = benchmarks;
            // The comparison already has the warnings about its sides and their layout, so the
            // profiles do not repeat them.
            let is_news =
                |w: &Caveat| matches!(w.kind, CaveatKind::Unavailable | CaveatKind::Incomplete);
            comparison.warnings.extend(warnings.into_iter().filter(is_news));
        }
        Err(error) => {
            let message = format!("the regressions were not explained: {}", publishable(&error));
            comparison.warn(CaveatKind::Unavailable, message);
        }
    }
}

/// An error in words that hold neither a program's output nor a path of this machine.
fn publishable(error: &Error) -> &str {
    match error {
        Error::Profile(ProfileError::Failed { reason, .. }) => reason,
        Error::Interrupted => "profiling was interrupted",
        Error::Request(reason) => reason,
        _ => "they could not be built for profiling, and `iron explain` shows why",
    }
}

fn profile(
    request: &Request<'_>,
    only: Option<&HashSet<CaseId>>,
    progress: &mut Progress<'_>,
) -> Result<Explanation, Error> {
    let mut request = request.clone();
    if matches!(request.baseline, Source::Baseline) {
        request.baseline = Source::MergeBase(None);
    }
    let only_code = || Error::Request("stored results cannot be profiled");
    let Question::OfCode(resolved) = resolve(&request, progress)? else { return Err(only_code()) };
    let Some(Code::Commit(base)) = &resolved.baseline else { return Err(only_code()) };
    let project = &resolved.project;
    let mut builder = project.builder()?;
    builder.is_profiling = true;
    let built = build_with(&mut builder, &resolved, progress)?;
    let mut planned = plan(project, built.trees(), &Processes, progress)?;
    only.inspect(|cases| planned.keep_only(cases));
    let mut explanation = iron_measure::profile(planned.suite, progress)?;
    if explanation.benchmarks.is_empty() {
        return Err(Error::NothingSelected);
    }
    if resolved.candidate.is_at(&base.hash, project) {
        let message = "both sides are the same code; --against names another base";
        explanation.warnings.push(Caveat::new(CaveatKind::SameCode, message));
    }
    explanation.warnings.extend(base.doubt.clone());
    explanation.baseline_path.clone_from(&base.description);
    explanation.candidate_path = resolved.candidate.name().into();
    Ok(explanation)
}
