//! Profiles the cases of two builds, one after the other.

use std::time::{Duration, Instant};

use iron_analysis::profile::Explanation;
use iron_envelope::{Caveat, CaveatKind};

use iron_harness::write_support;
use iron_process::{Error, RunFault};
use iron_schedule::{Event, Progress};

use super::cprofile;
use super::pairs::{Profiles, profile_case};
use crate::suite::Suite;

/// Unless a budget is given, no case is profiled for longer than this.
const USUAL_ALLOWANCE: Duration = Duration::from_secs(60);

const LAYOUT_LUCK: &str = "iron could not shuffle the functions in full here, so a small change in \
                           one that was not edited may be the luck of its layout";

/// Why there is no profile.
#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    /// No benchmark could be profiled. This is the first that was tried.
    #[error("{benchmark} cannot be profiled: {reason}{}{output}", if output.is_empty() { "" } else { "; its output ends:\n" })]
    Failed { benchmark: String, reason: String, output: String },
    #[error(transparent)]
    Process(#[from] Error),
}

/// Finds the functions whose cost differs between the sides. A case that cannot be profiled gets a
/// warning, and it is an error if there are cases and none can.
pub fn profile(
    mut suite: Suite<'_>,
    progress: &mut Progress<'_>,
) -> Result<Explanation, ProfileError> {
    // Where the filter names no case, the gate runs them all and filters the rows. A profile has no
    // rows, so only a harness that could not list its cases stays, to say why.
    for group in &mut suite.groups {
        group.cases.retain(|case| {
            let planned = &suite.workloads[&case.id.bench];
            !planned.is_filtered || planned.sides.iter().flatten().any(|side| side.fault.is_some())
        });
    }
    // The script that drives cProfile goes where pytest finds its plugins.
    let kit = suite
        .workloads
        .values()
        .flat_map(|own| own.built())
        .find_map(|built| built.build.kit.clone());
    let Some(kit) = kit else { return Ok(Explanation::default()) };
    let script = kit.path().join("python").join(format!("{}.py", cprofile::MODULE));
    write_support(&script, cprofile::SCRIPT)?;
    let (budget, (groups, mut runner)) = (suite.budget.limit, suite.start()?);
    let cases = Vec::from_iter(
        groups.iter().flat_map(|group| group.cases.iter().map(move |case| (group, case))),
    );
    let plan = runner.lanes[0].plan;
    let longest = plan.budget.unwrap_or(USUAL_ALLOWANCE);
    let (began, mut explanation, mut first_error) = (Instant::now(), Explanation::default(), None);
    for (done, &(group, case)) in cases.iter().enumerate().take_while(|_| !plan.is_stopped()) {
        let label = case.id.label();
        progress(Event::Preparing(&format!("profiling {label} ({}/{})", done + 1, cases.len())));
        let left = budget.map_or(Duration::MAX, |all| all.saturating_sub(began.elapsed()));
        let allowance = longest.min(left / (cases.len() - done) as u32);
        match profile_case(&mut runner, (group, case), allowance, &script.to_string_lossy()) {
            Ok(Profiles { cpu, memory }) => {
                let unprofiled = memory.iter().filter_map(|memory| memory.as_ref().err());
                explanation.warnings.extend(unprofiled.map(|RunFault { reason, .. }| {
                    let message = format!("the memory of {label} could not be profiled: {reason}");
                    Caveat::new(CaveatKind::Unavailable, message)
                }));
                for mut profile in [cpu].into_iter().chain(memory.and_then(Result::ok)) {
                    // Two harnesses, or one with several params, can have cases of the same name.
                    if cases.iter().filter(|(_, other)| other.id.label() == label).count() > 1 {
                        profile.benchmark = format!("{label} ({})", case.id.bench);
                    }
                    explanation.benchmarks.push(profile);
                }
            }
            Err(RunFault { reason, output, .. }) => {
                let message = format!("{label} could not be profiled: {reason}");
                explanation.warnings.push(Caveat::new(CaveatKind::Unavailable, message));
                first_error.get_or_insert(ProfileError::Failed {
                    benchmark: label.into(),
                    reason,
                    output,
                });
            }
        }
    }
    if plan.is_stopped() {
        let message = "profiling was interrupted";
        explanation.warnings.push(Caveat::new(CaveatKind::Incomplete, message));
        first_error = Some(Error::Interrupted.into());
    }
    if let Some(error) = first_error.filter(|_| explanation.benchmarks.is_empty()) {
        return Err(error);
    }
    if runner.work.workloads.values().any(|own| own.layout_caveat().is_some()) {
        explanation.warnings.push(Caveat::new(CaveatKind::Layout, LAYOUT_LUCK));
    }
    explanation.benchmarks.sort_by(|a, b| b.loss().total_cmp(&a.loss()));
    Ok(explanation)
}
