//! What is judged is what the tool means, and less work is no gain.

use iron_envelope::Better;
use iron_verdict::compare;

use super::*;

fn notes(old: &Envelope, new: &Envelope) -> String {
    let rows = compare(old, new, &Options::default()).metrics;
    rows.iter().flat_map(|row| &row.caveats).map(|caveat| caveat.message.clone() + "\n").collect()
}

#[test]
fn a_benchmark_with_its_own_clock_is_judged_on_that_alone() {
    let judged = |name: &str| {
        let row = format!(r#"{{"name": "{name}", "real_time": 5, "cpu_time": 1}}"#);
        let read = parse(format!(r#"{{"benchmarks": [{row}]}}"#));
        Vec::from_iter(verdicts(&read, &read).into_keys()).join(" ")
    };
    for name in ["BM/manual_time", "BM/8/real_time/threads:4", "BM/process_time/real_time"] {
        assert_eq!(judged(name), "real_time", "{name}");
    }
    for name in ["BM", "real_time", "BM/real_time_clock"] {
        assert_eq!(judged(name), "cpu_time real_time", "{name}");
    }
}

#[test]
fn a_jmh_unit_overrules_its_mode() {
    let read = parse(
        r#"[{"benchmark": "b", "mode": "avgt", "primaryMetric": {"score": 5, "scoreUnit": "ops/s"}}]"#,
    );
    assert_eq!(read.results[0].metrics[0].better, Some(Better::Higher));
    assert!(read.results[0].caveats[0].message.contains("disagree"));
}

#[test]
fn only_an_embedding_run_may_lack_a_first_token() {
    let run = |backend: &str, latency: u32| {
        parse(format!(
            r#"{{"backend": "{backend}", "completed": 9, "request_throughput": 3,
                "mean_ttft_ms": 0, "mean_e2el_ms": {latency}}}"#
        ))
    };
    for backend in ["sglang-embedding", "openai-embeddings", "vllm-rerank"] {
        assert!(!run(backend, 80).has_failures() && run(backend, 0).has_failures(), "{backend}");
    }
    assert!(run("openai", 80).has_failures());
}

#[test]
fn shorter_answers_or_other_prompts_are_no_improvement() {
    let run = |input: u32, output: u32, latency: u32| {
        parse(format!(
            r#"{{"completed": 9, "request_throughput": 3, "total_input_tokens": {input},
                "total_output_tokens": {output}, "mean_e2el_ms": {latency}}}"#
        ))
    };
    let old = run(1000, 1000, 80);
    for (new, verdict) in [
        (run(1000, 990, 40), Verdict::Improvement),
        (run(1000, 500, 40), Verdict::Inconclusive),
        (run(2000, 1000, 40), Verdict::Inconclusive),
        (run(1000, 500, 160), Verdict::Regression),
    ] {
        assert_eq!(verdicts(&old, &new)["mean_e2el_ms"], verdict);
    }
    assert!(notes(&old, &run(1000, 500, 80)).contains("total_output_tokens is 500, not 1000"));
}

#[test]
fn a_faster_run_of_a_fixed_length_has_done_the_same_work_for_each_request() {
    let run = |requests: u32, latency: u32| {
        let tokens = requests * 64;
        parse(format!(
            r#"{{"completed": {requests}, "total_output_tokens": {tokens}, "latency": {latency}}}"#
        ))
    };
    assert_eq!(verdicts(&run(100, 80), &run(200, 40))["latency"], Verdict::Improvement);
    assert_eq!(verdicts(&run(100, 80), &run(90, 40))["latency"], Verdict::Inconclusive);
}

#[test]
fn a_time_that_fell_with_the_bytes_of_an_iteration_is_no_improvement() {
    let go = |time: u32, rate: u32| parse(format!("BenchmarkA 1 {time} ns/op {rate}.00 MB/s\n"));
    assert_eq!(verdicts(&go(2000, 500), &go(1000, 1000))["ns/op"], Verdict::Improvement);
    assert_eq!(verdicts(&go(2000, 500), &go(1000, 500))["ns/op"], Verdict::Inconclusive);
    assert!(notes(&go(2000, 500), &go(1000, 500)).contains("50% less work"));
}

