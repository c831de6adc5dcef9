//! A paired t-test for each function, with a Bonferroni correction for the functions and the
//! interim analyses.

use std::collections::BTreeMap;

use iron_envelope::{Caveat, CaveatKind};
use iron_stats::student::critical_value;
use iron_verdict::{BenchmarkProfile, Cost, FunctionChange, Stacks};

/// The numbers of pairs after which profiling may stop.
pub const ANALYSES: [usize; 7] = [3, 6, 9, 14, 20, 30, 45];

/// The chance that noise alone gives a benchmark any finding.
const FALSE_ALARMS: f64 = 0.05;

/// A change is a finding only if it is this share of the function's own cost, and this share of
/// the whole benchmark's. Code that was merely moved in memory changes by less.
const SMALLEST_FINDING: Shares = Shares { own: 0.02, whole: 0.005 };

/// Profiling goes on while a function may have changed by more than both of these unnoticed.
const LARGEST_MISS: Shares = Shares { own: 0.04, whole: 0.01 };

struct Shares {
    own: f64,
    whole: f64,
}

/// Profiles of one benchmark. Each pair was taken at about the same time.
#[derive(Debug, Default)]
pub struct ProfilePairs {
    /// For each function, its own cost in each pair.
    functions: BTreeMap<String, Vec<Costs>>,
    totals: Vec<Costs>,
    baseline_stacks: Stacks,
    candidate_stacks: Stacks,
    /// The most that one sample has stood for.
    resolution: f64,
}

#[derive(Debug, Clone, Copy, Default)]
struct Costs {
    baseline: f64,
    candidate: f64,
}

struct Tested {
    change: FunctionChange,
    is_finding: bool,
    is_decided: bool,
}

impl ProfilePairs {
    /// Adds a pair. `resolution` is the cost that one sample stands for, or zero for exact counts.
    pub fn push(&mut self, baseline: Stacks, candidate: Stacks, resolution: f64) {
        let at = self.totals.len();
        self.resolution = self.resolution.max(resolution);
        self.totals
            .push(Costs { baseline: baseline.values().sum(), candidate: candidate.values().sum() });
        for (stacks, is_baseline) in [(baseline, true), (candidate, false)] {
            for (stack, cost) in stacks {
                let Some(leaf) = stack.last() else { continue };
                let costs = self.functions.entry(leaf.clone()).or_default();
                costs.resize(at + 1, Costs::default());
                let (own, sums) = match is_baseline {
                    true => (&mut costs[at].baseline, &mut self.baseline_stacks),
                    false => (&mut costs[at].candidate, &mut self.candidate_stacks),
                };
                *own += cost;
                *sums.entry(stack).or_default() += cost;
            }
        }
        self.functions.values_mut().for_each(|costs| costs.resize(at + 1, Costs::default()));
    }

    /// How many pairs there are.
    pub fn count(&self) -> usize {
        self.totals.len()
    }

    /// Whether every function is known to have changed, or known not to have changed by much.
    pub fn is_decided(&self) -> bool {
        self.count() >= ANALYSES[0] && self.test().iter().all(|tested| tested.is_decided)
    }

