use iron_catalog::Status::{Candidate, Confirmed};
use iron_catalog::{Filter, Finding};

use super::*;

fn baseline() -> Report {
    report("ada", "0.6.4", 100.0)
}

/// A baseline, then a slow report of the next version from each of these operators.
fn slowdown(operators: &[&str], edit: impl Fn(usize, Report) -> Report) -> Vec<Report> {
    let slow = |(at, name): (usize, &&str)| edit(at, report(name, "0.6.10", 80.0 + at as f64));
    [baseline()].into_iter().chain(operators.iter().enumerate().map(slow)).collect()
}

fn agreed() -> Vec<Report> {
    slowdown(&["ada", "ada", "bo"], |_, report| report)
}

fn only(reports: &[Report]) -> Finding {
    let findings = catalog(reports).findings();
    assert_eq!(findings.len(), 1, "{findings:#?}");
    findings[0].clone()
}

fn range(finding: &Finding) -> [&str; 4] {
    let recovered = finding.recovered.as_ref().map_or("", |version| version.as_str());
    [finding.from.as_str(), finding.to.as_str(), finding.affected[1].as_str(), recovered]
}

#[test]
fn only_a_newer_version_that_is_slower_beyond_the_band_is_a_candidate() {
    for (version, speed, count) in [
        ("0.6.10", 95.2, 1),
        ("0.6.10", 95.3, 0),
        ("0.6.10", 130.0, 0),
        ("0.6.3", 80.0, 0),
        ("", 80.0, 0),
    ] {
        let findings = catalog(&[baseline(), report("bo", version, speed)]).findings();
        assert_eq!(findings.len(), count, "{version} {speed}");
    }
}

#[test]
fn other_configurations_and_runtimes_are_not_compared() {
    let slow = || report("bo", "0.6.10", 50.0);
    let mut other_workload = slow();
    other_workload.file.results[0].params.insert("tokens".into(), "64".into());
    for other in [
        slow().with(Field::Device, "RTX 3090"),
        slow().with(Field::Model, "model-70b"),
        slow().with(Field::Quantization, "fp8"),
        slow().with(Field::Runtime, "sglang 0.6.10"),
        slow().stating("suite_id", "long-context"),
        other_workload,
    ] {
        assert_eq!(catalog(&[baseline(), other]).findings(), []);
    }
}

#[test]
fn confirming_takes_three_reports_from_two_operators() {
    for (operators, status) in [
        (&["ada", "ada", "bo"][..], Confirmed),
        (&["bo", "cy"], Candidate),
        (&["bo", "bo", "Bo", "bo"], Candidate),
        (&["bo", "bo", "unknown"], Candidate),
    ] {
        let finding = only(&slowdown(operators, |_, report| report));
        assert_eq!(finding.status, status, "{operators:?}");
        assert_eq!(finding.would_settle.is_some(), status == Candidate);
        assert_eq!(finding.doubts.is_empty(), status == Confirmed);
    }
}

#[test]
fn copies_are_neither_reports_nor_operators() {
    let mut reports = slowdown(&["zoe", "zoe", "zoe"], |_, report| report);
    reports.push(reports[1].clone().with(Field::Operator, "abe"));
    let finding = only(&reports);
    assert_eq!((finding.status, finding.reports, finding.operators), (Candidate, 3, 1));

    let relabelled =
        |name, version| report(name, version, 80.123456789).stating("engine_version", version);
    let copies = [relabelled("bo", "0.7"), relabelled("cy", "0.8"), relabelled("di", "0.9")];
    let finding = only(&[&[baseline()], &copies[..]].concat());
    assert_eq!((finding.status, finding.reports, finding.operators), (Candidate, 1, 1));
}

#[test]
fn a_blank_is_not_a_match_and_not_applicable_is() {
    for field in [Field::Driver, Field::Toolkit, Field::Os, Field::ModelBuild, Field::Device] {
        for (text, status) in [("unknown", Candidate), ("n/a", Confirmed)] {
            let reports: Vec<_> = agreed().into_iter().map(|r| r.with(field, text)).collect();
            assert_eq!(only(&reports).status, status, "{field} {text}");
        }
    }
}

#[test]
fn an_inherited_field_is_not_a_match() {
    let blank_first = |at, r: Report| if at == 0 { r.without(&[Field::Driver]) } else { r };
    let reports = slowdown(&["ada", "bo", "cy"], blank_first);
    assert_eq!(reports[1].row(&catalog(&reports)).known(Field::Driver), Some("550.54"));
    let finding = only(&reports);
    assert_eq!((finding.status, finding.reports, finding.matched_reports), (Candidate, 3, 2));
    assert!(
        finding.would_settle.unwrap().starts_with("1 more report of vllm 0.6.10 with driver 550")
    );
}

