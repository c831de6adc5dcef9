//! How far one case has got.

use std::collections::HashSet;
use std::time::Duration;

use iron_analysis::run_order_caveats;
use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope, Method, Mode, Pairing};

use crate::case::Case;
use crate::event::Decided;
use crate::job::{Cluster, Job, Task};
use crate::method::{Obstacle, are_alike};
use crate::pair::{Pair, fold};
use crate::side::{BySide, Side};

/// Among this many first pairs, each side goes first at least once. Pairs that all ran in one order
/// could not decide even a huge loss, since the order might have caused it. Ruling out those two
/// sequences makes each of the others likelier by only 1 in 511.
const OPENING: usize = 10;

#[derive(Debug)]
pub(crate) struct CaseState {
    pub case: Case,
    pub group: usize,
    /// The size that its probe chose. There is none before that.
    pub size: Option<usize>,
    pub method: Method,
    /// What keeps it from the quietest method, where that was wanted.
    pub obstacles: Vec<Obstacle>,
    /// The places in the record of the pairs that count, which are those by its present method.
    pub pairs: Vec<usize>,
    /// The time of those pairs.
    pub spent: Duration,
    /// How long a pair is expected to take, before there is one.
    pub first_cost: Duration,
    /// How many of its jobs are running.
    pub in_flight: usize,
    /// How many pairs it has begun in each cluster.
    uses: Vec<usize>,
    /// How often its method or size has changed. A job that began before that gives no pair.
    pub restarts: usize,
    /// It failed beside another job, so it now runs alone.
    pub needs_machine: bool,
    /// It was one of several cases in a process that failed, and has not run by itself since.
    pub is_under_suspicion: bool,
    /// How many times an even share of the time it gets, because it leans towards a loss.
    pub weight: f64,
    /// In a race, its place within the next round, from 0 to 1.
    pub draw: f64,
    /// How many of its rows could raise a false alarm.
    pub tests: usize,
    /// It is to get more pairs.
    pub is_open: bool,
    /// It would get more, if the budget allowed.
    pub is_out_of_time: bool,
    /// How many of its rows were decided at the latest interim analysis.
    pub decided: Decided,
    /// Why it was given up, for each of the candidate's results that was left undecided.
    pub given_up: Vec<(usize, Caveat)>,
    /// The results that have been reported as failed.
    pub failed: HashSet<(Side, String)>,
    /// Which side goes first in each of the first [`OPENING`] pairs, as one bit a pair.
    opening: u16,
}

impl CaseState {
    pub(crate) fn new(case: Case, group: usize, method: Method, coin: &mut fastrand::Rng) -> Self {
        Self {
            case,
            group,
            size: None,
            method,
            obstacles: Vec::new(),
            pairs: Vec::new(),
            spent: Duration::ZERO,
            first_cost: Duration::ZERO,
            in_flight: 0,
            uses: Vec::new(),
            restarts: 0,
            needs_machine: false,
            is_under_suspicion: false,
            weight: 1.0,
            draw: 0.0,
            tests: 1,
            is_open: true,
            is_out_of_time: false,
            decided: Decided::default(),
            given_up: Vec::new(),
            failed: HashSet::new(),
            opening: coin.u16(1..(1 << OPENING) - 1),
        }
    }

    pub(crate) fn runs(&self) -> usize {
        self.pairs.len()
    }

    /// How long one more pair will take.
    pub(crate) fn cost(&self) -> Duration {
        self.spent.checked_div(self.runs() as u32).unwrap_or(self.first_cost)
    }

    pub(crate) fn uses_of(&self, cluster: Cluster) -> usize {
        self.uses.get(cluster).copied().unwrap_or(0)
    }

    pub(crate) fn begin(&mut self, job: &Job) {
        self.in_flight += 1;
        self.uses.resize(self.uses.len().max(job.cluster + 1), 0);
        self.uses[job.cluster] += usize::from(job.task == Task::Pair);
    }

    /// The side that starts the next pair.
    pub(crate) fn toss(&self, coin: &mut fastrand::Rng) -> Side {
        let number = self.runs() + self.in_flight;
        let is_swapped =
            if number < OPENING { self.opening >> number & 1 == 1 } else { coin.bool() };
        if is_swapped { Side::Candidate } else { Side::Baseline }
    }

    /// Pairs by another method cannot be judged with those to come, so they stop counting.
    pub(crate) fn change_method(&mut self, method: Method) {
        if !are_alike(std::mem::replace(&mut self.method, method), method) {
            self.restart();
        }
    }

    /// Nor can pairs of another size.
    pub(crate) fn resize(&mut self, size: usize) {
        self.size = Some(size);
        self.restart();
    }

    fn restart(&mut self) {
        (self.first_cost, self.restarts, self.is_open) = (self.cost(), self.restarts + 1, true);
        (self.pairs, self.spent, self.decided, self.uses, self.given_up) = Default::default();
    }

    /// Counts the last pair of the record, and closes the case if more could add no figure.
    pub(crate) fn count_last(&mut self, record: &[Pair], most_runs: usize) {
        let Some(pair) = record.last() else { return };
        self.pairs.push(record.len() - 1);
        self.spent += pair.elapsed;
        let has_sound_result =
            |side: &Vec<Benchmark>| side.iter().map(|result| result.failure().is_none()).max();
        let health = Vec::from_iter(pair.values.iter().filter_map(has_sound_result));
        let is_sound = !health.contains(&false) && (!health.is_empty() || self.runs() > 1);
        self.is_open = is_sound && self.runs() < most_runs;
    }

    /// Its results on each side. `pairing` is what those of its whole group share.
    pub(crate) fn results(&self, record: &[Pair], mut pairing: Pairing) -> BySide<Envelope> {
        let pairs = Vec::from_iter(self.pairs.iter().map(|&at| &record[at]));
        pairing.method = pairs.last().map(|last| last.method);
        pairing.pair_ms = self.cost().as_millis().try_into().ok();
        BySide::from_fn(|side| Envelope::new(fold(&pairs, side, &pairing)))
    }

    /// Adds to its results what only the whole series of runs shows.
    pub(crate) fn review(&self, sides: &mut BySide<Envelope>) {
        for (at, caveat) in &self.given_up {
            caveat.clone().add_to(&mut sides.candidate.results[*at].caveats);
        }
        let results = sides.iter_mut().flat_map(|side| &mut side.results);
        for result in results.filter(|result| result.failure().is_none()) {
            for obstacle in &self.obstacles {
                Caveat::new(CaveatKind::Method, obstacle.explain(self.method.mode))
                    .add_to(&mut result.caveats);
            }
            let runs = result.pairing.as_ref().map_or(0, |pairing| pairing.order.len());
            if runs < self.runs() {
                let message = format!("only {runs} of {} runs gave this row", self.runs());
                Caveat::new(CaveatKind::Incomplete, message).add_to(&mut result.caveats);
            }
            // Both runs of a pair that ran at once drift alike, so a trend tells nothing.
            if self.method.mode != Mode::Turns {
                continue;
            }
            // One sentence of each kind is enough, since wall time and CPU time move together.
            for caveat in result.metrics.iter().flat_map(run_order_caveats) {
                if !result.caveats.iter().any(|known| known.kind == caveat.kind) {
                    result.caveats.push(caveat);
                }
            }
        }
    }
}
