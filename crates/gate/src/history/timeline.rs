//! The steps that every source of a history shares.

use iron_baseline::Commit;
use iron_history::{History, Revision, Timeline};
use iron_verdict::Options;
use jiff::Timestamp;

use super::Error;

pub(super) fn revision_of(commit: &Commit) -> Revision {
    let mut revision = Revision::of_commit(&commit.hash);
    revision.subject = Some(commit.subject.clone());
    revision.parent = commit.parents.first().cloned();
    revision.date = Timestamp::from_second(commit.time).ok();
    revision
}

/// A history with no series is an error, since an empty report would read as a clean one.
pub(super) fn conclude(
    timeline: Timeline<'_>,
    source: String,
    options: &Options,
) -> Result<History, Error> {
    let mut history = timeline.analyse();
    match history.skipped.pop() {
        Some(skipped) if history.series.is_empty() && options.filter.is_empty() => {
            Err(Error::AllSkipped(skipped.reason))
        }
        _ if history.series.is_empty() && options.filter.is_empty() => Err(Error::Empty(source)),
        _ if history.series.is_empty() => Err(Error::NoMatch(source)),
        last => {
            history.skipped.extend(last);
            history.source = source;
            Ok(history)
        }
    }
}
