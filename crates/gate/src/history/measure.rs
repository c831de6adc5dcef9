//! A history that is measured now: commits spread over a range, each live against a common one.

use std::time::Duration;

use iron_baseline::{Commit, Repository};
use iron_config::Config;
use iron_envelope::{Caveat, CaveatKind, Envelope};
use iron_history::{History, Timeline};
use iron_schedule::{Event, Progress};
use iron_verdict::{Comparison, Verdict};

use super::Error;
use super::timeline::{conclude, revision_of};
use crate::error::short;
use crate::relabel::drop_ignored_params;
use crate::{Outcome, Request, Settings, Source};

/// A gate stops as soon as it knows that a commit is slower. A history also needs to know by how
/// much, so every point gets the same number of pairs.
const DEFAULT_PAIRS: usize = 20;

const DEFAULT_BUDGET: Duration = Duration::from_secs(600);

/// Builds `points` commits spread evenly over `range`, ends included, and measures each live against
/// the newest. `range` is `OLD..NEW`, or `OLD` alone for `OLD..HEAD`, and is followed along first
/// parents. A commit that does not build or run is skipped and listed. The plan's budget is shared
/// equally among the points. The working tree is not touched.
pub fn measure(
    range: &str,
    points: usize,
    config: &Config,
    settings: &Settings,
    progress: &mut Progress<'_>,
) -> Result<History, Error> {
    let log = commits_of(range, config)?;
    if points < 2 {
        return Err(Error::Range { range: range.into(), cause: "it takes at least two points" });
    }
    let mut chosen = spread(log.len(), points);
    let settings = &share_out(settings, chosen.len() - 1);
    let mut timeline = Timeline::new(&settings.options);
    let (mut next, mut has_points) = (0, false);
    // The newest commit is the common one because it has all the benchmarks that matter today.
    while let [own, .., common] = chosen[next..]
        && !settings.plan.is_stopped()
    {
        let names = [own, common].map(|at| short(&log[at].hash));
        let step =
            format!("{} against {}, {} of {}", names[0], names[1], next + 1, chosen.len() - 1);
        progress(Event::Preparing(&format!("measuring {step}")));
        let mut compare = || attempt(&log[own], &log[common], config, settings, progress);
        let outcome = match compare()? {
            // One flaky run or build must not cost a point.
            Attempt::OwnFailed(_) | Attempt::CommonFailed(_) => compare()?,
            outcome => outcome,
        };
        let (culprit, cause) = match outcome {
            Attempt::Interrupted => break,
            Attempt::Measured(comparison, candidate) => {
                let (offset, base) = (own as isize - common as isize, revision_of(&log[common]));
                timeline.add_comparison(
                    &base,
                    revision_of(&log[own]),
                    offset,
                    &comparison,
                    &candidate,
                );
                caveats(&comparison).for_each(|caveat| timeline.warn(caveat));
                (next, has_points) = (next + 1, true);
                continue;
            }
            // The commit that all points are compared with has failed. No point has been measured
            // against it yet, so the commit before it can take its place.
            Attempt::CommonFailed(cause) if !has_points => (common, cause),
            Attempt::CommonFailed(cause) => (own, format!("the common commit failed: {cause}")),
            Attempt::OwnFailed(cause) => (own, cause),
        };
        if culprit == common {
            chosen.pop();
        } else {
            next += 1;
        }
        progress(Event::Preparing(&format!("skipping {}: {cause}", short(&log[culprit].hash))));
        timeline.skip(revision_of(&log[culprit]), without_output(&cause));
    }
    if settings.plan.is_stopped() {
        if !has_points {
            return Err(crate::Error::Interrupted.into());
        }
        let message = "the measurement was interrupted, so later commits may be missing";
        timeline.warn(Caveat::new(CaveatKind::Incomplete, message));
    }
    let common = chosen.last().map_or("", |&at| short(&log[at].hash));
    let source = format!("{range}, {} commits, measured live against {common}", log.len());
    conclude(timeline, source, &settings.options)
}

fn commits_of(range: &str, config: &Config) -> Result<Vec<Commit>, Error> {
    let invalid = |cause| Error::Range { range: range.into(), cause };
    let (old, new) = range.split_once("..").unwrap_or((range, ""));
    if old.is_empty() || new.starts_with('.') {
        return Err(invalid("a range is two commits with two dots between them"));
    }
    let repository = Repository::discover(config.root())?.ok_or(crate::Error::NoRepository)?;
    match repository.commits_between(old, if new.is_empty() { "HEAD" } else { new })? {
        None => Err(invalid("the first commit is not an ancestor of the second")),
        Some(log) if log.len() < 2 => Err(invalid("both ends are the same commit")),
        Some(log) => Ok(log),
    }
}

