use iron_envelope::CaveatKind;
use iron_verdict::{BenchmarkProfile, Stacks};

use super::*;

const SAMPLES: f64 = 2000.0;

/// Profiles a hot, a warm and a small function until that is decided, on a machine whose speed
/// drifts by half. `factors` is how much more work each does in the candidate.
fn explain(factors: [f64; 3], seed: u64) -> BenchmarkProfile {
    let (mut random, mut pairs) = (fastrand::Rng::with_seed(seed), ProfilePairs::default());
    while pairs.count() < 45 && !(ANALYSES.contains(&pairs.count()) && pairs.is_decided()) {
        let slowness = 1.0 + random.f64() / 2.0;
        let mut profile = |factors: [f64; 3]| {
            let shares = [("hot", 0.78), ("warm", 0.2), ("small", 0.02)];
            let sampled = shares.into_iter().zip(factors).map(|((name, share), factor)| {
                let normal = (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
                let expected = SAMPLES * share * factor * slowness;
                (vec!["main".into(), name.into()], (expected + normal * expected.sqrt()).round())
            });
            sampled.collect::<Stacks>()
        };
        pairs.push(profile([1.0; 3]), profile(factors), 1.0);
    }
    pairs.conclude("decode", "perf", "ns")
}

fn count(factors: [f64; 3], expected: &[&str]) -> usize {
    let is_right = |&seed: &u64| {
        explain(factors, seed).functions.iter().map(|f| &*f.name).eq(expected.iter().copied())
    };
    (0..100).filter(is_right).count()
}

#[test]
fn noise_in_a_hot_function_is_no_finding() {
    assert!(count([1.0; 3], &[]) >= 95);
}

#[test]
fn a_little_more_work_in_a_hot_function_is_found() {
    assert!(count([1.05, 1.0, 1.0], &["hot"]) >= 90);
}

#[test]
fn a_small_function_that_doubled_is_found_beside_a_hot_one() {
    assert!(count([1.0, 1.0, 2.0], &["small"]) >= 95);
}

#[test]
fn the_largest_loss_comes_first_and_a_gain_last() {
    assert!(count([0.5, 1.5, 3.0], &["warm", "small", "hot"]) >= 95);
}

#[test]
fn a_new_function_has_no_cost_in_the_baseline_and_two_pairs_show_nothing() {
    let after = |count: usize| {
        let mut pairs = ProfilePairs::default();
        let old = Stacks::from([(vec!["main".into()], 100.0)]);
        let mut new = old.clone();
        new.insert(vec!["main".into(), "copy".into()], 10.0);
        (0..count).for_each(|_| pairs.push(old.clone(), new.clone(), 0.0));
        pairs.conclude("decode", "callgrind", "instructions")
    };
    let [copy] = &after(3).functions[..] else { panic!("one function changed") };
    assert_eq!((&*copy.name, copy.baseline, copy.delta), ("copy", 0.0, 10.0));
    assert!(after(2).functions.is_empty() && after(2).caveats[0].kind == CaveatKind::FewRuns);
}