#[test]
fn failed_requests_get_a_word_even_where_both_sides_lost_as_many() {
    let listed = [("\"completed\": 100", "\"errors\": [\"\", \"secret\"], \"completed\": 100")];
    for run in [
        edited("vllm.json", &[("\"completed\": 200", "\"completed\": 199")]),
        edited("sglang.jsonl", &listed),
        edited("inferencebench.json", &[("\"ok_rate\": 1", "\"ok_rate\": 0.9")]),
        parse(r#"{"latency_ms": 5, "failed_requests": 2}"#),
    ] {
        assert!(notes(&run, &run).contains("some requests failed"), "{run:?}");
        assert!(!run.to_json().contains("secret"));
    }
    assert!(!notes(&fixture("vllm.json"), &fixture("vllm.json")).contains("failed"));
}

#[test]
fn more_failures_or_fewer_tokens_are_no_improvement_under_any_usual_name() {
    let verdict = |name: &str, old: u32, new: u32| {
        let run = |n, latency| parse(format!(r#"{{"{name}": {n}, "latency": {latency}}}"#));
        verdicts(&run(old, 80), &run(new, 40))["latency"]
    };
    for name in "error_count failures num_failed num_errors errorCount failed_requests".split(' ') {
        assert_eq!(verdict(name, 0, 9), Verdict::Inconclusive, "{name}");
        assert_eq!(verdict(name, 9, 0), Verdict::Improvement, "{name}");
    }
    for name in "output_tokens completion_tokens generated_tokens num_output_tokens".split(' ') {
        assert_eq!(verdict(name, 1000, 500), Verdict::Inconclusive, "{name}");
        assert_eq!(verdict(name, 1000, 990), Verdict::Improvement, "{name}");
    }
    assert_eq!(verdict("std_error", 1, 9), Verdict::Improvement);
    assert_eq!(verdict("tokens_per_s", 9, 1), Verdict::Improvement);
}

#[test]
fn a_lighter_load_is_no_improvement() {
    let printed = |users: u32, time: u32| {
        parse(format!(
            "http_req_duration...: avg={time}ms med={time}ms\nvus_max...: {users} min={users} max={users}\n"
        ))
    };
    let json = |users: u32, time: u32| {
        parse(format!(
            r#"{{"metrics": {{"http_req_duration": {{"med": {time}}}, "vus": {{"max": {users}}}}}}}"#
        ))
    };
    let mlperf = |rate: u32, time: u32| {
        parse(format!(
            "MLPerf Results Summary\nScenario : Server\nResult is : VALID\n\
             Mean latency (ns) : {time}\ntarget_qps : {rate}\n"
        ))
    };
    let runs: [&dyn Fn(u32, u32) -> Envelope; 3] = [&printed, &json, &mlperf];
    for run in runs {
        let found = |load| Vec::from_iter(verdicts(&run(20, 80), &run(load, 40)).into_values());
        assert_eq!([found(20), found(2)], [[Verdict::Improvement], [Verdict::Inconclusive]]);
    }
}

#[test]
fn a_run_that_did_less_work_beats_no_other() {
    let run = |tokens: u32, latency: u32| {
        let text = format!(r#"{{"total_output_tokens": {tokens}, "latency": {latency}}}"#);
        (tokens.to_string(), parse(text))
    };
    let rank = |tokens| {
        let files = [run(1000, 80), run(tokens, 40)];
        iron_analysis::pareto::rank(&files, &["latency".into()], &[], &Options::default()).unwrap()
    };
    assert_eq!([500, 1000, 2000].map(|tokens| rank(tokens).runs[0].frontier), [true, false, false]);
    assert!(rank(500).warnings.iter().any(|warning| warning.message.contains("it did less work")));
}

#[test]
fn csv_rows_whose_value_grows_with_their_iterations_stay_apart() {
    let count = |rows: &str| parse(format!("name,iterations,value,unit\n{rows}")).results.len();
    assert_eq!(["a,10,1,ms\na,1000,90,ms\n", "a,1000,90,ms\na,10,1,ms\n"].map(count), [2, 2]);
    assert_eq!(["a,980,1.1,ms\na,1040,1,ms\n", "a,10,1,ms\na,1000,1.1,ms\n"].map(count), [1, 1]);
}
