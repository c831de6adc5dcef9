//! Reads or measures a history of results, and finds its changes.
//!
//! ```no_run
//! use iron_gate::history;
//!
//! let found = history::from_files(&["data.js"], &Default::default(), None, &Default::default())?;
//! for series in &found.series {
//!     println!("{}: {} changes", series.benchmark, series.changes.len());
//! }
//! # Ok::<(), history::Error>(())
//! ```

mod baseline;
mod data_js;
mod error;
mod files;
mod measure;

pub use baseline::from_baseline;
pub use error::Error;
pub use files::from_files;
use iron_baseline::LogEntry;
use iron_history::{History, Revision, Timeline};
use iron_verdict::Options;
pub use measure::measure;

fn revision_of(entry: &LogEntry) -> Revision {
    let mut revision = Revision::of_commit(&entry.commit);
    revision.subject = Some(entry.subject.clone());
    revision
}

/// A history with no series is an error, since an empty report would read as a clean one.
fn conclude(timeline: Timeline<'_>, source: String, options: &Options) -> Result<History, Error> {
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
