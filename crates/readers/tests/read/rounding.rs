//! Rounding is no change, in stored results and in live pairs.

use iron_envelope::Pairing;
use iron_verdict::Verdict::{Inconclusive, NoChange, Regression};
use iron_verdict::{compare, compare_so_far};

use super::*;

const TIME: &str = "BenchmarkA 1 VALUE ns/op\n";
const ALLOCATIONS: &str = "BenchmarkA 1 VALUE allocs/op\n";

fn filled(template: &str, values: &str) -> Envelope {
    parse(String::from_iter(values.split_whitespace().map(|v| template.replace("VALUE", v))))
}

fn stored(template: &str, old: &str, new: &str) -> Verdict {
    let saved = parse(filled(template, old).to_json());
    compare(&saved, &filled(template, new), &Options::default()).metrics[0].verdict
}

/// Each value is a process, and the values are repeated `times` times.
fn side(template: &str, values: &str, times: usize) -> Envelope {
    let mut side = filled(&format!("{template}PASS\n"), &format!("{values} ").repeat(times));
    let mut pairing = Pairing::default();
    pairing.order = "AB".chars().cycle().take(values.split(' ').count() * times).collect();
    (pairing.looks, pairing.rows) = (vec![6, 10, 14, 20, 30], 1);
    side.results[0].pairing = Some(pairing.into());
    side
}

fn live(template: &str, old: &str, new: &str) -> Verdict {
    let [old, new] = [old, new].map(|values| side(template, values, 6));
    compare(&old, &new, &Options::default()).metrics[0].verdict
}

#[test]
fn a_count_that_flips_has_not_changed_but_a_steady_step_has() {
    for (old, new, verdict) in [
        ("9 9 9 9 9 9 10 9 10 9", "10 10 9 10 10 10 9 10 10 10", NoChange),
        ("0 0 0 0 0 0 0 0 0 0", "1 1 0 1 1 1 0 1 1 1", Inconclusive),
        ("0 0 0", "1 1 1", Regression),
        ("0", "1", Regression),
        ("9 9 9", "10 10 10", Regression),
        ("9 10 10 10 10 10 10 10 10 10", "11 11 11 11 11 11 11 11 11 11", Regression),
    ] {
        assert_eq!(stored(ALLOCATIONS, old, new), verdict, "{old} against {new}");
    }
}

#[test]
fn times_one_printed_step_apart_are_too_coarse_to_tell() {
    for template in [TIME, "test a ... bench: VALUE ns/iter (+/- 0)\n"] {
        for (old, new, verdict) in [
            ("2", "2", NoChange),
            ("2", "3", Inconclusive),
            ("3", "2", Inconclusive),
            ("0", "1", Inconclusive),
            ("2.9", "3.0", Inconclusive),
            ("2", "4", Regression),
            ("2.00", "3.00", Regression),
        ] {
            assert_eq!(stored(template, old, new), verdict, "{old} against {new} in {template}");
        }
    }
    assert_eq!(stored(TIME, "2 2 2 2", "3 3 3 3"), Inconclusive);
}

#[test]
fn a_number_in_json_or_csv_is_exact() {
    for template in
        [r#"[{"name": "a", "unit": "ns", "value": VALUE}]"#, "name,value,unit\na,VALUE,ns\n"]
    {
        assert_eq!(stored(template, "2", "3"), Regression, "{template}");
    }
}

#[test]
fn live_pairs_neither_fail_on_rounding_nor_clear_a_loss() {
    for (template, old, new, verdict) in [
        (ALLOCATIONS, "9 9 9 9 10", "10 10 10 9 10", NoChange),
        (ALLOCATIONS, "9 9 9 9 9", "9 10 9 10 9", NoChange),
        (ALLOCATIONS, "0 0 0 0 0", "1 1 1 1 0", Inconclusive),
        (ALLOCATIONS, "0 0 0 0 0", "1 1 1 1 1", Regression),
        (TIME, "10 11 10 11 10", "11 10 11 10 10", Inconclusive),
        (TIME, "11 11 11 11 11", "10 10 10 10 10", Inconclusive),
        (TIME, "10 10 10 10 10", "11 11 11 11 11", Inconclusive),
        (TIME, "10 11 12 11 10", "11 12 13 12 11", Regression),
        (TIME, "100 100 100 100 100", "101 101 101 101 101", NoChange),
        (TIME, "100 100 100 100 100", "104 104 104 104 104", Regression),
    ] {
        assert_eq!(live(template, old, new), verdict, "{old} against {new} in {template}");
    }
}

#[test]
fn a_few_pairs_do_not_settle_a_count_that_may_flip() {
    let so_far = |pairs| {
        let [old, new] = ["9", "10"].map(|value| side(ALLOCATIONS, value, pairs));
        compare_so_far(&old, &new, &Options::default()).metrics[0].verdict
    };
    assert_eq!([so_far(3), so_far(6)], [Inconclusive, Regression]);
}
