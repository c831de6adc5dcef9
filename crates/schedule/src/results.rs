//! Folds the record of a schedule into each side's results.

use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope};
use iron_verdict::Row;

use crate::case_state::CaseState;
use crate::interim::tested_rows;
use crate::schedule::{Goal, Schedule};
use crate::side::BySide;

const INTERRUPTED: &str = "it was interrupted, so there are fewer runs than planned";
const OUT_OF_TIME: &str = "the time budget ran out before the runs did; raise it with --budget";
const UNMEASURED: &str = "the time budget ran out before it could be measured";

impl Schedule<'_> {
    /// Each side's results, as they stand if nothing more is measured.
    pub fn results(&self) -> BySide<Envelope> {
        let mut folded = Vec::from_iter(self.cases.iter().map(|case| self.results_of(case)));
        // A case whose method changed may have more rows to test than it had at first.
        let tests =
            self.count_tests(folded.iter().flat_map(|sides| self.tested_rows(sides)).count());
        for (case, sides) in self.cases.iter().zip(&mut folded) {
            case.review(sides);
            if case.is_out_of_time && case.runs() == 0 {
                *sides = self.unmeasured(case);
            }
        }
        let is_cut_short = self.plan.is_stopped() || self.cases.iter().any(|case| case.is_open);
        let is_out_of_time = self.cases.iter().any(|case| case.is_out_of_time);
        let cause = match self.needed_budget() {
            _ if is_cut_short => Some(INTERRUPTED.to_owned()),
            _ if !is_out_of_time => None,
            Some(needed) => Some(format!("{OUT_OF_TIME}, to about {}s", needed.as_secs() + 1)),
            None => Some(OUT_OF_TIME.to_owned()),
        };
        BySide::from_fn(|side| {
            let results = folded.iter_mut().flat_map(|sides| sides[side].results.drain(..));
            let mut envelope = Envelope::new(results.collect());
            for result in &mut envelope.results {
                result.pairing.take_if(|_| matches!(self.goal, Goal::Snapshot));
                result.pairing.iter_mut().for_each(|pairing| pairing.rows = tests);
            }
            envelope.shard = self.plan.shard;
            envelope.partial = is_cut_short
                || self.plan.counts_only
                || !self.plan.filter.is_empty()
                || self.cases.iter().any(|case| case.runs() == 0);
            envelope.caveats.extend(cause.iter().map(|it| Caveat::new(CaveatKind::Incomplete, it)));
            envelope
        })
    }

    pub(crate) fn results_of(&self, case: &CaseState) -> BySide<Envelope> {
        let mut pairing = self.pairing.clone();
        (pairing.looks, pairing.rows) = (self.analyses_of(case), self.tests());
        // A resumption that adds no pair uses none of the allowance for false alarms.
        pairing.sitting = self.record.last().map_or(pairing.sitting, |pair| pair.resumption);
        case.results(&self.record, pairing)
    }

    pub(crate) fn tested_rows(&self, sides: &BySide<Envelope>) -> Vec<Row> {
        let Goal::Comparison(options) = self.goal else { return Vec::new() };
        tested_rows(sides, options)
    }

    /// The number of tests for the Bonferroni correction, as far as it is known.
    pub(crate) fn tests(&self) -> usize {
        self.count_tests(self.rows_to_test)
    }

    /// Each shard takes an equal part of the allowance for false alarms, so the bound holds for the
    /// whole suite.
    fn count_tests(&self, rows: usize) -> usize {
        rows.max(self.rows_to_test).max(1) * self.plan.shard.map_or(1, |it| it.count as usize)
    }

    /// A result with no pairs, which keeps the gate from passing.
    fn unmeasured(&self, case: &CaseState) -> BySide<Envelope> {
        let id = &case.case.id;
        let mut result = Benchmark::new(id.label());
        // Two harnesses may have cases of one name.
        result.variant = (id.name.is_some() && self.groups.len() > 1).then(|| id.bench.to_string());
        (result.case, result.pairing) = (Some(id.clone()), Some(self.pairing.clone().into()));
        result.caveats.push(Caveat::new(CaveatKind::Incomplete, UNMEASURED));
        let of_side = |side| Vec::from_iter(case.case.sides[side].then(|| result.clone()));
        BySide::from_fn(|side| Envelope::new(of_side(side)))
    }
}