#[test]
fn a_slowdown_with_a_new_driver_names_it_until_a_matching_row_settles_it() {
    let reports = slowdown(&["ada", "bo", "cy"], |_, r| r.with(Field::Driver, "560.28"));
    let finding = only(&reports);
    assert_eq!((finding.status, finding.differences.len()), (Candidate, 1));
    assert_eq!(finding.doubts[0], "The driver changed too, from 550.54 to 560.28");
    assert!(
        finding.would_settle.unwrap().starts_with("A report of vllm 0.6.10 with driver 550.54")
    );

    let with = |extra| only(&[reports.clone(), vec![extra]].concat());
    assert_eq!(with(report("di", "0.6.4", 101.0).with(Field::Driver, "560.28")).status, Confirmed);
    let cleared = with(report("di", "0.6.10", 101.0));
    assert_eq!(cleared.status, Candidate);
    assert!(cleared.doubts.iter().any(|doubt| doubt.contains("vanishes")));
}

#[test]
fn each_operator_may_have_a_stack_and_versions_of_their_own() {
    let on = |os, name, version, speed| report(name, version, speed).with(Field::Os, os);
    let finding = only(&[
        on("a", "ada", "0.6.1", 100.0),
        on("a", "ada", "0.6.5", 80.0),
        on("b", "bo", "0.6.2", 101.0),
        on("b", "bo", "0.6.6", 81.0),
        on("c", "cy", "0.6.3", 102.0),
        on("c", "cy", "0.6.7", 82.0),
    ]);
    assert_eq!((finding.status, range(&finding)), (Confirmed, ["0.6.3", "0.6.5", "0.6.7", ""]));
}

#[test]
fn rows_that_do_not_match_neither_hide_nor_narrow_a_loss() {
    let elsewhere = |version, speed| report("di", version, speed).with(Field::Driver, "560.28");
    for extra in [
        [101.0, 102.0, 103.0, 104.0].map(|speed| elsewhere("0.6.10", speed)).to_vec(),
        vec![elsewhere("0.6.7", 79.0)],
    ] {
        let finding = only(&[agreed(), extra].concat());
        assert_eq!(
            (finding.status, range(&finding)),
            (Confirmed, ["0.6.4", "0.6.10", "0.6.10", ""])
        );
    }
}

#[test]
fn a_finding_gives_its_range_and_the_recovery() {
    let build = |build, speed| report("ada", "", speed).with(Field::Runtime, build);
    for (speed, last, recovered) in [(95.3, "b9000", "b10000"), (95.2, "b10000", "")] {
        let reports = [
            build("llama.cpp b999", 100.0),
            build("llama.cpp b3421", 80.0),
            build("llama.cpp b9000", 81.0),
            build("llama.cpp b10000", speed),
        ];
        let finding = only(&reports);
        assert_eq!(range(&finding), ["b999", "b3421", last, recovered]);
        for (runtime, kept) in
            [("llama.cpp b5000", true), ("llama.cpp b999", false), ("vllm", false)]
        {
            assert_eq!(
                Filter::default().with(Field::Runtime, runtime).keeps_finding(&finding),
                kept
            );
        }
    }
}

#[test]
fn small_losses_add_up_and_a_second_loss_is_a_second_finding() {
    let history = |speeds: &[f64]| {
        let release = |(at, &speed)| report("ada", &format!("0.{at}"), speed);
        let findings = catalog(&Vec::from_iter(speeds.iter().enumerate().map(release))).findings();
        Vec::from_iter(findings.iter().map(|finding| range(finding).join(" ")))
    };
    assert_eq!(history(&[100.0, 97.0, 94.0]), ["0.0 0.2 0.2 "]);
    assert_eq!(history(&[100.0, 80.0, 50.0, 81.0]), ["0.1 0.2 0.2 0.3", "0.0 0.1 0.3 "]);
}

#[test]
fn a_latency_counts_in_any_unit_and_one_loss_is_one_finding() {
    let time = |value, unit| Metric::from_value("wall_time", value).with_unit(unit);
    let after = |speed, seconds| {
        [baseline().and(time(900.0, "ms")), report("bo", "0.7", speed).and(time(seconds, "s"))]
    };
    assert_eq!(catalog(&after(101.0, 0.91)).findings(), []);
    assert_eq!(only(&after(101.0, 1.2)).metric, "wall_time");
    assert_eq!(only(&after(80.0, 1.2)).metric, "throughput_tok_per_s");
}

#[test]
fn the_latency_of_a_server_that_dropped_requests_is_no_speed() {
    for (ok_rate, speeds) in [(1.0, 2), (0.99, 1)] {
        let report = baseline().and(Metric::from_value("total_p50_ms", 5.0));
        assert_eq!(
            first(&[report.and(Metric::from_value("ok_rate", ok_rate))]).speeds.len(),
            speeds
        );
    }
}

#[test]
fn copies_that_differ_in_a_seed_confirm_nothing() {
    let copy =
        |(name, seed)| report(name, "0.7.0", 80.123456).and(Metric::from_value("seed", seed));
    let mut reports = vec![report("lab-0", "0.6.4", 100.123456)];
    reports.extend([("lab-1", 1.0), ("lab-2", 2.0), ("lab-3", 3.0)].map(copy));
    assert_eq!(catalog(&reports).findings()[0].status, Candidate);
}
