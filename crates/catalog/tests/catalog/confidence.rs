use iron_catalog::Tier::{High, Low, Moderate, VeryHigh};

use super::*;

fn original() -> Report {
    report("ada", "0.6.4", 100.0)
}

#[test]
fn each_blank_lowers_it() {
    let rate = |blanks| first(&[original().without(&Field::VERSIONS[..blanks])]).confidence;
    let rated = [0, 1, 2, 3, 4, 5].map(rate);
    assert_eq!(rated.each_ref().map(|c| c.score), [70, 59, 48, 37, 26, 15]);
    assert_eq!(rated.map(|c| c.tier), [High, Moderate, Moderate, Moderate, Low, Low]);
}

#[test]
fn unknown_is_a_blank_and_not_applicable_is_a_value() {
    for (driver, tier) in [("unknown", Moderate), ("n/a", High)] {
        assert_eq!(first(&[original().with(Field::Driver, driver)]).confidence.tier, tier);
    }
    assert_eq!(first(&[original().with(Field::Runtime, "vllm")]).confidence.tier, Moderate);
}

#[test]
fn only_another_operators_matching_run_raises_it() {
    let by_bo = || report("bo", "0.6.4", 101.0);
    for (other, tier) in [
        (by_bo(), VeryHigh),
        (by_bo().without(&[Field::Os]), VeryHigh),
        (report("bo", "0.6.4", 105.0), VeryHigh),
        (report("bo", "0.6.4", 105.1), High),
        (report("bo", "0.6.4", 95.3), VeryHigh),
        (report("bo", "0.6.4", 95.2), High),
        (report("ADA", "0.6.4", 101.0), High),
        (report("unknown", "0.6.4", 101.0), High),
        (report("bo", "0.6.5", 101.0), High),
        (by_bo().without(&[Field::Runtime]), High),
        (by_bo().with(Field::Driver, "560.28"), High),
        (by_bo().with(Field::Device, "RTX 3090"), High),
        (by_bo().with(Field::Quantization, "fp8"), High),
    ] {
        assert_eq!(first(&[original(), other.clone()]).confidence.tier, tier, "{other:?}");
    }
}

#[test]
fn the_latency_must_match_too() {
    let latency = |value| Metric::from_value("total_p50_ms", value);
    for (value, count) in [(51.0, 1), (60.0, 0)] {
        let reports =
            [original().and(latency(50.0)), report("bo", "0.6.4", 101.0).and(latency(value))];
        assert_eq!(first(&reports).reproduced_by.len(), count);
    }
}

#[test]
fn an_operator_counts_once_and_three_count_at_most() {
    for (names, score) in [("b b b b", 85), ("b c b c", 100), ("b c d b", 115), ("b c d e", 115)] {
        let others = names.split(' ').zip(1..).map(|(n, at)| report(n, "0.6.4", 100.0 + at as f64));
        let reports: Vec<_> = [original()].into_iter().chain(others).collect();
        assert_eq!(first(&reports).confidence.score, score, "{names}");
    }
}

#[test]
fn a_copy_with_edited_labels_reproduces_nothing() {
    let copy = report("bo", "0.6.4", 100.123456).stating("engine_name", "vllm");
    let catalog = catalog(&[report("ada", "0.6.4", 100.123456), copy]);
    assert_eq!(Vec::from_iter(catalog.rows().iter().map(|row| row.confidence.tier)), [High, High]);
}

#[test]
fn all_blank_stays_low_however_often_it_is_reproduced() {
    for (blanks, tier) in [(5, Low), (4, VeryHigh)] {
        let row = first(&[
            original().without(&Field::VERSIONS[..blanks]),
            report("bo", "0.6.4", 101.0),
            report("cy", "0.6.4", 102.0),
            report("di", "0.6.4", 103.0),
        ]);
        assert_eq!((row.reproduced_by.len(), row.inherited.len()), (3, blanks));
        assert_eq!(row.confidence.tier, tier);
        assert_eq!(row.confidence.reasons.iter().any(|r| r.kind == "all_blank"), tier == Low);
    }
}

#[test]
fn a_complete_reproduction_supplies_the_missing_fields() {
    let original = original().without(&[Field::Driver]);
    let donor = report("bo", "0.6.4", 101.0);
    let catalog = catalog(&[original.clone(), donor.clone()]);
    let row = original.row(&catalog);
    assert_eq!(row.inherited[&Field::Driver].from, [donor.row(&catalog).id.clone()]);
    assert_eq!((row.known(Field::Driver), row.stated(Field::Driver)), (Some("550.54"), None));
    assert_eq!(
        (row.operator.as_deref(), &row.submitted),
        (Some("ada"), &first(&[original]).submitted)
    );
}

#[test]
fn no_other_run_supplies_them() {
    let donor = || report("bo", "0.6.4", 101.0);
    for others in [
        vec![donor().without(&[Field::Os])],
        vec![donor().with(Field::Os, "Fedora 41")],
        vec![report("bo", "0.6.4", 105.1)],
        vec![report("ada", "0.6.4", 101.0)],
        vec![donor(), report("cy", "0.6.4", 102.0).with(Field::Driver, "560.28")],
    ] {
        let reports = [vec![original().without(&[Field::Driver])], others].concat();
        assert!(first(&reports).inherited.is_empty(), "{reports:?}");
    }
    let named = original().with(Field::Runtime, "sglang");
    assert!(first(&[named, donor()]).inherited.is_empty());
}

#[test]
fn a_kernel_change_drops_earlier_versions_one_tier() {
    for (releases, tier) in [
        (&["vLLM v0.6.10"][..], Moderate),
        (&["vllm 0.6.4"], High),
        (&["vllm 0.6.3"], High),
        (&["sglang 0.7.0"], High),
        (&["vllm 0.7", "vllm 0.7.0"], Moderate),
        (&["vllm 0.7", "vllm 0.8", "vllm 0.9"], Low),
    ] {
        assert_eq!(annotated(&[original()], releases).rows()[0].confidence.tier, tier);
    }
    for text in ["vllm", "0.7.0", "llama.cpp 2739a71e"] {
        assert!(Annotation::new(text, None).is_err(), "{text}");
    }
}

#[test]
fn age_follows_the_runtimes_pace() {
    let rate =
        |runtime, days| first(&[original().with(Field::Runtime, runtime).aged(days)]).confidence;
    let (llama, tensorrt) = ("llama.cpp b3421", "TensorRT-LLM 0.15.0");
    assert_eq!([-400, 59, 60, 119, 120].map(|days| rate(llama, days).score), [70, 70, 60, 60, 50]);
    assert_eq!([179, 180].map(|days| rate("other 1.0", days).score), [70, 60]);
    assert_eq!([llama, tensorrt].map(|runtime| rate(runtime, 365).tier), [Low, High]);
}

#[test]
fn the_reasons_add_up_to_the_score() {
    let confidence = first(&[
        original().without(&[Field::Os, Field::Driver]).aged(130),
        report("bo", "0.6.4", 101.0).without(&[Field::Os]),
    ])
    .confidence;
    let reasons: Vec<_> =
        confidence.reasons.iter().map(|r| (r.kind, r.points.unwrap_or(0))).collect();
    let expected = [
        ("start", 70),
        ("blank", -11),
        ("blank", -11),
        ("reproduction", 15),
        ("age", -10),
        ("score", 0),
    ];
    assert_eq!((reasons.as_slice(), confidence.score), (&expected[..], 53));
}
