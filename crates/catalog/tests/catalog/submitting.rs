use iron_catalog::{Error, Filter, Tier};
use iron_envelope::Failure;

use super::*;

#[test]
fn spellings_share_a_bucket_and_the_original_is_kept() {
    let spelled = report("Ada", "", 100.0).with(Field::Runtime, "vLLM v0.6.4");
    let row = first(&[spelled, report("bo", "0.6.4", 101.0)]);
    assert_eq!(row.stated(Field::Runtime), Some("vllm 0.6.4"));
    assert_eq!(row.submitted.original(Field::Runtime).unwrap(), "vLLM v0.6.4");
    assert_eq!(row.reproduced_by.len(), 1);
}

#[test]
fn a_file_with_no_details_goes_in_with_blanks() {
    let row = first(&[Report { details: Details::default(), ..report("", "", 100.0) }]);
    assert!(Field::VERSIONS.iter().all(|&field| row.known(field).is_none()));
    assert_eq!((row.operator, row.date, row.configuration.device), (None, None, None));
}

#[test]
fn flags_fill_blanks_and_never_override_the_file() {
    let report = report("ada", "0.6.4", 100.0).stating("os", "Debian 12");
    let report = report.stating("driver_version", "unknown");
    let conflicts = report.intake().conflicts;
    assert_eq!(conflicts.len(), 1);
    assert_eq!((&*conflicts[0].kept, &*conflicts[0].ignored), ("Debian 12", "Ubuntu 24.04"));
    let row = first(&[report]);
    assert_eq!(row.stated(Field::Os), Some("debian 12"));
    assert_eq!(row.stated(Field::Driver), Some("550.54"));
}

#[test]
fn a_runtimes_name_and_version_are_filled_apart() {
    for (name, version, flag, expected, conflicts) in [
        ("vllm", "unknown", "vLLM 0.6.4", "vllm 0.6.4", 0),
        ("vllm", "", "0.6.4", "vllm 0.6.4", 0),
        ("llama.cpp", "", "3421", "llama.cpp b3421", 0),
        ("", "3421", "llama.cpp", "llama.cpp b3421", 0),
        ("", "0.6.4", "vllm 0.6.4", "vllm 0.6.4", 0),
        ("", "", "vllm", "vllm", 0),
        ("vllm", "0.6.4", "vllm", "vllm 0.6.4", 0),
        ("vllm", "0.6.4", "vllm 0.7.0", "vllm 0.6.4", 1),
        ("vllm", "", "sglang 0.4.0", "vllm", 1),
    ] {
        let report = report("ada", "", 100.0).with(Field::Runtime, flag);
        let report = report.stating("engine_name", name).stating("engine_version", version);
        assert_eq!(report.intake().conflicts.len(), conflicts, "{flag}");
        assert_eq!(first(&[report]).known(Field::Runtime), Some(expected), "{flag}");
    }
}

#[test]
fn a_publisher_or_a_hash_completes_a_bare_file_name() {
    let hash = format!("sha256:{}", "0a".repeat(32));
    for (flag, expected) in
        [("maker/m.gguf", "maker/m.gguf"), (&hash, &hash), ("maker/other.gguf", "m.gguf")]
    {
        let report = report("ada", "0.6.4", 100.0).with(Field::ModelBuild, flag);
        let row = first(&[report.stating("model_build", "m.gguf")]);
        assert_eq!(row.stated(Field::ModelBuild), Some(expected));
    }
}

#[test]
fn a_name_completes_a_toolkits_bare_number() {
    for (stated, expected) in [("12.4", "cuda 12.4"), ("12.6", "12.6")] {
        let row = first(&[report("ada", "0.6.4", 100.0).stating("toolkit_version", stated)]);
        assert_eq!(row.stated(Field::Toolkit), Some(expected));
    }
}

#[test]
fn a_file_of_several_models_and_builds_gives_each_row_only_its_own() {
    let mut mixed = Report { details: Details::default(), ..report("", "", 100.0) }
        .stating("model_id", "llama 7B, qwen 3B")
        .stating("quantization_format", "Q4_0, Q8_0")
        .stating("engine_name", "llama.cpp")
        .stating("engine_version", "b4461, b6865");
    mixed.file.results[0].name = "qwen 3B Q4_0 pp512".into();
    assert_eq!(mixed.intake().mixed, [Field::Runtime]);
    let row = first(&[mixed]);
    let known = [Field::Model, Field::Quantization, Field::Runtime].map(|f| row.known(f).unwrap());
    assert_eq!((known, &*row.configuration.workload), (["qwen-3b", "q4_0", "llama.cpp"], "pp512"));
    assert_eq!(row.context["engine_version"], "b4461, b6865");
}

#[test]
fn the_count_of_gpus_is_part_of_the_hardware() {
    for (count, device) in [("1", "rtx 4090"), ("8", "8x rtx 4090")] {
        let row = first(&[report("ada", "0.6.4", 100.0).stating("gpu_count", count)]);
        assert_eq!(row.configuration.device.unwrap(), device);
    }
}

#[test]
fn the_same_measurement_is_one_row_whoever_sends_it() {
    let mut copy = report("bo", "0.6.4", 100.0).stating("operator", "bo").without(&[Field::Os]);
    copy.file.note = Some("mine".into());
    let catalog = catalog(&[report("zoe", "0.6.4", 100.0), copy]);
    let [row] = catalog.rows() else { panic!("{:?}", catalog.rows()) };
    assert_eq!((row.operator.as_deref(), &*row.also_sent_by), (Some("zoe"), &["bo".into()][..]));
    assert!(row.reproduced_by.is_empty());
}

