//! One gate, from top to bottom. No step calls an earlier one, and no verdict is overwritten.

use iron_measure::{Processes, Sessions};
use iron_schedule::{Goal, Progress};

use crate::build::build;
use crate::error::Error;
use crate::explain::explain_regressions;
use crate::judge::{check_limits, compare_results, judge};
use crate::measure::measure;
use crate::outcome::Outcome;
use crate::plan::plan;
use crate::request::Request;
use crate::resolve::{Question, resolve};

/// Compares the two sides of a request, measuring those that are code, and decides.
///
/// Against a merge-base, the base's `iron.toml` has the last word on what fails, and each
/// `Iron-Accept` trailer of the commits since then accepts its rows.
pub fn run(request: &Request<'_>, progress: &mut Progress<'_>) -> Result<Outcome, Error> {
    let mut outcome = run_on(&Processes, request, progress)?;
    if request.explain {
        explain_regressions(request, &mut outcome.comparison, progress);
    }
    Ok(outcome)
}

/// As [`run`], with the benchmarks run by these sessions.
pub(crate) fn run_on(
    sessions: &dyn Sessions,
    request: &Request<'_>,
    progress: &mut Progress<'_>,
) -> Result<Outcome, Error> {
    // Resolve: which commits and stored results are the sides, and by which rules are they judged?
    let resolved = match resolve(request, progress)? {
        Question::OfCode(resolved) => resolved,
        Question::OfResults(sides) => {
            let comparison = compare_results(&sides, request.settings);
            check_limits(&comparison)?;
            return Ok(Outcome::of(comparison, &request.policy));
        }
    };
    let project = &resolved.project;

    // Build: the candidate, and then the base, unless stored results stand in for it.
    let built = build(&resolved, progress)?;

    // Plan: list the cases of both sides, and set aside the results that need no measuring.
    let mut planned = plan(project, built.trees(), sessions, progress)?;
    planned.spare(progress)?;

    // Measure: the schedule names each pair, and the runner carries it out.
    let options = &project.settings.options;
    let goal = if built.baseline.is_some() { Goal::Comparison(options) } else { Goal::Snapshot };
    let (sides, time) = measure(project, planned, goal, request.keep, progress)?;
    built.check_after(&sides, project)?;

    // Judge: each row gets its verdict, and the rows give one decision.
    let mut comparison = judge(&resolved, &built, &sides);
    check_limits(&comparison)?;
    comparison.time = built.baseline.is_some().then_some(time);

    // Status: the policy says what that decision means.
    Ok(Outcome::of(comparison, &request.policy).with_measurements(sides, built))
}
