//! Finds the cases whose short runs scatter so widely that longer ones decide them sooner.
//!
//! The kernel switches between the two sides only a few times in a short run. Code that feels the
//! state of the caches, as an interpreter does, then differs from run to run by far more than its
//! share of a longer run's noise.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use iron_envelope::{CaseId, Method, Mode};
use iron_harness::Size;
use iron_process::activity::Scope;
use iron_stats::{median_of, robust_deviation};

use crate::pair_order::{Observed, PairOrder, time_of_both};
use crate::plain_check::{Costs, changes, costs_of};
use crate::session::RunResult;

/// How many times as long the runs of a scattered case become.
pub(crate) const LENGTHENING: u32 = 4;

/// After this many pairs, a case is scattered if their log ratios have this deviation. Both come
/// before the exact test can show a change, so starting again adds nothing to its false alarms.
const LOOKS: [(usize, f64); 2] = [(6, 0.08), (13, 0.05)];

/// A case must have the time for this many of its longer pairs.
const PAIRS_TO_AFFORD: u32 = 20;

/// A pair that is timed for this long is not a short one.
const LONG_PAIR: Duration = Duration::from_millis(120);

/// The first pairs of one workload's cases.
#[derive(Default)]
pub(crate) struct Scatter {
    /// With the size and the method that they were measured by.
    pairs: HashMap<CaseId, ((Size, Method), Vec<Costs>)>,
    lengthened: HashSet<CaseId>,
}

impl Scatter {
    /// Takes a pair, and gives the places in its order of the cases that need longer runs. Each case
    /// can expect `time_for_case` of the budget, and is lengthened only once.
    pub(crate) fn note_pair(
        &mut self,
        order: PairOrder<'_>,
        observed: &Observed,
        scope: Scope,
        time_for_case: Duration,
    ) -> Vec<usize> {
        let (mode, way) = (order.method.mode, (order.size, order.method));
        let each = time_of_both(observed, mode, RunResult::timed) / order.cases.len() as u32;
        // Sides that take turns would only drift further apart in longer runs.
        let may_lengthen = mode != Mode::Turns
            && each < LONG_PAIR
            && each * LENGTHENING * PAIRS_TO_AFFORD <= time_for_case;
        let mut scattered = Vec::new();
        for (at, costs) in costs_of(order, observed, scope).into_iter().enumerate() {
            let case = &order.cases[at];
            let (known, pairs) = self.pairs.entry(case.clone()).or_insert((way, Vec::new()));
            if *known != way {
                (*known, *pairs) = (way, Vec::new());
            }
            if pairs.len() < LOOKS[1].0 {
                pairs.push(costs);
                if may_lengthen && is_scattered(pairs) && self.lengthened.insert(case.clone()) {
                    scattered.push(at);
                }
            }
        }
        scattered
    }
}

/// A change that stands well clear of its scatter is soon decided as it is.
fn is_scattered(pairs: &[Costs]) -> bool {
    let Some(&(_, limit)) = LOOKS.iter().find(|look| look.0 == pairs.len()) else { return false };
    pairs[0].keys().any(|figure| {
        let changes = changes(pairs, figure);
        let usual = median_of(changes.iter().copied());
        robust_deviation(changes.iter().map(|change| change - usual)) > limit.max(usual.abs() / 3.0)
    })
}

#[cfg(test)]
mod tests {
    use iron_envelope::{Benchmark, Better, Clock, Metric};
    use iron_process::activity::{Trace, Window};
    use iron_schedule::{BySide, Side, method};

    use super::*;

    /// The numbers of the pairs, out of 40, after which a case is lengthened.
    fn lengthened_after(mode: Mode, seconds: u64, change: impl Fn(usize) -> f64) -> Vec<usize> {
        let (cases, mut scatter) = ([CaseId::default()], Scatter::default());
        let order = PairOrder::new(&cases, method(Clock::Cpu, mode));
        let is_lengthened = |&number: &usize| {
            let observed = BySide::from_fn(|side| {
                let time = if side == Side::Candidate { change(number).exp() } else { 1.0 };
                let time = Metric::from_value("time", time).with_better(Better::Lower);
                let results = vec![Benchmark::new("b").with_metric(time)];
                let whole = Some(Window::of_run(Duration::ZERO..order.size.span * 2));
                (RunResult { results, whole, ..RunResult::default() }, Trace::default())
            });
            let time = Duration::from_secs(seconds);
            !scatter.note_pair(order, &observed, Scope::Process, time).is_empty()
        };
        (1..=40).filter(is_lengthened).collect()
    }

    /// Evenly spread noise with about this deviation.
    fn noise(deviation: f64) -> impl Fn(usize) -> f64 {
        move |number| deviation * 0.7 * ((number % 5) as f64 - 2.0)
    }

    #[test]
    fn wide_scatter_is_found_early_and_narrower_scatter_later_but_only_once() {
        assert_eq!(lengthened_after(Mode::Together, 60, noise(0.12)), [6]);
        assert_eq!(lengthened_after(Mode::Slices, 60, noise(0.06)), [13]);
    }

    #[test]
    fn quiet_pairs_a_few_outliers_and_a_plain_loss_keep_their_short_runs() {
        let outliers = |number: usize| if number.is_multiple_of(4) { 1.0 } else { 0.0 };
        assert!(lengthened_after(Mode::Together, 60, noise(0.02)).is_empty());
        assert!(lengthened_after(Mode::Together, 60, outliers).is_empty());
        assert!(lengthened_after(Mode::Together, 60, |at| 0.7 + noise(0.12)(at)).is_empty());
    }

    #[test]
    fn turns_and_a_short_budget_keep_their_short_runs() {
        assert!(lengthened_after(Mode::Turns, 60, noise(0.12)).is_empty());
        assert!(lengthened_after(Mode::Together, 1, noise(0.12)).is_empty());
    }
}
