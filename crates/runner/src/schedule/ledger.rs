//! The runs of one job so far.

use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope, Pairing, Values};
use iron_verdict::run_order_caveats;

use super::Job;

#[derive(Debug)]
pub(crate) struct Ledger {
    pub job: Job,
    pub sides: [Envelope; 2],
    /// What is known of each result of each side.
    pub entries: [Vec<Entry>; 2],
}

#[derive(Debug)]
pub(crate) struct Entry {
    /// The part of the job that gives it.
    pub part: usize,
    /// For each run, which side went first.
    order: String,
}

impl Ledger {
    pub(super) fn new(job: Job) -> Self {
        let sides = [(); 2].map(|()| Envelope::new(Vec::new()));
        Self { job, sides, entries: Default::default() }
    }

    /// Adds one run of `parts`, and gives the places of the results that have newly failed.
    pub(super) fn record(
        &mut self,
        side: usize,
        run: Vec<Benchmark>,
        parts: &[usize],
        first: char,
    ) -> Vec<usize> {
        let (results, entries) = (&mut self.sides[side].results, &mut self.entries[side]);
        let had_failed: Vec<bool> = results.iter().map(|r| r.failure().is_some()).collect();
        let mut places = Benchmark::absorb_all(results, run);
        for &at in &places {
            if at == entries.len() {
                let part = owner(&self.job, parts, &results[at].name);
                entries.push(Entry { part, order: String::new() });
            }
            entries[at].order.push(first);
            if results[at].failure().is_some() {
                keep_slots(&mut results[at], entries[at].order.len());
            }
        }
        places.retain(|&at| results[at].failure().is_some() && had_failed.get(at) != Some(&true));
        places
    }

    /// Whether more runs of this part could add a figure.
    pub(super) fn is_worth_repeating(&self, part: usize) -> bool {
        let health = |side: usize| {
            let results = self.sides[side].results.iter().zip(&self.entries[side]);
            let own = results.filter(|(_, entry)| entry.part == part);
            own.map(|(result, _)| result.failure().is_none()).max()
        };
        let sides = [health(0), health(1)];
        sides.contains(&Some(true)) && !sides.contains(&Some(false))
    }

    pub(super) fn pair_up(&mut self, id: &str, looks: &[usize], rows: usize) {
        for (side, entries) in self.sides.iter_mut().zip(&self.entries) {
            for (result, entry) in side.results.iter_mut().zip(entries) {
                let mut pairing = Pairing::default();
                (pairing.id, pairing.order) = (id.to_owned(), entry.order.clone());
                (pairing.looks, pairing.rows) = (looks.to_vec(), rows);
                result.pairing = Some(Box::new(pairing));
            }
        }
    }

    /// Notes what only the whole series of runs shows. `done` is each part's number of runs.
    pub(super) fn review(&mut self, done: impl Fn(usize) -> usize) {
        for (side, entries) in self.sides.iter_mut().zip(&self.entries) {
            for (result, entry) in side.results.iter_mut().zip(entries) {
                if result.failure().is_some() {
                    continue;
                }
                let (seen, runs) = (entry.order.len(), done(entry.part));
                if seen < runs {
                    let message = format!("only {seen} of {runs} runs gave this row");
                    Caveat::new(CaveatKind::Incomplete, message).add_to(&mut result.caveats);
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
}

/// A harness names a row after the benchmark that it listed, with sizes or threads added.
fn owner(job: &Job, parts: &[usize], row: &str) -> usize {
    let name = |part: usize| job.parts[part].name.as_deref().unwrap_or("");
    let named = parts.iter().copied().filter(|&part| row.contains(name(part)));
    named.max_by_key(|&part| name(part).len()).unwrap_or(parts[0])
}

/// A failed run keeps its place, so that run `i` of each side stays pair `i`.
fn keep_slots(result: &mut Benchmark, count: usize) {
    for metric in &mut result.metrics {
        if let Values::Runs(runs) = &mut metric.values {
            runs.resize(count.max(runs.len()), Vec::new());
        }
    }
}
