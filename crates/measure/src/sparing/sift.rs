//! Sorts the cases of one workload into the spared and the reached.

use std::mem;
use std::time::{Duration, Instant};

use iron_envelope::{Benchmark, CaseId, Failure};
use iron_harness::Size;
use iron_reach::{Footprint, Reason, Sieve};
use iron_schedule::{BySide, Plan, Side};
use iron_verdict::Rule;

use super::figures::{Figures, have_same_rows};
use super::findings::Sparing;
use super::watched::{WatchOrder, WatchedPair, WatchedTrees};
use crate::built::BuiltWorkload;
use crate::pair::case_of;
use crate::planned::PlannedWorkload;

/// Noise can put two runs far apart, but hardly this many times over.
const MOST_TRIES: usize = 3;

/// Keeps a filter within the limit on a command's length.
pub(super) const LARGEST_BATCH: usize = 48;

const FAILED: &str = "it failed while iron was watching it";
const APART: &str =
    "its two sides gave different results, though iron saw it use nothing that differs";
const LIMITED: &str = "it has a limit, which only measuring can check";
const OUT_OF_TIME: &str = "the time budget ran out before iron could watch it";
const IN_COMPANY: &str =
    "it ran in one process with a reached benchmark, and telling the two apart took too long";

/// How the cases of one workload are watched.
pub(super) struct Sifter<'s, 'a> {
    pub planned: &'s PlannedWorkload<'a>,
    pub sides: BySide<&'s BuiltWorkload<'a>>,
    pub watched: &'s mut WatchedTrees,
    pub plan: &'s Plan,
    pub size: Size,
    /// The most cases in one process.
    pub batch: usize,
    /// The size of a short run, where the user's own command would have all cases in one process.
    pub size_in_company: Option<Size>,
    /// The two sides may run at the same time.
    pub is_parallel: bool,
    /// How much longer runs that spare nothing may go on in the whole suite.
    pub patience: &'s mut Duration,
    /// No run begins after this, where the budget is firm.
    pub deadline: Option<Instant>,
    pub rules: &'s [Rule],
}

impl Sifter<'_, '_> {
    /// Gives whether every run succeeded.
    pub(super) fn sift(mut self, cases: &[CaseId], sparing: &mut Sparing) -> bool {
        let mut sieve = Sieve::new(cases.iter().map(CaseId::label).collect(), self.batch);
        let mut figures = Vec::from_iter(cases.iter().map(|_| Figures::default()));
        let (mut has_run, mut is_sound) = (vec![false; cases.len()], true);
        while let Some(group) = sieve.next_group().filter(|_| !self.plan.is_stopped()) {
            let needs_quiet = figures[group[0]].runs > 0;
            if self.is_out_of_time() {
                group.iter().for_each(|&at| sieve.reach(at, [Reason::unseen(OUT_OF_TIME)]));
                continue;
            }
            if self.patience.is_zero() && has_run[group[0]] && !needs_quiet {
                group.iter().for_each(|&at| sieve.reach(at, [Reason::unseen(IN_COMPANY)]));
                continue;
            }
            // pytest's first run has shown what the earlier cases leave behind for these.
            let size =
                Size { skips_siblings: has_run[group[0]] && self.names_its_cases(), ..self.size };
            group.iter().for_each(|&at| has_run[at] = true);
            let (began, ids) = (Instant::now(), ids_of(&group, cases));
            let order = self.order(&ids, size, needs_quiet);
            let mut pair =
                self.run(WatchOrder { may_cut_short: self.may_cut_short(&ids), ..order });
            is_sound &= !pair.has_failed();
            if let [case] = &ids[..]
                && self.is_true_failure(&pair, &ids)
            {
                sparing.fail(case, self.finished(pair.results));
                continue;
            }
            let untouched = untouched(&mut sieve, &group, &pair);
            if untouched.is_empty() && cases.len() > 1 {
                *self.patience = self.patience.saturating_sub(began.elapsed());
            }
            let mut apart = Vec::new();
            for at in untouched {
                let results = take_results(&mut pair, &cases[at]);
                figures[at].add(&results, self.is_harness());
                match (have_same_rows(&results), figures[at].are_apart()) {
                    // The harness may have missed its name, so it is left to be measured.
                    (true, false) if results.candidate.is_empty() => {}
                    (true, false) => match self.finished(results) {
                        results if self.has_limit(&results.candidate) => {
                            sieve.reach(at, [Reason::unseen(LIMITED)])
                        }
                        results => sparing.spare(&cases[at], results),
                    },
                    (true, true) if figures[at].runs < MOST_TRIES => apart.push(at),
                    _ => sieve.reach(at, [Reason::unseen(APART)]),
                }
            }
            sieve.retry(apart);
            let footprints = BySide::from_fn(|side| mem::take(&mut pair.traces[side].footprint));
            sparing.note_run(ids, footprints);
        }
        if let Some(size) = self.size_in_company {
            for batch in Vec::from_iter(0..cases.len()).chunks(LARGEST_BATCH) {
                self.check_in_company(batch.to_vec(), cases, size, &mut sieve);
            }
        }
        cases.iter().zip(sieve.finish()).for_each(|(case, reasons)| sparing.reach(case, reasons));
        is_sound
    }

