//! The JSON of a history. Its names are a contract with scripts, so it has types of its own.

use iron_envelope::Caveat;
use iron_history::{ChangeKind, History};
use iron_verdict::{Direction, Verdict};
use jiff::Timestamp;
use serde::Serialize;

use super::words;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    source: &'a str,
    series: Vec<Series<'a>>,
    skipped: Vec<Skipped<'a>>,
    warnings: &'a [Caveat],
}

#[derive(Serialize)]
struct Series<'a> {
    benchmark: &'a str,
    name: &'a str,
    unit: Option<&'a str>,
    direction: Direction,
    points: Vec<Point<'a>>,
    changes: Vec<Change<'a>>,
    context_changes: Vec<ContextChange<'a>>,
}

#[derive(Serialize)]
struct Point<'a> {
    commit: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<Timestamp>,
    value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    interval: Option<[f64; 2]>,
}

#[derive(Serialize)]
struct Change<'a> {
    commit: Option<&'a str>,
    subject: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<Timestamp>,
    point: usize,
    since: Option<&'a str>,
    since_point: usize,
    range: Range<'a>,
    kind: &'static str,
    before: f64,
    after: f64,
    delta_rel: Option<f64>,
    verdict: Verdict,
    bisect: Option<String>,
}

/// The change very likely lies after the one point, and no later than the other.
#[derive(Serialize)]
struct Range<'a> {
    after: Option<&'a str>,
    after_point: usize,
    up_to: Option<&'a str>,
    up_to_point: usize,
}

#[derive(Serialize)]
struct ContextChange<'a> {
    commit: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<Timestamp>,
    point: usize,
    delta_rel: Option<f64>,
    differences: Vec<Difference<'a>>,
}

#[derive(Serialize)]
struct Difference<'a> {
    key: &'a str,
    before: &'a str,
    after: &'a str,
}

#[derive(Serialize)]
struct Skipped<'a> {
    commit: Option<&'a str>,
    subject: Option<&'a str>,
    reason: &'a str,
}

impl<'a> Report<'a> {
    pub(super) fn of(history: &'a History) -> Self {
        let skipped = history.skipped.iter().map(|skipped| Skipped {
            commit: skipped.revision.commit.as_deref(),
            subject: skipped.revision.subject.as_deref(),
            reason: &skipped.reason,
        });
        Self {
            source: &history.source,
            series: history.series.iter().map(Series::of).collect(),
            skipped: skipped.collect(),
            warnings: &history.caveats,
        }
    }
}

impl<'a> Series<'a> {
    fn of(series: &'a iron_history::Series) -> Self {
        let commit = |at: usize| series.points[at].revision.commit.as_deref();
        let points = series.points.iter().map(|point| Point {
            commit: point.revision.commit.as_deref(),
            file: point.revision.file.as_deref(),
            date: point.revision.date,
            value: point.value,
            interval: point.interval,
        });
        let changes = series.changes.iter().map(|change| Change {
            commit: commit(change.at),
            subject: series.points[change.at].revision.subject.as_deref(),
            date: series.points[change.at].revision.date,
            point: change.at,
            since: commit(change.since),
            since_point: change.since,
            range: Range {
                after: commit(change.bracket[0]),
                after_point: change.bracket[0],
                up_to: commit(change.bracket[1]),
                up_to_point: change.bracket[1],
            },
            kind: if change.kind == ChangeKind::Drift { "drift" } else { "step" },
            before: change.before,
            after: change.after,
            delta_rel: change.delta_rel,
            verdict: change.verdict,
            bisect: words::bisect_command(series, change),
        });
        let context_changes = series.context_changes.iter().map(|change| ContextChange {
            commit: commit(change.at),
            date: series.points[change.at].revision.date,
            point: change.at,
            delta_rel: change.delta_rel,
            differences: (change.differences.iter())
                .map(|fact| Difference { key: &fact.key, before: &fact.before, after: &fact.after })
                .collect(),
        });
        Self {
            benchmark: &series.benchmark,
            name: &series.name,
            unit: series.unit.as_deref(),
            direction: series.direction,
            points: points.collect(),
            changes: changes.collect(),
            context_changes: context_changes.collect(),
        }
    }
}
