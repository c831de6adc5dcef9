//! Where the time of a suite goes, on a made-up machine whose clock moves only when a pair runs.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use fastrand::Rng;
use iron_envelope::{Benchmark, Better, CaseId, Metric};
use iron_schedule::{
    Case, Group, Limits, MeasurePair, Pair, PairRequest, Plan, Side, Suite, compare_in_pairs,
};
use iron_verdict::{Comparison, Decision, Options, Row, Verdict};

#[derive(Clone, Copy)]
struct Made {
    name: &'static str,
    seconds: u64,
    /// What multiplies the candidate's time.
    ratio: f64,
    noise: f64,
    /// Its way of timing changes at this pair. Before that, the candidate reads a hundred times
    /// too slow.
    restarts_at: usize,
}

const STEADY: Made = Made { name: "steady", seconds: 1, ratio: 1.0, noise: 0.002, restarts_at: 0 };

struct Machine {
    cases: Vec<Made>,
    pairs: HashMap<&'static str, usize>,
    rng: Rng,
    clock: Instant,
}

impl MeasurePair for Machine {
    fn measure(&mut self, request: &PairRequest<'_>) -> Pair {
        let (id, mut pair) = (&request.cases[0].id, Pair::default());
        let made = *self.cases.iter().find(|made| made.name == id.label()).unwrap();
        let number = self.pairs.entry(made.name).or_default();
        *number += 1;
        pair.restarted.extend((*number == made.restarts_at).then(|| id.clone()));
        let ratio = if *number < made.restarts_at { 100.0 } else { made.ratio };
        for (side, level) in [(Side::Baseline, 1.0), (Side::Candidate, ratio)] {
            let time = Metric::from_value("time", level * (1.0 + made.noise * self.rng.f64()));
            pair.results[side] =
                vec![Benchmark::new(made.name).with_metric(time.with_better(Better::Lower))];
        }
        self.clock += Duration::from_secs(made.seconds);
        pair
    }

    fn now(&self) -> Instant {
        self.clock
    }
}

fn compare(cases: &[Made], seconds: u64) -> Comparison {
    let group = |made: &Made| Group {
        cases: vec![Case::new(CaseId { bench: made.name.into(), name: None })],
        batch: 1,
        limits: Limits { warmup: 0, ..Limits::LIVE },
    };
    let (mut plan, options) = (Plan::default(), Options::default());
    plan.seed = Some(1);
    let groups = cases.iter().map(group).collect();
    let suite = Suite { groups, plan: &plan, budget: Some(Duration::from_secs(seconds)) };
    let mut machine = Machine {
        cases: cases.into(),
        pairs: HashMap::new(),
        rng: Rng::with_seed(1),
        clock: Instant::now(),
    };
    compare_in_pairs(&mut machine, suite, &options, &mut |_| {}).compare(&options)
}

fn row<'a>(comparison: &'a Comparison, name: &str) -> &'a Row {
    comparison.metrics.iter().find(|row| row.benchmark == name).unwrap()
}

#[test]
fn a_settled_case_stops_and_a_noisy_one_gets_its_time() {
    let found = compare(&[STEADY, Made { name: "noisy", ratio: 1.005, noise: 0.15, ..STEADY }], 90);
    assert_eq!(row(&found, "steady").run_counts, [14, 14]);
    assert!(row(&found, "noisy").run_counts[0] > 45 || !row(&found, "noisy").is_open());
}

#[test]
fn a_slow_case_cannot_starve_a_quick_one() {
    let found = compare(&[Made { name: "slow", seconds: 20, ..STEADY }, STEADY], 100);
    assert_eq!(row(&found, "steady").verdict, Verdict::NoChange);
    assert_eq!(row(&found, "slow").run_counts, [4, 4]);
}

#[test]
fn a_case_that_cannot_be_settled_in_time_is_given_up_and_says_what_it_needs() {
    let found = compare(&[Made { name: "edge", ratio: 1.02, noise: 0.1, ..STEADY }], 22);
    let edge = row(&found, "edge");
    assert!(
        edge.run_counts[0] < 22 && edge.runs_needed.is_some_and(|pairs| pairs > 22),
        "{edge:?}"
    );
    assert!(edge.caveats.iter().any(|caveat| caveat.message.contains("a pair takes 1s")));
}

#[test]
fn a_row_that_may_be_a_gain_passes_without_spending_the_budget() {
    let found = compare(&[Made { name: "gain", ratio: 0.98, noise: 0.03, ..STEADY }], 600);
    let gain = row(&found, "gain");
    assert_eq!(
        (found.decision, gain.verdict, gain.no_slower),
        (Decision::Pass, Verdict::Inconclusive, true)
    );
    assert!(gain.run_counts[0] <= 30);
}

#[test]
fn a_restarted_case_keeps_none_of_its_earlier_pairs() {
    let found = compare(&[Made { restarts_at: 5, ..STEADY }], 600);
    let steady = row(&found, "steady");
    assert!(steady.verdict == Verdict::NoChange && steady.values[1].iter().all(|&time| time < 2.0));
}
