//! Gathers snapshots and live comparisons into series.

use std::sync::Arc;

use foldhash::HashMap;
use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope, Kind, Metric, Values, unit};
use iron_matching::{Params, find_param, labels_apart_from};
use iron_verdict::{Basis, Comparison, Options, Row};

use crate::analysis::{self, Origin, Track};
use crate::context::Contexts;
use crate::threshold::Threshold;
use crate::{History, Point, Revision, Series, Skipped};

/// A history that is being gathered, oldest revision first. It keeps only a few numbers of each
/// result, so a long history need not be in memory at once.
///
/// ```
/// use iron_envelope::{Benchmark, Envelope, Metric};
/// use iron_history::{Revision, Timeline};
/// use iron_verdict::{Options, Verdict};
///
/// let options = Options::default();
/// let mut timeline = Timeline::new(&options);
/// for (at, time) in [100.0, 101.0, 99.0, 100.5, 131.0, 129.0, 130.0].into_iter().enumerate() {
///     let metric = Metric::from_value("time", time).with_unit("ms");
///     let snapshot = Envelope::new(vec![Benchmark::new("parse").with_metric(metric)]);
///     timeline.add_snapshot(Revision::of_commit(format!("{at:040x}")), &snapshot);
/// }
/// let change = &timeline.analyse().series[0].changes[0];
/// assert_eq!((change.at, change.verdict), (4, Verdict::Regression));
/// ```
#[derive(Debug)]
pub struct Timeline<'a> {
    options: &'a Options,
    tracks: Vec<Track>,
    /// The tracks of each benchmark's label. It has one for each metric and kind of unit.
    by_label: HashMap<String, Vec<usize>>,
    contexts: Contexts,
    history: History,
    /// The ignored params that no result has had so far.
    unseen_params: Vec<&'a String>,
    snapshots: usize,
    failed_results: usize,
    dirty_snapshots: usize,
}

