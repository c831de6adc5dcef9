//! The record of a measurement is a list of pairs. Results are folded from it.

use std::collections::HashSet;
use std::time::Duration;

use iron_envelope::{Benchmark, CaseId, Envelope, Layout, Method, Pairing, Values};

use crate::job::Cluster;
use crate::side::{BySide, Side};

/// One run of one case on each side that has it.
#[derive(Debug, Clone)]
pub struct Pair {
    pub case: CaseId,
    pub first: Side,
    pub method: Method,
    pub cluster: Option<Cluster>,
    pub elapsed: Duration,
    /// In a comparison that can be resumed, 1 for the first pairs, and one more for those of each
    /// resumption. Otherwise it is 0.
    pub resumption: u32,
    pub values: BySide<Vec<Benchmark>>,
}

impl Pair {
    /// This one pair as the two sides of the comparison `id`, which [`unfold`] reads.
    pub fn to_sides(&self, id: &str) -> BySide<Envelope> {
        let mut pairing = Pairing::default();
        (pairing.id, pairing.sitting, pairing.method) =
            (id.into(), self.resumption, Some(self.method));
        pairing.pair_ms = self.elapsed.as_millis().try_into().ok();
        BySide::from_fn(|side| Envelope::new(fold(&[self], side, &pairing)))
    }
}

fn letter(first: Side) -> char {
    if first == Side::Baseline { 'A' } else { 'B' }
}

/// One side's results from the pairs of one case. Each has `pairing`, with the order of its own runs.
pub(crate) fn fold(pairs: &[&Pair], side: Side, pairing: &Pairing) -> Vec<Benchmark> {
    let (mut results, mut all_own) = (Vec::new(), Vec::<Vec<&Pair>>::new());
    for pair in pairs {
        let places = iron_matching::absorb_all(&mut results, pair.values[side].clone());
        all_own.resize(results.len(), Vec::new());
        for at in places {
            all_own[at].push(pair);
            if results[at].failure().is_some() {
                keep_places(&mut results[at], all_own[at].len());
            }
        }
    }
    for (result, own) in results.iter_mut().zip(all_own) {
        let pairing = result.pairing.insert(Box::new(pairing.clone()));
        pairing.order = own.iter().map(|pair| letter(pair.first)).collect();
        pairing.clusters =
            Option::from_iter(own.iter().map(|pair| pair.cluster)).unwrap_or_default();
        for method in pairing.method.iter_mut().filter(|method| method.layout != Layout::AsBuilt) {
            method.layouts = HashSet::<_>::from_iter(&pairing.clusters).len().max(1);
        }
    }
    results
}

/// A failed run keeps its place, so that run `i` of each side stays pair `i`.
fn keep_places(result: &mut Benchmark, count: usize) {
    for metric in &mut result.metrics {
        if let Values::Runs(runs) = &mut metric.values {
            runs.resize(count.max(runs.len()), Vec::new());
        }
    }
}

/// The pairs from which these two sides of one case were folded.
pub fn unfold(sides: &BySide<Envelope>) -> Vec<Pair> {
    let pairings = sides.iter().flat_map(|side| &side.results).filter_map(|r| r.pairing.as_ref());
    let Some(longest) = pairings.max_by_key(|pairing| pairing.order.len()) else {
        return Vec::new();
    };
    let pair = |first: char| Pair {
        case: CaseId::default(),
        first: if first == letter(Side::Baseline) { Side::Baseline } else { Side::Candidate },
        method: longest.method.unwrap_or_default(),
        cluster: None,
        elapsed: Duration::from_millis(longest.pair_ms.unwrap_or(0)),
        resumption: longest.sitting.max(1),
        values: BySide::default(),
    };
    let mut pairs: Vec<Pair> = longest.order.chars().map(pair).collect();
    for side in Side::BOTH {
        for result in &sides[side].results {
            // A result that some runs lacked goes to the first pairs that fit its own order.
            let mut later = pairs.iter_mut();
            let order = result.pairing.iter().flat_map(|pairing| pairing.order.chars());
            for (run, first) in order.enumerate() {
                let Some(pair) = later.find(|pair| letter(pair.first) == first) else { break };
                pair.values[side].push(one_run_of(result, run));
            }
        }
    }
    pairs
}

fn one_run_of(result: &Benchmark, run: usize) -> Benchmark {
    use iron_envelope::CaveatKind::{ColdStart, Incomplete, Trend};

    let mut result = result.clone();
    result.pairing = None;
    // These are about the series as it was, and are worked out again at its new end.
    result.caveats.retain(|caveat| !matches!(caveat.kind, ColdStart | Incomplete | Trend));
    let keep_one = |runs: &mut Vec<Vec<f64>>| *runs = Vec::from_iter(runs.get(run).cloned());
    result.metrics.retain_mut(|metric| {
        metric.reference.iter_mut().for_each(|reference| keep_one(&mut reference.runs));
        let Values::Runs(runs) = &mut metric.values else { return true };
        keep_one(runs);
        !runs.is_empty()
    });
    result
}