#[test]
fn letter_case_makes_no_new_measurement() {
    let spelled = |model| report("ada", "0.6.4", 100.0).stating("model_id", model);
    assert_eq!(catalog(&[spelled("Model-8B"), spelled("model-8b")]).rows().len(), 1);
}

#[test]
fn exact_numbers_are_a_copy_at_any_time_and_round_ones_are_not() {
    for (speed, rows) in [(123.456789, 1), (123.45678, 2)] {
        let reports = ["2026-05-01T00:00:00Z", "2026-05-02T00:00:00Z"].map(|time| {
            let mut report = report("ada", "0.6.4", speed);
            report.file.timestamp = time.parse().ok();
            report
        });
        assert_eq!(catalog(&reports).rows().len(), rows, "{speed}");
    }
}

#[test]
fn only_the_submitter_can_add_details_to_a_row() {
    let original = report("ada", "0.6.4", 100.0).without(&[Field::Driver]);
    for (sender, driver) in [("ada", Some("550.54")), ("bo", None)] {
        let again = report(sender, "0.6.4", 100.0).without(&[Field::Os, Field::Toolkit]);
        assert_eq!(first(&[original.clone(), again]).stated(Field::Driver), driver);
    }
    let disputed = first(&[original, report("bo", "0.7.0", 100.0).without(&Field::VERSIONS[1..])]);
    assert_eq!(disputed.conflicts[0].ignored, "vllm 0.7.0");
}

#[test]
fn a_signed_files_operator_is_its_key() {
    let signed = |name, speed| Report { signer: Some("SHA256:Ab"), ..report(name, "0.6.4", speed) };
    let row = first(&[signed("zoe", 100.0), report("ada", "0.6.4", 100.0), signed("bo", 101.0)]);
    assert_eq!((row.operator.as_deref(), row.signed), (Some("SHA256:Ab"), true));
    assert!(row.reproduced_by.is_empty(), "one key under two names is one operator");
}

#[test]
fn a_failed_result_is_left_out_by_name() {
    let mut report = report("ada", "0.6.4", 100.0);
    let mut crashed = Benchmark::new("crashed").with_metric(Metric::from_value("ttft_p50_ms", 0.1));
    crashed.fail(Failure::Exit, "it crashed");
    report.file.results.push(crashed);
    let intake = report.intake();
    assert_eq!((intake.submissions.len(), intake.left_out), (1, vec!["crashed".to_owned()]));
    report.file.results.remove(0);
    assert!(matches!(Intake::new(&report.file, None, &report.details), Err(Error::NoMeasurement)));
}

#[test]
fn a_field_has_a_length_limit() {
    for (length, fits) in [(1000, true), (1001, false)] {
        let report = report(&"é".repeat(length), "0.6.4", 100.0);
        assert_eq!(Intake::new(&report.file, None, &report.details).is_ok(), fits);
    }
}

#[test]
fn filters_take_any_spelling() {
    let catalog = catalog(&[
        report("ada", "0.6.1", 100.0),
        report("adam", "0.6.10", 200.0).without(&[Field::Driver]).with(Field::Device, "M2 Max"),
    ]);
    let all = Filter::default;
    for (filter, expected) in [
        (all().with(Field::Runtime, "VLLM"), &["adam", "ada"][..]),
        (all().with(Field::Runtime, "vLLM v0.6.1"), &["ada"]),
        (all().with(Field::Runtime, "sglang"), &[]),
        (all().with(Field::Operator, "Ada"), &["ada"]),
        (all().with(Field::Device, "NVIDIA RTX4090"), &["ada"]),
        (all().with(Field::Driver, "unknown"), &["adam"]),
        (all().with_confidence(Tier::High), &["ada"]),
        (all().with_workload("CHAT").with(Field::Device, "m2"), &["adam"]),
        (all().with_workload("code"), &[]),
    ] {
        let kept = catalog.rows().iter().filter(|row| filter.keeps(row));
        assert_eq!(Vec::from_iter(kept.flat_map(|row| row.operator.as_deref())), expected);
    }
}

#[test]
fn a_path_to_a_model_keeps_only_its_name() {
    for path in
        ["/home/secret/x.gguf", r"C:\secret\x.gguf", "https://secret@example.com/x.gguf?secret"]
    {
        let report = report("lab-1", "0.6.4", 100.0).with(Field::ModelBuild, path);
        assert!(!report.intake().submissions[0].to_file().1.contains("secret"), "{path}");
        assert_eq!(first(&[report]).stated(Field::ModelBuild), Some("x.gguf"));
    }
}

#[test]
fn a_stated_workload_is_part_of_the_configuration() {
    let plain = report("lab-1", "0.6.4", 100.0);
    let loaded =
        Report { details: plain.details.clone().with_workload("Concurrency=8"), ..plain.clone() };
    assert_eq!(first(&[plain, loaded]).configuration.workload, "chat concurrency=8");
    let long = Details::default().with_workload("x".repeat(1001));
    assert!(Intake::new(&report("", "", 1.0).file, None, &long).is_err());
}