/// Up to `points` different positions below `count`, as evenly spread as they can be.
fn spread(count: usize, points: usize) -> Vec<usize> {
    let gaps = points.min(count) - 1;
    (0..=gaps).map(|at| (at * (count - 1) + gaps / 2) / gaps).collect()
}

/// The settings of one of this many comparisons.
fn share_out(settings: &Settings, comparisons: usize) -> Settings {
    let mut settings = settings.clone();
    let plan = &mut settings.plan;
    plan.budget = Some(plan.budget.unwrap_or(DEFAULT_BUDGET).div_f64(comparisons as f64));
    plan.may_overrun = true;
    plan.runs = plan.runs.or(plan.max_runs).or(Some(DEFAULT_PAIRS));
    // Every point of a history is a measurement.
    plan.no_skip = true;
    settings
}

enum Attempt {
    /// The comparison, and the snapshot of the point's own commit.
    Measured(Box<Comparison>, Box<Envelope>),
    OwnFailed(String),
    CommonFailed(String),
    Interrupted,
}

fn attempt(
    own: &Commit,
    common: &Commit,
    config: &Config,
    settings: &Settings,
    progress: &mut Progress<'_>,
) -> Result<Attempt, crate::Error> {
    let mut request =
        Request::between(Source::Commit(&common.hash), Source::Commit(&own.hash), settings);
    request.config = Some(config);
    let outcome = crate::run(&request, progress);
    let Outcome { mut comparison, live, base_error, .. } = match outcome {
        _ if settings.plan.is_stopped() => return Ok(Attempt::Interrupted),
        Err(crate::Error::Base { commit, cause }) if own.hash.starts_with(&commit) => {
            return Ok(Attempt::OwnFailed(cause));
        }
        Err(crate::Error::Base { cause, .. }) => return Ok(Attempt::CommonFailed(cause)),
        outcome => outcome?,
    };
    if let Some(live) = &live {
        drop_ignored_params(&mut comparison, [&live.baseline, &live.candidate], &settings.options);
    }
    let candidate = live.map_or_else(|| Envelope::new(Vec::new()), |live| live.candidate);
    if comparison
        .metrics
        .iter()
        .any(|row| row.delta_abs.is_some() && row.verdict != Verdict::Failed)
    {
        return Ok(Attempt::Measured(comparison.into(), candidate.into()));
    }
    let failure =
        candidate.results.iter().find_map(|r| Some(format!("{}: {}", r.label(), r.failure()?)));
    Ok(match (base_error, failure) {
        (Some(crate::Error::Base { cause, .. }), _) => Attempt::CommonFailed(cause),
        (_, Some(cause)) => Attempt::OwnFailed(cause),
        _ => Attempt::OwnFailed("it has no figure in common with the newest commit".into()),
    })
}

/// What one comparison says that bears on the whole history. The figures in a warning about the
/// machine differ from point to point, and the intervals already hold its effect.
fn caveats(comparison: &Comparison) -> impl Iterator<Item = Caveat> {
    let kinds = [CaveatKind::Method, CaveatKind::Layout];
    let lasting = comparison.warnings.iter().filter(move |warning| kinds.contains(&warning.kind));
    let lacking = comparison.base_failed.then(|| {
        let message = "some benchmarks failed in the common commit, so they have no points";
        Caveat::new(CaveatKind::Failure, message)
    });
    lasting.cloned().chain(lacking)
}

/// A program's output may hold secrets, so it is shown as progress and kept out of the report.
fn without_output(cause: &str) -> &str {
    let sentence = cause.lines().next().unwrap_or_default();
    sentence.strip_suffix("; its output ends:").unwrap_or(sentence)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_are_spread_evenly_and_include_both_ends() {
        assert_eq!(spread(16, 4), [0, 5, 10, 15]);
        assert_eq!(spread(21, 8), [0, 3, 6, 9, 11, 14, 17, 20]);
        assert_eq!(spread(3, usize::MAX), [0, 1, 2]);
        assert_eq!(spread(100, 2), [0, 99]);
    }
}
