//! The rows of one benchmark: each is examined, then classified, and then told whether it gates.

use std::borrow::Cow;

use foldhash::HashMap;
use iron_envelope::{Benchmark, Better, Caveat, CaveatKind, Kind, Metric, Pairing, Values};
use iron_meaning::{restatement, work};

use crate::claims::{Claims, Doubt, Evidence, Finding};
use crate::evidence::{Analysis, weigh};
use crate::limits::Limits;
use crate::matching::{Match, are_paired};
use crate::options::Options;
use crate::row::{Basis, Direction, Row, Verdict};
use crate::rule::Rule;
use crate::ruling::Ruling;
use crate::sides::{Both, describe, stored_basis, values};
use crate::{doubts, reference};

/// The name of the row of a benchmark that has no figures to show.
const WHOLE_RUN: &str = "run";

/// The processor time of a command, and of its server.
const CPU_TIMES: [&str; 3] = ["cpu_time", "server_cpu_time", "server_total_cpu_time"];

/// A benchmark on one side or both.
pub(crate) struct Matched<'a> {
    pub found: &'a Match,
    pub results: Both<'a, Benchmark>,
    pub options: &'a Options,
}

impl<'a> Matched<'a> {
    /// How many of its rows could raise a false alarm.
    pub(crate) fn tests(&self) -> usize {
        if self.results.iter().flatten().any(|result| result.spared) {
            return 0;
        }
        let is_tested = |metrics: Both<'_, Metric>| {
            let [Some(old), Some(new)] = metrics else { return false };
            self.options.filter.keeps(&self.names(&new.name))
                && stored_basis([old, new]).has_posterior()
                && self.direction(metrics).is_some()
        };
        let metrics = self.metrics();
        let originals = self.originals(&metrics);
        let is_counted = |at: usize| originals[at].is_some_and(|at| is_tested(metrics[at]));
        (0..metrics.len()).filter(|&at| is_tested(metrics[at]) && !is_counted(at)).count()
    }

    /// Text has no verdict, so it gets no row; but a change in it may explain the rows.
    pub(crate) fn changed_texts(&self) -> impl Iterator<Item = Caveat> {
        let metrics = self.results[1].into_iter().flat_map(|result| &result.metrics);
        metrics.filter(|new| !new.info).filter_map(|new| {
            let (name, after) = (&new.name, text(new)?);
            let before = text(self.results[0]?.metric(name)?).filter(|&before| before != after)?;
            let message = format!("{}: {name} differs: {before} → {after}", self.found.label);
            Some(Caveat::new(CaveatKind::Context, message))
        })
    }

    /// Appends its rows. `has_base_failed` says that its baseline failed in their live comparison.
    pub(crate) fn add_rows(&self, all: &mut Vec<Row>, has_base_failed: bool, analysis: Analysis) {
        let ruling = Ruling::of(self.found, self.results, has_base_failed, self.options);
        let mut metrics = self.metrics();
        let has_checks = self.results.iter().flatten().any(|result| !result.checks.is_empty());
        if metrics.is_empty()
            && (ruling.verdict.is_some() || has_checks && ruling.wrong_answers.is_empty())
        {
            metrics.push([None, None]);
        }
        let other_work = self.both().and_then(doubts::other_work);
        let first = all.len();
        let examine = |&metrics: &Both<'_, Metric>| {
            let mut row = self.row(metrics, &ruling);
            let mut finding = self.examine(&mut row, metrics, &ruling, analysis);
            if let Finding::Weighed(evidence) = &mut finding {
                evidence.doubts.extend_from_slice(&ruling.lost_checks);
                // More requests that succeed are a gain in themselves, whatever else they change.
                let applies = |_: &&Doubt| !work::is_reliability(&row.name);
                evidence.doubts.extend(other_work.as_ref().filter(applies).cloned());
            }
            if metrics[1].is_some_and(|new| self.is_past_limit(&mut row, new, analysis)) {
                finding = Finding::Ruled(Verdict::Failed);
            }
            all.push(row);
            finding
        };
        let findings = Vec::from_iter(metrics.iter().map(examine));

        // A row that restates another is no new evidence, so it is classified by that row's.
        let rows = &mut all[first..];
        let originals = match ruling.verdict {
            Some(_) => vec![None; metrics.len()],
            None => self.originals(&metrics),
        };
        for (at, &original) in originals.iter().enumerate() {
            let original = original.filter(|_| !rows[at].has(CaveatKind::Limit));
            findings[original.unwrap_or(at)].classify(&mut rows[at]);
            rows[at].restates = original.map(|at| rows[at].name.clone());
            if original.is_none() {
                findings[at].explain(&mut rows[at]);
            }
            for caveat in &ruling.caveats {
                // Why a benchmark was left undecided says nothing of its rows that were decided.
                if caveat.kind != CaveatKind::Undecided || rows[at].is_open() {
                    rows[at].warn(caveat.kind, &caveat.message);
                }
            }
        }
        // A lost check may hide a wrong answer, which no accepted slowdown excuses.
        if ruling.lost_checks.is_empty() {
            self.exempt(rows, &originals);
        }

        // The filter comes last, so that it cannot change the verdict of a row that it keeps. Nor
        // can it hide a live command that failed before it gave any row.
        let has_failed_early = |result: &&Benchmark| {
            result.failure().is_some() && result.metrics.is_empty() && result.pairing.is_some()
        };
        if !self.results.iter().flatten().any(has_failed_early) {
            let is_left_out = |row: &mut Row| !self.options.filter.keeps(&self.names(&row.name));
            all.extract_if(first.., is_left_out).for_each(drop);
        }
        // A wrong answer is a row of its own, beside any row of its benchmark that is kept.
        let has_rows = all.len() > first;
        for (check, difference) in &ruling.wrong_answers {
            let mut row =
                Row { name: check.clone(), basis: None, ..self.row([None, None], &ruling) };
            Finding::Ruled(Verdict::Failed).classify(&mut row);
            row.caveats = [std::slice::from_ref(difference), &ruling.caveats].concat();
            all.extend((has_rows || self.options.filter.keeps(&self.names(check))).then_some(row));
        }
    }

    /// Whether the candidate's figure is shown to be past a limit. The row says if it seems to be.
    fn is_past_limit(&self, row: &mut Row, new: &Metric, analysis: Analysis) -> bool {
        let rules = self.options.rules.iter().filter(|rule| rule.matches(&self.names(&new.name)));
        let is_live = || self.results[1].is_some_and(|result| result.pairing.is_some());
        let is_unmeasured = self.results[1].is_some_and(|result| result.spared);
        for bound in rules.flat_map(|rule| &rule.bounds).filter(|_| !is_unmeasured) {
            let Some(is_shown) = bound.is_passed_by(new, &values(new), analysis.tests) else {
                continue;
            };
            let is_early = new.kind != Kind::Count
                && is_live()
                && row.run_counts[1] < Pairing::FEWEST_TO_JUDGE;
            let way = if bound.is_max { "above" } else { "below" };
            match is_shown && !is_early {
                true => row.warn(
                    CaveatKind::Limit,
                    format!("its {} is {way} the limit of {bound}", new.name),
                ),
                false => {
                    let message =
                        format!("it seems {way} its limit of {bound}, but that may be noise");
                    row.warn(CaveatKind::Undecided, message);
                }
            }
        }
        row.has(CaveatKind::Limit)
    }

    /// The metrics that a rule matches, and that have a row.
    pub(crate) fn matched_by(&self, rule: &Rule) -> Vec<&'a Metric> {
        let latest = self.metrics().into_iter().filter_map(|[old, new]| new.or(old));
        latest.filter(|metric| rule.matches(&self.names(&metric.name))).collect()
    }

    fn row(&self, metrics: Both<'_, Metric>, ruling: &Ruling) -> Row {
        let name = metrics[1].or(metrics[0]).map_or(WHOLE_RUN, |metric| &metric.name);
        let latest = self.results[1].or(self.results[0]);
        Row {
            direction: self.direction(metrics).into(),
            hot: self.options.hot.finds(&self.names(name)),
            positions: self.found.positions.map(|position| position.map(|at| at as u32)),
            params: latest.map(|result| result.params.clone()).unwrap_or_default(),
            case: self.results.iter().flatten().rev().find_map(|result| result.case.clone()),
            method: self.pairing().and_then(|pairing| pairing.method),
            changed_checks: ruling.changed_checks.clone(),
            basis: ruling.is_spared.then_some(Basis::SameCode),
            ..Row::new(&self.found.label, name)
        }
    }

    /// Writes a row's figures on it, and finds what they amount to.
    fn examine(
        &self,
        row: &mut Row,
        [old, original]: Both<'_, Metric>,
        ruling: &Ruling,
        analysis: Analysis,
    ) -> Finding {
        let new = original.and_then(|new| match old {
            Some(old) if old.unit != new.unit => {
                new.converted_to(old.unit.as_deref()).map(Cow::Owned)
            }
            _ => Some(Cow::Borrowed(new)),
        });
        describe(row, [old, new.as_deref()]);
        let (old, new, results) = match (old, new.as_deref(), self.both()) {
            _ if let Some(verdict) = ruling.verdict => return Finding::Ruled(verdict),
            (None, None, _) => return Finding::Weighed(Evidence::of(Claims::UNCHANGED)),
            (Some(old), Some(new), Some(results))
                if row.baseline.and(row.candidate).is_some() && !new.has_failed() =>
            {
                (old, new, results)
            }
            _ => return Finding::Ruled(without_two_figures(row, [old, original])),
        };
        if old.has_failed() {
            row.warn(CaveatKind::Incomplete, "some runs of the baseline gave no value for it");
        }
        if old.better.zip(new.better).is_some_and(|(old, new)| old != new) {
            let message = "the sides disagree on which way is better; the candidate's word counts";
            row.warn(CaveatKind::Direction, message);
        }
        let (metrics, limits) =
            ([old, new], Limits::of([old, new], &self.names(&new.name), self.options));
        row.reference_delta_rel = reference::change(metrics);
        let mut evidence = weigh(row, metrics, self.pairing(), limits, analysis);
        let doubts = [
            // A floor that the user states is taken at its word.
            doubts::wide_floor(row, limits).filter(|_| self.options.noise_floor.is_none()),
            doubts::moved_reference(row, limits),
            doubts::short_runs(metrics),
            doubts::slow_samples(row, results, metrics, limits),
            doubts::too_small(row),
        ];
        evidence.doubts.extend(doubts.into_iter().flatten());
        if row.direction == Direction::Unknown && has_moved_far(row, limits) {
            let message = "it moved far, and may be a loss; say which way is better with \
                           --higher-is-better or --lower-is-better";
            row.warn(CaveatKind::Direction, message);
        }
        Finding::Weighed(evidence)
    }

    /// Marks the rows that do not gate. A failure always gates, since no slowdown that was
    /// intended can excuse a crash or a wrong answer.
    fn exempt(&self, rows: &mut [Row], originals: &[Option<usize>]) {
        let exempt = |row: &mut Row, reason: &str| {
            row.gates = false;
            row.warn(CaveatKind::NotGating, reason);
        };
        // To spend more processor time in order to finish sooner is what parallel code is for.
        let is_sooner =
            rows.iter().any(|row| row.name == "wall_time" && row.verdict == Verdict::Improvement);
        for row in rows.iter_mut().filter(|row| row.verdict != Verdict::Failed) {
            let notes = Vec::from_iter(self.options.accept.notes(&self.names(&row.name)));
            for note in notes {
                exempt(row, note.unwrap_or("accepted as an intended change"));
            }
            let is_exempt = |rule: &Rule| rule.is_exempt && rule.matches(&self.names(&row.name));
            if self.options.rules.iter().any(is_exempt) {
                exempt(row, "a rule in iron.toml takes it out of the gate");
            }
            if is_sooner && row.verdict <= Verdict::Inconclusive && CPU_TIMES.contains(&&*row.name)
            {
                exempt(row, "it does not gate, because wall time improved");
            }
        }
        for (at, &original) in originals.iter().enumerate() {
            let follows = rows[at].gates && rows[at].verdict != Verdict::Failed;
            if let Some(original) = original.filter(|&other| follows && !rows[other].gates) {
                let reason = format!("it restates {}, which does not gate", rows[original].name);
                exempt(&mut rows[at], &reason);
            }
        }
    }

    /// The metrics that are to be compared, matched by name, in the baseline's order.
    fn metrics(&self) -> Vec<Both<'a, Metric>> {
        let [old, new] = self.results.map(|result| result.map_or(&[][..], |r| &r.metrics));
        let mut both: Vec<Both<'_, Metric>> = Vec::with_capacity(old.len());
        if old.iter().map(|m| &m.name).eq(new.iter().map(|m| &m.name)) {
            both.extend(old.iter().zip(new).map(|(old, new)| [Some(old), Some(new)]));
        } else {
            let mut unmatched = HashMap::from_iter(new.iter().map(|m| (m.name.as_str(), m)));
            both.extend(old.iter().map(|old| [Some(old), unmatched.remove(old.name.as_str())]));
            let added = new.iter().filter(|new| unmatched.contains_key(new.name.as_str()));
            both.extend(added.map(|new| [None, Some(new)]));
        }
        both.retain(|sides @ [old, new]| {
            let has_number = sides.iter().flatten().any(|metric| text(metric).is_none());
            has_number && !new.or(*old).is_some_and(|metric| metric.info)
        });
        both
    }

    /// For each of `metrics`, the position of the one that it restates.
    fn originals(&self, metrics: &[Both<'_, Metric>]) -> Vec<Option<usize>> {
        let is_measure = |[_, new]: &&Both<'_, Metric>| new.is_some_and(|m| m.kind != Kind::Count);
        if metrics.iter().filter(is_measure).count() < 2 {
            return vec![None; metrics.len()];
        }
        let candidates = metrics.iter().map(|&[old, new]| {
            let sides = Some([old?, new?]).filter(|&sides| restatement::is_eligible(sides))?;
            Some((sides, self.direction([old, new])?))
        });
        restatement::originals(&Vec::from_iter(candidates))
    }

    fn direction(&self, metrics: Both<'_, Metric>) -> Option<Better> {
        let of = |metric: &&Metric| self.options.direction_in(&self.names(&metric.name), metric);
        metrics.iter().flatten().rev().find_map(of)
    }

    fn both(&self) -> Option<[&'a Benchmark; 2]> {
        Some([self.results[0]?, self.results[1]?])
    }

    fn pairing(&self) -> Option<&'a Pairing> {
        self.both().filter(|[old, new]| are_paired(old, new))?[1].pairing.as_deref()
    }

    /// The names by which a pattern can pick a row.
    fn names<'b>(&'b self, metric: &'b str) -> [&'b str; 3] {
        let name = self.results[1].or(self.results[0]).map_or("", |result| &result.name);
        [&self.found.label, name, metric]
    }
}