impl<'a> Timeline<'a> {
    /// An empty history. The options give the filter, the directions, the tolerance and the params
    /// to ignore.
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            tracks: Vec::new(),
            by_label: HashMap::default(),
            contexts: Contexts::default(),
            history: History::default(),
            unseen_params: options.ignore_params.iter().collect(),
            snapshots: 0,
            failed_results: 0,
            dirty_snapshots: 0,
        }
    }

    /// Adds a point for each figure of a snapshot. Failed and spared results give none.
    pub fn add_snapshot(&mut self, revision: Revision, snapshot: &Envelope) {
        // Some of a history's files may have been saved with their secrets, and others without.
        let snapshot = &*snapshot.redacted();
        let revision = Arc::new(revision);
        let context = self.contexts.add(snapshot);
        let position = self.snapshots as f64;
        self.snapshots += 1;
        self.dirty_snapshots += usize::from(snapshot.dirty);
        let ignored = &self.options.ignore_params;
        let results = snapshot.results.iter().zip(labels_apart_from(&snapshot.results, ignored));
        for (result, label) in results.filter(|(own, _)| !own.unimplemented && !own.spared) {
            // The hash of a workload covers its params, and so changes with an ignored one.
            let params = result.known_params().collect();
            let found = ignored.iter().filter(|name| find_param(&params, name).is_some());
            let found = Vec::from_iter(found);
            let workload = result.workload.as_deref().filter(|_| found.is_empty());
            let workload = workload.map(|hash| self.contexts.workload(hash));
            self.unseen_params.retain(|name| !found.contains(name));
            let is_figure = |m: &&Metric| !m.info && !matches!(m.values, Values::Text(_));
            for metric in result.metrics.iter().filter(is_figure) {
                if !self.options.filter.keeps(&[&label, &result.name, &metric.name]) {
                    continue;
                }
                let is_sound = result.failure().is_none() && !metric.has_failed();
                let Some(value) = metric.centre().filter(|_| is_sound) else {
                    self.failed_results += 1;
                    continue;
                };
                let (track, factor) = self.track(&label, &result.name, metric);
                track.is_count &= metric.kind == Kind::Count;
                let point = Point {
                    revision: Arc::clone(&revision),
                    value: value * factor,
                    interval: None,
                };
                track.push(point, Origin { position, context: Some(context), workload });
            }
        }
    }

    /// Adds a point for each row of a live comparison of `revision` with `common`, in any order.
    /// `offset` is how many commits `revision` lies after `common`, and `candidate` is its snapshot.
    /// Only the ratio is kept, so the machine's drift from one comparison to the next cancels.
    pub fn add_comparison(
        &mut self,
        common: &Revision,
        revision: Revision,
        offset: isize,
        comparison: &Comparison,
        candidate: &Envelope,
    ) {
        let revision = Arc::new(revision);
        let origin = |position| Origin { position, context: None, workload: None };
        for row in comparison.metrics.iter().filter(|row| row.restates.is_none()) {
            let delta = if row.basis == Some(Basis::SameCode) { Some(0.0) } else { row.delta_abs };
            let (Some(baseline), Some(delta), Some((result, metric))) =
                (row.baseline, delta, source_of(row, candidate))
            else {
                self.failed_results += usize::from(row.verdict == iron_verdict::Verdict::Failed);
                continue;
            };
            let mut metric = metric.clone();
            metric.unit.clone_from(&row.unit);
            let (track, factor) = self.track(&row.benchmark, &result.name, &metric);
            track.series.direction = row.direction;
            if track.series.points.is_empty() {
                let value = baseline * factor;
                let revision = Arc::new(common.clone());
                track.push(Point { revision, value, interval: Some([value; 2]) }, origin(0.0));
            }
            let Some(at) = track.origins.iter().position(|origin| origin.position == 0.0) else {
                continue;
            };
            let level = track.series.points[at].value;
            let scaled = |change: f64| level + level.abs() * change;
            let value = row.delta_rel.map_or(level + delta * factor, scaled);
            // A count or a spared row is exact. A single value is known only to within its threshold.
            let margin = if metric.kind == Kind::Count { 0.0 } else { row.band.unwrap_or(0.0) };
            let assumed = [value - value.abs() * margin, value + value.abs() * margin];
            let interval = Some(row.interval.map_or(assumed, |edges| edges.map(scaled)));
            let point = Point { revision: Arc::clone(&revision), value, interval };
            track.push(point, origin(offset as f64));
        }
    }

    /// Records a revision that gave no figures.
    pub fn skip(&mut self, revision: Revision, reason: impl Into<String>) {
        self.history.skipped.push(Skipped { revision, reason: reason.into() });
    }

    /// Records something that a reader should know about the history.
    pub fn warn(&mut self, caveat: Caveat) {
        caveat.add_to(&mut self.history.caveats);
    }

    /// Finds the changes of every series.
    pub fn analyse(mut self) -> History {
        if self.failed_results > 0 {
            let message = format!("figures left out because they failed: {}", self.failed_results);
            self.warn(Caveat::new(CaveatKind::Failure, message));
        }
        if let Some(name) = self.unseen_params.first().filter(|_| self.snapshots > 0) {
            self.warn(Caveat::new(CaveatKind::Context, format!("no row has the param `{name}`")));
        }
        if self.dirty_snapshots > 0 {
            let message = format!(
                "snapshots that had uncommitted changes, so that their commit may not be the \
                 cause: {}",
                self.dirty_snapshots
            );
            self.warn(Caveat::new(CaveatKind::Dirty, message));
        }
        let Self { tracks, contexts, mut history, .. } = self;
        let contexts = contexts.into_distinct(&mut history.caveats);
        let tracks = tracks.into_iter().filter(|track| !track.series.points.is_empty());
        history.series = tracks.map(|track| track.analyse(&contexts)).collect();
        history.series.sort_by(analysis::worst_first);
        history
    }

    /// The track that this metric continues, and the factor that converts it to the track's unit.
    fn track(&mut self, label: &str, name: &str, metric: &Metric) -> (&mut Track, f64) {
        let continues = |&at: &usize| {
            let series = Some(&self.tracks[at].series).filter(|s| s.name == metric.name)?;
            let [from, to] = [&metric.unit, &series.unit].map(|u| u.as_deref().unwrap_or(""));
            Some((at, unit::factor(from, to)?))
        };
        let known = self.by_label.get(label).and_then(|tracks| tracks.iter().find_map(continues));
        if let Some((at, factor)) = known {
            return (&mut self.tracks[at], factor);
        }
        let series = Series {
            benchmark: label.to_owned(),
            filter: name.to_owned(),
            ignored_params: self.options.ignore_params.clone(),
            name: metric.name.clone(),
            unit: metric.unit.clone(),
            direction: self.options.direction_in(&[label, name, &metric.name], metric).into(),
            points: Vec::new(),
            changes: Vec::new(),
            context_changes: Vec::new(),
        };
        // A measured noise floor is that of two single snapshots. A level rests on many of them.
        let mut without_floor = metric.clone();
        without_floor.noise = None;
        let rounding = metric.print_step.filter(|_| metric.kind != Kind::Count).unwrap_or(0.0);
        let threshold = Threshold {
            relative: self.options.band(&without_floor),
            absolute: metric.resolution.unwrap_or(0.0).max(rounding),
        };
        self.by_label.entry(label.to_owned()).or_default().push(self.tracks.len());
        let is_count = metric.kind == Kind::Count;
        (self.tracks.push_mut(Track { series, origins: Vec::new(), threshold, is_count }), 1.0)
    }
}

fn source_of<'a>(row: &Row, candidate: &'a Envelope) -> Option<(&'a Benchmark, &'a Metric)> {
    let result = candidate.results.get(row.positions[1]? as usize)?;
    let metric = result.metric(&row.name)?;
    (result.failure().is_none() && !metric.has_failed()).then_some((result, metric))
}