    /// A reached case may leave something in its process that slows a later one, which then runs
    /// no changed code itself. Only the later case's figures can show that.
    fn check_in_company(
        &mut self,
        mut group: Vec<usize>,
        cases: &[CaseId],
        size: Size,
        sieve: &mut Sieve<'_>,
    ) {
        let Some(&first) = group.iter().find(|&&at| sieve.is_reached(at)) else { return };
        let mut figures = Vec::from_iter(cases.iter().map(|_| Figures::default()));
        group.retain(|&at| at >= first);
        for tries in 0..MOST_TRIES {
            while group.pop_if(|&mut last| sieve.is_reached(last)).is_some() {}
            if group.is_empty() || self.plan.is_stopped() {
                return;
            }
            if self.is_out_of_time() {
                break;
            }
            let ids = ids_of(&group, cases);
            let mut pair = self.run(self.order(&ids, size, tries > 0));
            if pair.has_failed() {
                break;
            }
            group.retain(|&at| {
                figures[at].add(&take_results(&mut pair, &cases[at]), true);
                sieve.is_reached(at) || figures[at].are_apart()
            });
        }
        group.retain(|&at| !sieve.is_reached(at));
        group.into_iter().for_each(|at| sieve.reach_after_another(at));
    }

    /// Watching can break a program, but then it does so every time. A failure that does not come
    /// again is the benchmark's own, and measuring might never meet it.
    fn is_true_failure(&mut self, pair: &WatchedPair, cases: &[CaseId]) -> bool {
        let mut failures = pair.results.iter().flatten().filter_map(Benchmark::failure);
        pair.has_failed()
            && failures.next().is_some_and(|failure| failure != Failure::Timeout)
            && !self.run(self.order(cases, self.size, true)).has_failed()
    }

    fn finished(&self, mut results: BySide<Vec<Benchmark>>) -> BySide<Vec<Benchmark>> {
        for side in Side::BOTH {
            self.planned.finish(self.sides[side], &mut results[side], self.plan);
        }
        results
    }

    fn has_limit(&self, results: &[Benchmark]) -> bool {
        let limited = || self.rules.iter().filter(|rule| !rule.bounds.is_empty());
        results.iter().any(|result| {
            let mut judged = result.metrics.iter().filter(|metric| !metric.info);
            judged.any(|own| {
                limited().any(|rule| rule.matches(&[&result.label(), &result.name, &own.name]))
            })
        })
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    fn is_harness(&self) -> bool {
        self.planned.workload.reader.is_some()
    }

    fn names_its_cases(&self) -> bool {
        self.planned.workload.harness().is_some_and(|harness| harness.traits().is_python)
    }

    /// The rest of a run that tells which case is running is never in vain. A command that is cut
    /// short might leave its files in disorder.
    fn may_cut_short(&self, cases: &[CaseId]) -> bool {
        cases.len() > 1 && self.planned.workload.harness().is_some() && !self.names_its_cases()
    }

    fn order<'c>(&self, cases: &'c [CaseId], size: Size, needs_quiet: bool) -> WatchOrder<'c> {
        let is_parallel = self.is_parallel && !needs_quiet;
        WatchOrder { cases, size, is_parallel, may_cut_short: false }
    }

    /// Sides that fail at the same time may only want one port or file, so they then take turns.
    fn run(&mut self, order: WatchOrder<'_>) -> WatchedPair {
        let mut pair = self.watched.run(self.sides, order, self.plan);
        if order.is_parallel && pair.has_failed() {
            self.is_parallel = false;
            return self.run(WatchOrder { is_parallel: false, ..order });
        }
        pair.results.iter_mut().flatten().for_each(|own| own.case = case_of(own, order.cases));
        pair
    }
}

fn ids_of(group: &[usize], cases: &[CaseId]) -> Vec<CaseId> {
    group.iter().map(|&at| cases[at].clone()).collect()
}

fn take_results(pair: &mut WatchedPair, case: &CaseId) -> BySide<Vec<Benchmark>> {
    let is_own = |result: &mut Benchmark| result.case.as_ref() == Some(case);
    BySide::from_fn(|side| pair.results[side].extract_if(.., is_own).collect())
}

/// The cases of a group that ran to their end and touched nothing. The sieve learns of the others.
fn untouched(sieve: &mut Sieve<'_>, group: &[usize], pair: &WatchedPair) -> Vec<usize> {
    let traces = [&pair.traces.baseline, &pair.traces.candidate];
    let is_reached = traces.iter().any(|trace| trace.is_reached());
    let doubt = match pair.has_failed() || pair.is_cut_short {
        true => Some(Reason::unseen(FAILED)),
        false => Footprint::one_sided(traces.map(|trace| &trace.footprint)),
    };
    let is_keyed = pair.results.iter().flatten().all(|result| result.case.is_some());
    match (group, doubt) {
        ([case], Some(reason)) if !is_reached => sieve.reach(*case, [reason]),
        ([_, _, ..], Some(_)) => sieve.split(group),
        ([_, _, ..], _) if !is_keyed => group.iter().for_each(|&case| sieve.retry(vec![case])),
        _ => return sieve.record(group, &traces),
    }
    Vec::new()
}
