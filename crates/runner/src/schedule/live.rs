//! Pairs in random order, until every row is settled.

use iron_envelope::{Benchmark, CaveatKind, Envelope, median};
use iron_verdict::{
    Basis, Comparison, Direction, Options, Row, Verdict, compare, compare_so_far, foresee, looks,
};

use super::rounds::FEWEST_RUNS;
use super::{Event, Ledger, Measure, Plan, Progress, Rounds, Side};
use crate::config::file::{Bench, File};

/// Both sides of a live comparison. Saved and compared again, they give the same verdicts.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Live {
    /// The baseline's runs.
    pub baseline: Envelope,
    /// The candidate's runs.
    pub candidate: Envelope,
    /// For each of the candidate's results, its place in the capture that it confirms.
    pub origins: Vec<Option<usize>>,
}

/// Runs both sides in pairs, in random order, until every row is settled or the plan is spent.
pub fn live(
    measure: &mut dyn Measure,
    plan: &Plan,
    options: &Options,
    progress: &mut Progress<'_>,
) -> Live {
    let (job, budget) = (
        plan.job(&Bench::default(), &File::default(), true),
        plan.whole_budget(&File::default(), true),
    );
    let rounds = Rounds::new(measure, vec![job], &Side::BOTH, plan, budget);
    let (mut ledgers, header) = rounds.live(options, progress);
    let [baseline, candidate] =
        ledgers.remove(0).sides.map(|side| with_results(header.clone(), side.results));
    Live { origins: vec![None; candidate.results.len()], baseline, candidate }
}

fn with_results(mut header: Envelope, results: Vec<Benchmark>) -> Envelope {
    header.results = results;
    header
}

impl Live {
    /// The verdicts. A row whose baseline did not run is inconclusive, so that it cannot pass.
    pub fn compare(&self, options: &Options) -> Comparison {
        let mut comparison = compare(&self.baseline, &self.candidate, options);
        for row in comparison.metrics.iter_mut().filter(|row| row.verdict != Verdict::Failed) {
            let old = row.positions[0].map(|at| &self.baseline.results[at as usize]);
            if old.is_some_and(|old| old.failure().is_some()) {
                row.verdict = Verdict::Inconclusive;
            }
        }
        comparison.base_failed = self.baseline_failure(&comparison).is_some();
        if comparison.base_failed {
            comparison.warn(CaveatKind::Failure, "the baseline did not run, so this is no pass");
        }
        comparison.conclude();
        comparison
    }

    /// The first of the baseline's results that failed, of those whose rows gate in these verdicts.
    pub fn baseline_failure(&self, comparison: &Comparison) -> Option<&Benchmark> {
        let places =
            comparison.metrics.iter().filter(|row| row.gates).filter_map(|row| row.positions[0]);
        let mut results = places.filter_map(|at| self.baseline.results.get(at as usize));
        results.find(|result| result.failure().is_some())
    }
}

impl Rounds<'_> {
    pub(crate) fn live(
        mut self,
        options: &Options,
        progress: &mut Progress<'_>,
    ) -> (Vec<Ledger>, Envelope) {
        let is_fixed = self.plan.runs.is_some();
        let schedule = |ledger: &Ledger| match ledger.job.most_runs {
            most if is_fixed => vec![most],
            most => looks(most),
        };
        let schedules: Vec<Vec<usize>> = self.ledgers.iter().map(schedule).collect();
        let id = format!("{:016x}", self.coin.u64(..));
        let mut family = 0;
        for round in 1.. {
            let ran = self.round(progress);
            if ran.is_empty() {
                break;
            }
            if round == 1 {
                family = self.family(options);
            }
            // One pair settles counts, checks and failures; only a look can settle more.
            let is_due = |&(job, part): &(usize, usize)| {
                let state = self.states[job][part];
                state.is_open
                    && !is_fixed
                    && (state.runs == 1 || schedules[job].contains(&state.runs))
            };
            let parts = ran.iter().flat_map(|(job, parts)| parts.iter().map(|&part| (*job, part)));
            let mut due: Vec<(usize, usize)> = parts.filter(is_due).collect();
            due.sort_unstable();
            let mut rows = Vec::new();
            for due in due.chunk_by(|a, b| a.0 == b.0) {
                self.ledgers[due[0].0].pair_up(&id, &schedules[due[0].0], family);
                rows.extend(self.look(due, options));
            }
            let pairs = due.iter().map(|&(job, part)| self.states[job][part].runs).max();
            if let Some(pairs @ 2..) = pairs {
                progress(Event::Look { pairs, rows: &rows });
            }
            if round == 1 || round == FEWEST_RUNS {
                self.forecast(round, family, options, progress);
            }
        }
        family = if family == 0 { self.family(options) } else { family };
        for (ledger, looks) in self.ledgers.iter_mut().zip(&schedules) {
            ledger.pair_up(&id, looks, family);
        }
        self.finish()
    }

    /// The rows whose verdict could be a false alarm.
    fn tested_rows(&self, options: &Options) -> impl Iterator<Item = Row> {
        let rows =
            self.ledgers.iter().flat_map(|l| compare(&l.sides[0], &l.sides[1], options).metrics);
        rows.filter(|row| {
            row.direction != Direction::Unknown && row.basis.is_some_and(|b| b != Basis::Count)
        })
    }

    /// Each shard takes an equal part of the allowance, so the bound holds for the whole suite.
    fn family(&self, options: &Options) -> usize {
        let shards = self.plan.shard.map_or(1, |shard| shard.count as usize);
        self.tested_rows(options).count().max(1) * shards
    }

    /// Closes those of one job's due parts whose rows are all settled, and gives their rows.
    fn look(&mut self, due: &[(usize, usize)], options: &Options) -> Vec<Row> {
        let job = due[0].0;
        let Ledger { sides: [old, new], entries: [_, entries], .. } = &self.ledgers[job];
        let part = |row: &Row| row.positions[1].map(|at| entries[at as usize].part);
        let mut rows = compare_so_far(old, new, options).metrics;
        rows.retain(|row| part(row).is_some_and(|part| due.binary_search(&(job, part)).is_ok()));
        due.iter().for_each(|&(_, part)| self.states[job][part].is_open = false);
        let open = rows.iter().filter(|row| row.gates && row.verdict == Verdict::Inconclusive);
        open.filter_map(part).for_each(|part| self.states[job][part].is_open = true);
        rows
    }

    fn forecast(
        &self,
        round: usize,
        family: usize,
        options: &Options,
        progress: &mut Progress<'_>,
    ) {
        let most = self.open().map(|(job, ..)| job.most_runs).max();
        let (Some(most), (_, Some(left))) = (most, self.remaining()) else { return };
        let affordable = left.div_duration_f64(self.round_cost()).round();
        let pairs =
            if affordable.is_finite() { most.min(round + affordable as usize) } else { most };
        let size = |row: Row| foresee(&row, options, pairs, family);
        let sizes: Vec<f64> = self.tested_rows(options).filter_map(size).collect();
        progress(Event::Forecast { pairs, left, detectable: median(&sizes) });
    }
}
