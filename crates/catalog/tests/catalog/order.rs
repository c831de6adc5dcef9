use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Few values for each field, so that copies, reproductions and findings are all common.
fn any_report() -> impl Strategy<Value = Report> {
    (
        select(&["ada", "Ada", "bo", "cy", ""][..]),
        select(&["0.6", "v0.6.0", "0.6.10", "0.7", ""][..]),
        select(&[60.0, 80.0, 81.0, 82.0, 83.0, 97.0, 99.0, 100.0, 101.0, 103.0, 100.123456789][..]),
        select(&["550", "550", "550", "560", ""][..]),
        select(&["Arch", "Arch", "Arch", "Debian", ""][..]),
        select(&[None, None, None, Some("key")][..]),
        0..3,
    )
        .prop_map(|(operator, version, speed, driver, os, signer, age)| {
            let report = report(operator, version, speed).with(Field::Driver, driver);
            let report = report.with(Field::Os, os).stating("engine_version", version);
            Report { signer, ..report.aged(age * 100) }
        })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), cases: 128, ..Config::default() })]

    #[test]
    fn the_order_of_submission_changes_nothing(
        (reports, shuffled) in proptest::collection::vec(any_report(), 1..30)
            .prop_flat_map(|reports| (Just(reports.clone()), Just(reports).prop_shuffle()))
    ) {
        let one = annotated(&reports, &["vllm 0.7", "vllm 0.7.0"]);
        let other = annotated(&[&shuffled[..], &reports[..1]].concat(), &["vllm 0.7.0", "vllm 0.7"]);
        // Debug output also tells apart spellings that are equal as versions.
        prop_assert_eq!(format!("{one:?}{:?}", one.findings()), format!("{other:?}{:?}", other.findings()));
    }
}
