use super::*;

#[test]
fn inferencebench_keeps_names_and_fills_the_context() {
    let run = fixture("inferencebench.json");
    let names: Vec<_> = run.results[0].metrics.iter().map(|metric| &metric.name).collect();
    assert_eq!(names, ["ttft_p99_ms", "ok_rate", "slo_class"]);
    assert!(run.results[0].metrics.iter().all(|m| m.unit.is_none() && m.better.is_none()));
    assert_eq!(metric(&run, 0, "slo_class").values, Values::Text("l4".into()));
    for (key, value) in [
        ("suite_id", "llm.chat"),
        ("model_id", "acme/tiny-1b"),
        ("engine_name", "vllm"),
        ("engine_version", "0.9.0"),
        ("quantization_format", "fp8"),
        ("hardware_fingerprint", "ab12"),
        ("driver_version", "570.1"),
        ("toolkit_version", "CUDA 12.8"),
        ("gpu_count", "2"),
    ] {
        assert_eq!(run.context[key], value);
    }
    assert_eq!((run.device.as_deref(), &run.git_sha), (Some("NVIDIA L4"), &None));
    assert!(edited("inferencebench.json", &[("\"ok_rate\": 1", "\"ok_rate\": 0")]).has_failures());
    assert!(complaint(text("inferencebench.json").replace("v1", "v2")).contains("upgrade iron"));
}

#[test]
fn vllm_is_keyed_by_load_and_takes_only_fields_that_it_knows() {
    let vllm = fixture("vllm.json");
    assert_eq!(labels(&vllm), ["serve concurrency=8 prompts=200 rate=inf"]);
    assert_eq!(vllm.context["model_id"], "acme/tiny-1b");
    assert_eq!(vllm.timestamp.unwrap().to_string(), "2026-03-01T10:15:00Z");
    assert_eq!(
        Vec::from_iter(verdicts(&vllm, &vllm).into_keys()).join(" "),
        "median_tpot_ms median_ttft_ms ok_rate output_throughput p99_ttft_ms request_goodput \
         request_throughput"
    );
}

#[test]
fn lost_requests_are_a_regression_and_no_latency_improves() {
    let lost = [("\"completed\": 200", "\"completed\": 199"), ("80.5", "40.0")];
    let vllm = verdicts(&fixture("vllm.json"), &edited("vllm.json", &lost));
    assert_eq!(vllm["ok_rate"], Verdict::Regression);
    assert_ne!(vllm["median_ttft_ms"], Verdict::Improvement);

    let line = text("sglang.jsonl").lines().next().unwrap().to_owned();
    let lost = line.replace("\"completed\": 100", "\"completed\": 99").replace("55.0", "20.0");
    let sglang = verdicts(&parse(line), &parse(lost));
    assert_eq!(sglang["completed"], Verdict::Regression);
    assert_ne!(sglang["median_ttft_ms"], Verdict::Improvement);
}

#[test]
fn a_latency_of_zero_is_never_a_result() {
    assert!(edited("vllm.json", &[("\"completed\": 200", "\"completed\": 0")]).has_failures());
    assert!(edited("vllm.json", &[("80.5", "0.0")]).has_failures());
    let one_token = edited("vllm.json", &[("11.0", "0.0")]);
    assert_eq!(verdicts(&fixture("vllm.json"), &one_token)["median_tpot_ms"], Verdict::Missing);
}

#[test]
fn vllm_repeats_join_even_where_one_lost_requests() {
    let lost = text("vllm.json").replace("\"completed\": 200", "\"completed\": 100");
    let both = parse(text("vllm.json") + &lost.replace("20000", "10000"));
    assert_eq!(runs(&both, 0, "ok_rate"), [[1.0], [0.5]]);
    let longer_prompts = parse(text("vllm.json") + &text("vllm.json").replace("20000", "80000"));
    assert_eq!(longer_prompts.results.len(), 2);
}

#[test]
fn sglang_lines_are_loads_and_a_load_again_is_a_repeat() {
    let sglang = fixture("sglang.jsonl");
    assert_eq!(
        labels(&sglang)[1],
        "serve backend=sglang-oai dataset=random input=512 output=64 rate=inf"
    );
    assert_eq!(runs(&sglang, 0, "median_ttft_ms"), [[55.0], [57.0]]);
    let facts: Vec<_> = sglang.context.values().collect();
    assert_eq!(facts, ["sglang", "0.5.1", "tiny-1b", "bfloat16"]);
}

#[test]
fn a_line_that_was_cut_short_loses_no_other() {
    let sglang = parse(format!("{{\"backend\": \"sglang\",\n{}", text("sglang.jsonl")));
    assert_eq!(sglang.results, fixture("sglang.jsonl").results);
    assert_eq!(sglang.caveats.len(), 1);
}

