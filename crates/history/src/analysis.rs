//! Judges one series: which of its points can be compared, and what each move means.

use std::cmp::Ordering;

use foldhash::HashMap;
use iron_stats::median_of;
use iron_verdict::{Direction, Verdict};

use crate::context::{Context, DistinctContexts};
use crate::detect::{self, Move, Observation};
use crate::history::relative_change;
use crate::threshold::Threshold;
use crate::{Change, ChangeKind, ContextChange, Point, Series};

/// How many points on each side of a change of context give its two levels.
const NEIGHBOURS: usize = 5;

/// A series, with what the analysis needs to know of it.
#[derive(Debug)]
pub(crate) struct Track {
    pub series: Series,
    /// One for each point.
    pub origins: Vec<Origin>,
    pub threshold: Threshold,
    /// Every value is exact, so even a single point can show a change.
    pub is_count: bool,
}

/// Where a point came from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Origin {
    /// The number of its snapshot, or how many commits it lies after the common one.
    pub position: f64,
    /// The number of its snapshot. Live points have none, since their context cancels.
    pub context: Option<usize>,
    pub workload: Option<usize>,
}

impl Track {
    /// Adds a point in its place, unless converting its unit made it overflow.
    pub(crate) fn push(&mut self, mut point: Point, origin: Origin) {
        if point.value.is_finite() {
            point.interval = point.interval.map(|edges| edges.map(|e| e.clamp(f64::MIN, f64::MAX)));
            let at = self.origins.partition_point(|known| known.position <= origin.position);
            self.series.points.insert(at, point);
            self.origins.insert(at, origin);
        }
    }

    pub(crate) fn analyse(mut self, distinct: &DistinctContexts) -> Series {
        let mut workload = self.origins.iter().find_map(|origin| origin.workload);
        let context_of = |origin: &Origin| {
            workload = origin.workload.or(workload);
            distinct.of(origin.context, workload)
        };
        let contexts: Vec<Context> = self.origins.iter().map(context_of).collect();
        let mut marks = Vec::new();
        let mut changes = Vec::new();
        for members in self.comparable_groups(&contexts, distinct, &mut marks) {
            let observations: Vec<_> = members.iter().map(|&at| self.observation(at)).collect();
            let moves = detect::moves(&observations, self.threshold).into_iter();
            let in_series = moves.map(|(found, bracket)| self.change(&found, bracket, &members));
            changes.extend(in_series.filter(|change| {
                change.kind == ChangeKind::Drift || contexts[change.since] == contexts[change.at]
            }));
        }
        changes.sort_by_key(|change| change.at);
        (self.series.changes, self.series.context_changes) = (changes, marks);
        self.series
    }

    /// Sorts the points by context, so that machines that take turns each keep their own level.
    /// A new context that leaves the level where it was joins the group before it. Otherwise
    /// every update of the system would hide a slow drift.
    fn comparable_groups(
        &self,
        contexts: &[Context],
        distinct: &DistinctContexts,
        marks: &mut Vec<ContextChange>,
    ) -> Vec<Vec<usize>> {
        let level = |points: &[Point]| median_of(points.iter().map(|point| point.value));
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut group_of: HashMap<Context, usize> = HashMap::default();
        let (mut previous_start, mut start) = (0, 0);
        for run in contexts.chunk_by(PartialEq::eq) {
            let (context, end) = (run[0], start + run.len());
            let mut inherited = None;
            if start > 0 {
                let points = &self.series.points;
                let first = start.saturating_sub(NEIGHBOURS).max(previous_start);
                let before = level(&points[first..start]);
                let after = level(&points[start..end.min(start + NEIGHBOURS)]);
                let differences = distinct.differences(contexts[start - 1], context);
                let delta_rel = relative_change(before, after);
                marks.push(ContextChange { at: start, differences, delta_rel });
                if !self.threshold.is_exceeded(before, after) {
                    inherited = Some(group_of[&contexts[start - 1]]);
                }
            }
            let group = *group_of.entry(context).or_insert(inherited.unwrap_or(groups.len()));
            if group == groups.len() {
                groups.push(Vec::new());
            }
            groups[group].extend(start..end);
            (previous_start, start) = (start, end);
        }
        groups
    }

    fn observation(&self, at: usize) -> Observation {
        let Point { value, interval, .. } = self.series.points[at];
        let interval = interval.or(self.is_count.then_some([value; 2]));
        Observation { position: self.origins[at].position, value, interval }
    }

    fn change(&self, found: &Move, bracket: [usize; 2], members: &[usize]) -> Change {
        let Move { kind, before, after, .. } = *found;
        let verdict = match (self.series.direction, after > before) {
            (Direction::Unknown, _) => Verdict::Unknown,
            (Direction::Lower, true) | (Direction::Higher, false) => Verdict::Regression,
            (Direction::Lower, false) | (Direction::Higher, true) => Verdict::Improvement,
        };
        let (since, at) = (members[found.since], members[found.at]);
        Change {
            kind,
            since,
            at,
            bracket: bracket.map(|at| members[at]),
            before,
            after,
            delta_rel: relative_change(before, after),
            verdict,
        }
    }
}

/// The series that ended up worst come first, and those in which nothing changed come last.
pub(crate) fn worst_first(a: &Series, b: &Series) -> Ordering {
    (a.changes.is_empty().cmp(&b.changes.is_empty())).then_with(|| loss(b).total_cmp(&loss(a)))
}

/// The net loss as a log ratio, so that rates and times rank alike.
fn loss(series: &Series) -> f64 {
    // The bound keeps a move from or to zero finite, so that a later one can cancel it.
    const LARGEST: f64 = 100.0;
    let of_change = |change: &Change| {
        let size = change.delta_rel.map_or(LARGEST, |delta| delta.max(-1.0).ln_1p().abs());
        match change.verdict {
            Verdict::Regression => size.min(LARGEST),
            Verdict::Improvement => -size.min(LARGEST),
            _ => 0.0,
        }
    };
    series.changes.iter().map(of_change).sum()
}
