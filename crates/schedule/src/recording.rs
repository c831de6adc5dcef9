//! Takes the result of a job into the record, and looks at its cases when that is due.

use std::time::Duration;

use iron_envelope::{Benchmark, Kind, Metric, Mode, Values};
use iron_stats::sequential::{FEWEST_TO_RULE_OUT, FIRST_ANALYSIS};
use iron_verdict::{Options, compare_so_far};

use crate::event::{Event, Progress};
use crate::interim::analyse;
use crate::job::{Finding, Job, JobResult, Task};
use crate::method::Obstacle;
use crate::pair::Pair;
use crate::schedule::{Goal, Schedule};
use crate::side::{BySide, Side};

/// Between its planned analyses, a case is looked at after every second pair, and after two pairs more
/// for each time that it has had this many.
const CLEARING_SPACING: usize = 30;

impl Schedule<'_> {
    /// Takes the result of a job that [`Self::next`] named.
    pub fn record(&mut self, job: &Job, mut result: JobResult, progress: &mut Progress<'_>) {
        let group = self.cases[job.places[0].0].group;
        (self.running, self.is_taken) = (self.running - 1, false);
        self.account.spent += if job.is_alone { result.elapsed } else { Duration::ZERO };
        self.groups[group].end(job, &result);
        job.places.iter().for_each(|&(at, _)| self.cases[at].in_flight -= 1);
        if self.plan.is_stopped() {
            return;
        }
        let has_failed = result.values.iter().flatten().any(|r| r.failure().is_some());
        let is_keyed = result.values.iter().flatten().all(|result| result.case.is_some());
        if job.places.len() > 1 && has_failed {
            return self.suspect_all(job, result);
        } else if job.places.len() > 1 && !is_keyed {
            return self.groups[group].group.batch = 1;
        }
        for (number, &(at, restarts)) in job.places.iter().enumerate() {
            let mut finding = result.findings.get(number).cloned().unwrap_or_default();
            let is_clash = has_failed && job.method.mode != Mode::Turns;
            finding.obstacles.splice(..0, is_clash.then_some(Obstacle::Clash));
            let is_current = self.cases[at].restarts == restarts;
            if !is_current || !self.heed(at, job, finding) || !self.cases[at].is_open {
                continue;
            }
            let (case, cost) = (&mut self.cases[at], result.elapsed / job.cases.len() as u32);
            if job.task == Task::WarmUp {
                case.first_cost = cost;
            }
            // A warm-up counts if it fails, and where the budget leaves no other pair.
            let is_last =
                case.runs() == 0 && self.account.budget.is_firm && cost > self.account.time_left();
            if job.task == Task::Pair || job.task == Task::WarmUp && (has_failed || is_last) {
                let id = case.case.id.clone();
                let is_own = |own: &mut Benchmark| own.case.as_ref().is_none_or(|case| *case == id);
                let values =
                    BySide::from_fn(|side| result.values[side].extract_if(.., is_own).collect());
                let pair = self.pair_of(job, &result, values);
                self.append(at, Pair { case: id, ..pair }, progress);
            }
        }
        self.attribute_failures(progress);
    }

    /// Acts on what a job found of a case, and tells whether the job's figures still count.
    fn heed(&mut self, at: usize, job: &Job, Finding { obstacles, size }: Finding) -> bool {
        let case = &mut self.cases[at];
        // Another job may have had the port or the file that it wanted.
        if obstacles.contains(&Obstacle::FailedProbe) && !job.is_alone {
            case.needs_machine = true;
            return false;
        }
        case.size = case.size.or(Some(size));
        for &obstacle in &obstacles {
            if obstacle.resizes() {
                case.resize(size);
            }
            case.change_method(obstacle.method_left(case.method, &self.groups[case.group].group));
        }
        case.obstacles.extend(&obstacles);
        obstacles.is_empty()
    }

    /// Has each case of a job that failed run by itself, since its results cannot be told apart.
    fn suspect_all(&mut self, job: &Job, mut result: JobResult) {
        let failed = |side| result.values[side].drain(..).find(|r| r.failure().is_some());
        let values = BySide::from_fn(failed);
        let places = Vec::from_iter(job.places.iter().map(|&(at, _)| at));
        for &at in &places {
            self.cases[at].is_under_suspicion = self.cases[at].is_open;
        }
        // Where the sides ran at once, that may be all that went wrong.
        if let Some(first) =
            values.iter().flatten().next().filter(|_| job.method.mode == Mode::Turns)
        {
            let case = first.case.clone().unwrap_or(job.cases[0].clone());
            let values = BySide::from_fn(|side| Vec::from_iter(values[side].clone()));
            self.unattributed.push((places, Pair { case, ..self.pair_of(job, &result, values) }));
        }
    }

    fn attribute_failures(&mut self, progress: &mut Progress<'_>) {
        let is_settled = |(places, _): &mut (Vec<usize>, Pair)| {
            places.iter().all(|&at| !self.cases[at].is_under_suspicion)
        };
        for (places, pair) in Vec::from_iter(self.unattributed.extract_if(.., is_settled)) {
            if places.iter().all(|&at| self.cases[at].failed.is_empty()) {
                let own = places.iter().find(|&&at| self.cases[at].case.id == pair.case);
                self.append(*own.unwrap_or(&places[0]), pair, progress);
            }
        }
    }

    fn pair_of(&self, job: &Job, result: &JobResult, mut values: BySide<Vec<Benchmark>>) -> Pair {
        for metric in values.iter_mut().flatten().flat_map(|result| &mut result.metrics) {
            metric.info |= self.plan.counts_only && metric.kind != Kind::Count;
            if !matches!(self.goal, Goal::Snapshot) {
                as_one_run(metric);
            }
        }
        let mut method = job.method;
        method.layout = result.layout;
        Pair {
            case: job.cases[0].clone(),
            first: job.first,
            method,
            cluster: result.cluster,
            elapsed: result.elapsed / job.cases.len() as u32,
            resumption: self.pairing.sitting,
            values,
        }
    }

    fn append(&mut self, at: usize, pair: Pair, progress: &mut Progress<'_>) {
        let case = &mut self.cases[at];
        for side in Side::BOTH {
            for result in pair.values[side].iter().filter(|result| result.failure().is_some()) {
                if case.failed.insert((side, result.label())) {
                    progress(Event::Failed(side, result));
                }
            }
        }
        let group = &mut self.groups[case.group];
        (group.spent, case.is_under_suspicion) = (group.spent + pair.elapsed, false);
        self.record.push(pair);
        case.count_last(&self.record, group.group.limits.most_runs);
        match self.goal {
            Goal::Snapshot => {}
            Goal::Comparison(options) => self.look_at(at, options, progress),
            Goal::Race(options) => {
                self.cases[at].draw = self.coin.f64();
                self.look_at_race(options);
            }
        }
    }

    /// Makes an interim analysis of a case, if one is due. There is one after its first pair, which
    /// decides counts, checks and failures, and then one at each planned number of pairs. The looks
    /// between those find suspects early, and later on clear a case as soon as they can.
    fn look_at(&mut self, at: usize, options: &Options, progress: &mut Progress<'_>) {
        let (case, pairs) = (&self.cases[at], self.cases[at].runs());
        let is_first = case.pairs.iter().rev().nth(1).is_none_or(|&last| last < self.resumed_at);
        if is_first {
            let tests = self.tested_rows(&self.results_of(case)).len();
            self.rows_to_test = self.rows_to_test + tests - case.tests;
            self.cases[at].tests = tests;
        }
        let case = &self.cases[at];
        let is_planned = pairs == 1 || self.analyses_of(case).contains(&pairs);
        let is_due = match pairs < FEWEST_TO_RULE_OUT {
            true => pairs < FIRST_ANALYSIS,
            false => pairs.is_multiple_of(2 * pairs.div_ceil(CLEARING_SPACING)),
        };
        if !case.is_open || self.plan.runs.is_some() || !is_planned && !is_due {
            return;
        }
        let (sides, tests) = (self.results_of(case), self.tests());
        let rows = compare_so_far(&sides.baseline, &sides.candidate, options).metrics;
        let limits = (&self.account, &self.groups[case.group]);
        analyse(&mut self.cases[at], &rows, limits, tests, is_planned);
        if is_planned && pairs > 1 {
            progress(Event::InterimAnalysis { pairs, rows: &rows });
        }
    }
}

/// Joins the runs of a harness that started several processes, since a pair has one run a side.
fn as_one_run(metric: &mut Metric) {
    let is_several = match &metric.values {
        Values::Runs(runs) => runs.len() > 1,
        Values::Summary(_) => true,
        _ => false,
    };
    if is_several {
        let samples = if metric.has_failed() { Vec::new() } else { metric.run_values() };
        metric.values = Values::Runs(vec![samples]);
    }
}