#[test]
fn llama_bench_has_the_same_keys_in_json_and_in_its_table() {
    let (json, table) = (fixture("llama.json"), fixture("llama.txt"));
    assert_eq!(labels(&json), labels(&table));
    assert_eq!(labels(&json)[2], "llama ?B F16 pp16 @ d8 threads=1");
    assert_eq!(runs(&json, 0, "throughput")[0].len(), 3);
    assert_eq!(metric(&table, 0, "throughput").centre(), Some(12447.89));
    for envelope in [&json, &table] {
        assert_eq!(envelope.context["model_id"], "llama ?B");
        assert_eq!(envelope.context["quantization_format"], "F16");
        assert_eq!(envelope.context["engine_version"], "3c585b3");
    }
    let one_repetition = edited("llama.txt", &[("338.29", "0.00")]);
    assert_eq!(runs(&one_repetition, 0, "throughput"), [[12447.89]]);
}

#[test]
fn a_llama_bench_key_does_not_depend_on_the_other_rows() {
    let both = labels(&fixture("llama.jsonl"));
    assert_eq!(both, ["llama ?B F16 pp16 threads=1", "llama ?B F16 pp16 fa=1 threads=1"]);
    let alone: Vec<_> = text("llama.jsonl").lines().flat_map(|row| labels(&parse(row))).collect();
    assert_eq!(alone, both);
    assert_eq!(runs(&parse(text("llama.jsonl").repeat(2)), 1, "throughput").len(), 2);
}

#[test]
fn llama_bench_may_log_inside_its_list_or_leave_it_open() {
    let logged = edited("llama.json", &[("  },", "  }llama_perf: 4 ms\n,")]);
    assert_eq!(logged, fixture("llama.json"));
    for crashed in [fixture("llama-crash.txt"), edited("llama-crash.txt", &[("[\n", "[\nlog\n")])] {
        assert_eq!((crashed.results.len(), failed(&crashed)), (2, vec!["llama-bench".into()]));
        assert!(crashed.partial);
    }
    let whole = text("llama.json");
    assert!(complaint(&whole[..whole.len() - 100]).contains("truncated"));
}

#[test]
fn an_sglang_repeat_may_lose_requests_but_a_smaller_run_stays_apart() {
    let line = text("sglang.jsonl").lines().next().unwrap().to_owned() + "\n";
    let lines = |counts: &[u32]| {
        let with = |n| line.replace("\"completed\": 100", &format!("\"completed\": {n}"));
        parse(String::from_iter(counts.iter().map(with)))
    };
    assert_eq!(runs(&lines(&[95, 100, 70]), 0, "completed"), [[95.0], [100.0], [70.0]]);
    assert_eq!(lines(&[69, 100, 95]).results.len(), 2);
    let unanswered = lines(&[100, 0]);
    assert!(unanswered.results.len() == 1 && unanswered.has_failures());
}

#[test]
fn a_quoted_figure_is_a_number_and_a_null_latency_has_failed() {
    for name in ["inferencebench.json", "flat.json"] {
        let verdict =
            |value| verdicts(&fixture(name), &edited(name, &[("64.71", value)]))["ttft_p99_ms"];
        assert_eq!(verdict("\"640.7\""), Verdict::Regression, "{name}");
        assert_eq!(verdict("\"NaN\""), Verdict::Failed, "{name}");
    }
    let word = edited("flat.json", &[("64.71", "\"error\"")]);
    assert!(warnings(&word)[0].starts_with("`ttft_p99_ms` was not read"));
    let null = verdicts(&fixture("vllm.json"), &edited("vllm.json", &[("120.0", "null")]));
    assert_eq!(null["p99_ttft_ms"], Verdict::Failed);
    assert!(!edited("vllm.json", &[("4.5", "null")]).has_failures());
}

#[test]
fn addresses_and_passwords_stay_behind() {
    for (address, model) in [
        ("https://me:secret@example.com/a/tiny?token=secret/b", "tiny"),
        ("https://me:secret@example.com/", "example.com"),
    ] {
        assert_eq!(edited("vllm.json", &[("acme/tiny-1b", address)]).context["model_id"], model);
    }
    let remote = parse(
        r#"{"model_type": "m", "n_prompt": 8, "n_gen": 0, "avg_ts": 5,
            "gpu_info": "RPC[secret:50052], secret:50053, L4", "devices": "RPC0[secret:50052]/CUDA0"}"#,
    );
    assert_eq!(labels(&remote), ["m pp8 dev=RPC0/CUDA0"]);
    assert_eq!(remote.device.unwrap(), "RPC, RPC, L4");
}
