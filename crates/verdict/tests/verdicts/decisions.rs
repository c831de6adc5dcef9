//! How rows become a conclusion for the suite.

use iron_envelope::{Benchmark, Envelope, Failure, Metric, Shard};
use iron_verdict::Decision::{BaseFailed, Fail, NothingJudged, Pass, Undecided};
use iron_verdict::{Comparison, Gate, Options, Verdict, compare};

use crate::{accepting, compared, named, paired, pairing, times};

fn timed(name: &str, time: f64) -> Benchmark {
    named(name, times(&[time]))
}

fn aimless(value: f64) -> Benchmark {
    named("aimless", Metric::from_value("widgets", value))
}

#[test]
fn a_suite_with_no_verdict_is_no_pass_and_says_why() {
    let with_unit = |unit| vec![named("a", times(&[1.0]).with_unit(unit))];
    for (old, new, reason) in [
        (vec![], vec![], "no row in common"),
        (vec![timed("a", 1.0)], vec![timed("b", 1.0)], "no row in common"),
        (vec![aimless(1.0)], vec![aimless(9.0)], "better when higher"),
        (with_unit("ns"), with_unit("B"), "cannot be compared"),
    ] {
        let comparison = compared(old, new);
        assert_eq!((comparison.decision, comparison.gate), (NothingJudged, Gate::Undecided));
        assert!(comparison.why_nothing_judged().contains(reason));
    }
    assert_eq!(accepting("a", vec![timed("a", 1.0)], vec![timed("a", 2.0)]).decision, Pass);
}

#[test]
fn a_row_that_is_lost_or_cannot_be_compared_is_undecided_unless_accepted() {
    let with_workload = |hash: &str| {
        let mut result = timed("b", 1.0);
        result.workload = Some(hash.into());
        vec![result]
    };
    let with_unit = |unit| vec![named("b", times(&[1.0]).with_unit(unit))];
    for sides in [
        [vec![timed("b", 1.0)], vec![]],
        [with_workload("old"), with_workload("new")],
        [with_unit("ns"), with_unit("B")],
        [vec![timed("b", 1.0)], vec![timed("b", 1.0); 2]],
    ] {
        let [old, new] = sides.map(|side| [side, vec![timed("a", 1.0), aimless(1.0)]].concat());
        assert_eq!(compared(old.clone(), new.clone()).decision, Undecided);
        assert_eq!(accepting("b", old, new).decision, Pass);
    }
    assert_eq!(compared(with_workload("old"), with_workload("new")).decision, Undecided);
}

#[test]
fn a_shard_may_have_nothing_to_judge_but_the_whole_may_not() {
    let shard = |index, results| {
        let mut candidate = Envelope::new(results);
        candidate.shard = Shard::new(index, 2);
        compare(&Envelope::new(vec![]), &candidate, &Options::default())
    };
    let shards = vec![shard(1, vec![]), shard(2, vec![timed("a", 1.0)])];
    assert!(shards.iter().all(|shard| shard.decision == Pass));
    assert_eq!(Comparison::merge(shards).unwrap().decision, NothingJudged);
}

#[test]
fn a_base_that_failed_live_is_never_a_pass() {
    let live = |results: Vec<Benchmark>| -> Vec<_> {
        results.into_iter().map(|result| paired(result, &pairing(3, 2))).collect()
    };
    let mut broken = Benchmark::new("harness");
    broken.fail(Failure::Exit, "it exited with status 1");
    let old = live(vec![broken, named("b", times(&[1.0; 3]))]);
    let new = |time| live(vec![timed("row", 1.0), named("b", times(&[time; 3]))]);
    let outcome = |comparison: Comparison| (comparison.decision, comparison.base_failed);
    assert_eq!(outcome(compared(old.clone(), new(1.0))), (BaseFailed, true));
    assert_eq!(outcome(compared(old.clone(), new(2.0))), (Fail, true));
    assert!(!compared(old, vec![timed("harness", 1.0)]).base_failed);
}

#[test]
fn text_in_place_of_a_number_fails_and_the_reverse_is_new() {
    let [number, text] =
        [times(&[1.0]), Metric::from_text("time", "timed out")].map(|m| vec![named("a", m)]);
    assert_eq!(compared(number.clone(), text.clone()).metrics[0].verdict, Verdict::Failed);
    assert_eq!(compared(text, number).metrics[0].verdict, Verdict::New);
}