    /// The findings, with a caveat for what they leave open.
    pub fn conclude(mut self, benchmark: &str, profiler: &str, unit: &str) -> BenchmarkProfile {
        let (tested, whole, pairs) = (self.test(), mean_of(&self.totals), self.count());
        let mut caveats = Vec::new();
        let open = tested.iter().filter(|tested| !tested.is_decided).map(|tested| &tested.change);
        if pairs < ANALYSES[0] {
            let message = "it takes three pairs of profiles to tell a change from noise";
            caveats.push(Caveat::new(CaveatKind::FewRuns, message));
        } else if let Some(FunctionChange { name, delta, .. }) =
            open.max_by(|a, b| a.interval[1].total_cmp(&b.interval[1]))
        {
            let message = format!(
                "the profiles were too noisy to tell whether {name} changed, by about {:+.1}% of \
                 the whole; a larger --budget or --runs takes more",
                100.0 * delta / if whole.baseline > 0.0 { whole.baseline } else { whole.candidate }
            );
            caveats.push(Caveat::new(CaveatKind::Undecided, message));
        }
        let findings = tested.into_iter().filter(|tested| tested.is_finding);
        let mut functions: Vec<_> = findings.map(|tested| tested.change).collect();
        functions.sort_by(|a, b| b.delta.total_cmp(&a.delta));
        let sums = self.baseline_stacks.values_mut().chain(self.candidate_stacks.values_mut());
        sums.for_each(|sum| *sum /= pairs as f64);
        BenchmarkProfile {
            benchmark: benchmark.to_owned(),
            profiler: profiler.to_owned(),
            cost: Cost::Cpu,
            unit: unit.to_owned(),
            pairs,
            baseline: whole.baseline,
            candidate: whole.candidate,
            functions,
            caveats,
            baseline_stacks: self.baseline_stacks,
            candidate_stacks: self.candidate_stacks,
        }
    }

    /// Tests each function that is large enough to be a finding.
    fn test(&self) -> Vec<Tested> {
        let (count, whole) = (self.count() as f64, mean_of(&self.totals));
        if self.count() < ANALYSES[0] {
            return Vec::new();
        }
        let is_large = |(_, costs): &(&String, &Vec<Costs>)| {
            let mean = mean_of(costs);
            mean.baseline.max(mean.candidate) > SMALLEST_FINDING.whole * whole.baseline
        };
        let large: Vec<_> = self.functions.iter().filter(is_large).collect();
        let tests = (large.len().max(1) * ANALYSES.len()) as f64;
        let [strict, usual, careful] = [FALSE_ALARMS / 2.0 / tests, 0.05, 0.01]
            .map(|tail| critical_value(self.count() - 1, tail));
        let test_one = |(name, costs): (&String, &Vec<Costs>)| {
            let costs = self.at_mean_speed(costs);
            let Costs { baseline, candidate } = mean_of(&costs);
            let delta = candidate - baseline;
            let squares = costs.iter().map(|c| (c.candidate - c.baseline - delta).powi(2));
            // Counts of a few samples can agree by chance, and are still no finer than one sample.
            let deviation = (squares.sum::<f64>() / (count - 1.0)).sqrt().max(self.resolution);
            let error = deviation / count.sqrt();
            let size = |of: Shares| (of.own * baseline).max(of.whole * whole.baseline);
            let is_finding = delta.abs() > size(SMALLEST_FINDING).max(strict * error);
            let interval = [delta - usual * error, delta + usual * error];
            Tested {
                change: FunctionChange { name: name.clone(), baseline, candidate, delta, interval },
                is_finding,
                is_decided: is_finding || delta.abs() + careful * error <= size(LARGEST_MISS),
            }
        };
        large.into_iter().map(test_one).collect()
    }

    /// Takes out the drift of the machine's speed from one pair to the next.
    fn at_mean_speed(&self, costs: &[Costs]) -> Vec<Costs> {
        let whole = mean_of(&self.totals);
        let scaled = |(own, total): (&Costs, &Costs)| {
            let sum = total.baseline + total.candidate;
            let factor = if sum > 0.0 { (whole.baseline + whole.candidate) / sum } else { 1.0 };
            Costs { baseline: own.baseline * factor, candidate: own.candidate * factor }
        };
        costs.iter().zip(&self.totals).map(scaled).collect()
    }
}

fn mean_of(costs: &[Costs]) -> Costs {
    let mean =
        |of: fn(&Costs) -> f64| costs.iter().map(of).sum::<f64>() / costs.len().max(1) as f64;
    Costs { baseline: mean(|c| c.baseline), candidate: mean(|c| c.candidate) }
}