fn text(metric: &Metric) -> Option<&str> {
    if let Values::Text(text) = &metric.values { Some(text) } else { None }
}

/// Whether the row's change is large, beyond its threshold, and more than its own noise.
fn has_moved_far(row: &Row, limits: Limits) -> bool {
    let is_far = match (row.delta_rel, row.delta_abs) {
        (Some(change), _) => {
            limits.is_large(change.abs(), row.baseline.unwrap_or(0.0))
                && Some(change.abs()) > row.band
        }
        (None, change) => change.is_some_and(|change| change.abs() > limits.resolution),
    };
    is_far && row.interval.is_none_or(|[low, high]| low * high > 0.0)
}

/// The verdict on a row that lacks a usable figure on one side or both.
fn without_two_figures(row: &mut Row, [old, new]: Both<'_, Metric>) -> Verdict {
    let Some(new) = new else { return Verdict::Missing };
    let has_figure = |metric: &Metric| metric.centre().is_some();
    let (verdict, kind, message) = match old {
        _ if text(new).is_some() => {
            (Verdict::Failed, CaveatKind::Failure, "the candidate gave text in place of a number")
        }
        Some(old) if new.has_failed() && old.has_failed() && has_figure(new) >= has_figure(old) => {
            // A figure that the baseline never gave has nothing to lose.
            row.gates = has_figure(old);
            (Verdict::Unknown, CaveatKind::Incomplete, "both sides gave a value that is not finite")
        }
        _ if new.has_failed() => {
            (Verdict::Failed, CaveatKind::Failure, "a run gave no finite value for it")
        }
        Some(old) if has_figure(old) => {
            let [from, to] = [new, old].map(|metric| metric.unit.as_deref().unwrap_or("no unit"));
            let value = new.centre().unwrap_or_default();
            let message =
                format!("the candidate is {value} {from}, which cannot be converted to {to}");
            row.warn(CaveatKind::Unit, message);
            return Verdict::Unknown;
        }
        _ => return Verdict::New,
    };
    row.warn(kind, message);
    verdict
}
