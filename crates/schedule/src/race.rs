//! A race: each round runs every command that is left once, in random order. Any two commands then
//! have a pair in each round, and a command leaves once more pairs could not change who is best.

use iron_analysis::Race;
use iron_envelope::Envelope;
use iron_verdict::{Comparison, Duels, Options, compare, compare_so_far, rank};

use crate::event::Decided;
use crate::interim::has_hope;
use crate::pair::{Pair, fold};
use crate::schedule::Schedule;
use crate::side::{BySide, Side};

impl Schedule<'_> {
    /// The results of each case, and its final comparison with each later one.
    pub fn standings(&self, options: &Options) -> (Vec<Envelope>, Duels) {
        (self.entrants(), self.duels(options, compare))
    }

    /// Closes the cases that need no more runs, if a round has ended and an analysis is due.
    pub(crate) fn look_at_race(&mut self, options: &Options) {
        let open = Vec::from_iter((0..self.cases.len()).filter(|&at| self.cases[at].is_open));
        let Some(first) = open.first().map(|&at| &self.cases[at]) else { return };
        let runs = first.runs();
        let is_due = runs == 1 || self.analyses_of(first).contains(&runs);
        let is_level = open.iter().all(|&at| self.cases[at].runs() == runs);
        if self.plan.runs.is_some() || !is_due || !is_level {
            return;
        }
        let (entrants, duels) = (self.entrants(), self.duels(options, compare_so_far));
        let rankings = rank(&Vec::from_iter(entrants.iter().map(|own| ("", own))), &duels);
        let round = open.iter().map(|&at| self.cases[at].cost()).sum::<std::time::Duration>();
        let affordable = self.account.time_left().div_duration_f64(round) as usize;
        let reachable = runs.saturating_add(affordable).min(self.most_runs(first));
        let tests = self.tests_of_race();
        let is_contested = |at: usize| {
            Race::deciding(&rankings).any(|ranking| {
                let is_rival = |&other: &usize| {
                    let mut rows = duels[&[at.min(other), at.max(other)]].metrics.iter();
                    open.contains(&other)
                        && ranking.commands[other].best
                        && rows.any(|row| {
                            row.name == ranking.name
                                && row.outlook().is_some()
                                && has_hope(row, runs, reachable, tests)
                        })
                };
                ranking.commands[at].best && ranking.commands[at].open_against.iter().any(is_rival)
            })
        };
        for at in 0..self.cases.len() {
            let is_open = open.contains(&at) && is_contested(at);
            self.cases[at].is_open = is_open;
            self.cases[at].decided = Decided { rows: (!is_open).into(), total: 1 };
        }
    }

    fn entrants(&self) -> Vec<Envelope> {
        self.cases
            .iter()
            .map(|case| case.results(&self.record, Default::default()).candidate)
            .collect()
    }

    /// Every row of every two commands could raise a false alarm.
    fn tests_of_race(&self) -> usize {
        let metrics = |pair: &Pair| {
            pair.values
                .candidate
                .iter()
                .flat_map(|own| &own.metrics)
                .filter(|own| !own.info)
                .count()
        };
        let rows = self.record.iter().map(metrics).max().unwrap_or(0).max(1);
        rows * self.cases.len() * (self.cases.len() - 1) / 2
    }

    fn duels(
        &self,
        options: &Options,
        judge: fn(&Envelope, &Envelope, &Options) -> Comparison,
    ) -> Duels {
        let (mut pairing, record) = (self.pairing.clone(), &self.record);
        (pairing.looks, pairing.rows) = (self.analyses_of(&self.cases[0]), self.tests_of_race());
        let duel = |[one, other]: [usize; 2]| {
            let rounds = self.cases[one].pairs.iter().zip(&self.cases[other].pairs);
            let pairs = Vec::from_iter(rounds.map(|(&old, &new)| {
                let [baseline, candidate] =
                    [old, new].map(|at| record[at].values.candidate.clone());
                let first = if old < new { Side::Baseline } else { Side::Candidate };
                Pair { first, values: BySide { baseline, candidate }, ..record[new].clone() }
            }));
            let sides = BySide::from_fn(|side| {
                Envelope::new(fold(&Vec::from_iter(&pairs), side, &pairing))
            });
            ([one, other], judge(&sides.baseline, &sides.candidate, options))
        };
        let count = self.cases.len();
        (0..count)
            .flat_map(|one| (one + 1..count).map(move |other| [one, other]))
            .map(duel)
            .collect()
    }
}
