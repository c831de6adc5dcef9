//! GenAI-Perf and AIPerf, guidellm, k6 and MLPerf's LoadGen.

use super::*;

#[test]
fn genai_perf_reads_both_tables() {
    let read = fixture("genai-perf.csv");
    let names =
        ["mean_ttft_ms", "p99_e2el_ms", "output_throughput", "ok_rate", "total_output_tokens"];
    assert_eq!(names.map(|name| centre(&read, 0, name)), [1250.5, 4050.25, 123.06, 1.0, 4000.0]);
    assert_eq!(runs(&parse(text("genai-perf.csv").repeat(2)), 0, "mean_ttft_ms").len(), 2);
    let in_nanoseconds = edited("genai-perf.csv", &[("First Token (ms)", "First Token (ns)")]);
    assert_eq!(centre(&in_nanoseconds, 0, "mean_ttft_ms"), 0.0012505);
}

#[test]
fn genai_perf_names_the_table_that_it_leaves_and_fails_only_what_is_not_finite() {
    let telemetry = "\nMetric,GPU,avg,min\nGPU Power Usage (W),gpu0,250.00,90.00\n";
    let read = parse(text("genai-perf.csv").replace("20.20", "nan") + telemetry);
    assert!(warnings(&read)[0].contains("GPU telemetry"));
    assert!(metric(&read, 0, "mean_itl_ms").has_failed() && read.results[0].failure().is_none());
}

#[test]
fn aiperf_tells_of_failed_requests_and_runs() {
    let read = fixture("aiperf.json");
    assert_eq!(labels(&read), ["serve concurrency=4"]);
    assert_eq!(
        (centre(&read, 0, "ok_rate"), notes(&read, 0)),
        (0.95, vec!["2 of 40 requests failed"])
    );
    let cancelled =
        edited("aiperf.json", &[("\"was_cancelled\": false", "\"was_cancelled\": true")]);
    assert_eq!(failed(&cancelled).len(), 1);
    assert_eq!(failed(&parse("Metric,Value\nError Request Count,10.00\n")), ["serve"]);
}

#[test]
fn guidellm_judges_the_requests_that_succeeded() {
    let read = fixture("guidellm.json");
    assert_eq!(labels(&read), ["synchronous", "throughput max_concurrency=64", "sweep step=2"]);
    let names = [
        "mean_ttft_ms",
        "p99_ttft_ms",
        "mean_e2el_ms",
        "p99_e2el_ms",
        "request_throughput",
        "ok_rate",
    ];
    assert_eq!(judged(&read, 0), names);
    assert_eq!(names.map(|name| centre(&read, 0, name)), [20.0, 40.0, 500.0, 1000.0, 1.5, 1.0]);
    assert_eq!(notes(&read, 1), ["2 of 50 requests failed"]);
    assert_eq!(judged(&read, 2), ["ok_rate"]);
    assert_eq!(
        labels(&edited("guidellm.json", &[("sweep", "constant")]))[2],
        "constant rate=3.217"
    );
}

#[test]
fn k6_reads_the_same_from_json_and_text() {
    let (json, printed) = (fixture("k6.json"), fixture("k6.txt"));
    for read in [&json, &printed] {
        assert!((centre(read, 0, "http_req_duration.p95") - 10.44).abs() < 0.01);
        assert_eq!(centre(read, 0, "ok_rate"), 0.875);
    }
    for read in [&printed, &fixture("k6-legacy.txt")] {
        assert_eq!(judged(read, 0), judged(&json, 0));
        assert_eq!(notes(read, 0), ["1 of 8 requests failed", "1 of 8 checks failed"]);
    }
    assert!(metric(&json, 0, "http_req_waiting.p95").info);
    let slow = edited("k6.txt", &[("med=8.5ms", "med=1m2s")]);
    assert_eq!(centre(&slow, 0, "render.med"), 62_000.0);
    assert_eq!(runs(&parse(text("k6.txt").repeat(2)), 0, "http_reqs").len(), 2);
}

#[test]
fn a_k6_test_that_crossed_a_threshold_has_failed() {
    assert_eq!(failed(&edited("k6.json", &[("5000\": false", "5000\": true")])), ["k6"]);
    assert_eq!(failed(&edited("k6.txt", &[("✓ 'p(95)", "✗ 'p(95)")])), ["k6"]);
    assert_eq!(failed(&edited("k6-legacy.txt", &[("✓ http_req", "✗ http_req")])), ["k6"]);
    let trend = r#""type": "trend", "contains": "time", "values": {"med": 2, "p(95)": 5}"#;
    for ok in [true, false] {
        let handled = format!(
            r#"{{"metrics": {{"http_req_duration": {{{trend}, "thresholds": {{"t": {{"ok": {ok}}}}}}}}}}}"#
        );
        let listed = format!(
            r#"{{"results": {{"passed": {ok}, "metrics": [{{"name": "http_req_duration", {trend}}}]}}}}"#
        );
        for read in [parse(handled), parse(listed)] {
            assert_eq!(
                (failed(&read).is_empty(), centre(&read, 0, "http_req_duration.p95")),
                (ok, 5.0)
            );
        }
    }
}

#[test]
fn one_k6_request_in_many_that_fails_is_a_caveat_and_many_are_a_loss() {
    let test = |failed: u32| {
        let outcomes = format!("1% {failed} out of 10000");
        edited(
            "k6.txt",
            &[(
                "http_req_failed................: 12.50% 1 out of 8",
                &format!("http_req_failed...: {outcomes}"),
            )],
        )
    };
    assert_eq!([1, 100].map(|failed| regressions(&test(0), &test(failed))), [0, 1]);
    assert_eq!(notes(&test(1), 0)[0], "1 of 10000 requests failed");
    assert_eq!(failed(&test(10000)), ["k6"]);
}

#[test]
fn a_k6_figure_that_was_cut_short_is_not_read() {
    let with_line = |line: &str| parse(format!("{line}\nhttp_reqs....: 1000 100/s\n"));
    for (figures, p95) in [
        ("med=13ms max=40ms p(95)=20.5ms", Some(20.5)),
        ("med=13ms max=2m0s p(95)=1m30s", Some(90_000.0)),
        ("med=13ms max=40ms p(95)=20.5m", None),
        ("med=13ms p(95)=20.5m", None),
        ("med=13ms max=40ms p(95)=20", None),
        ("med=130 max=400 p(90)=180 p(95)=20", None),
    ] {
        let read = with_line(&format!("wait....: {figures}"));
        assert_eq!(
            metric(&read, 0, "wait.p95").centre().filter(|v| v.is_finite()),
            p95,
            "{figures}"
        );
        assert_eq!(
            warnings(&read).iter().any(|w| w.contains("line 1")),
            p95.is_none(),
            "{figures}"
        );
    }
    assert!(warnings(&with_line("checks....: 99% 990 out of 10"))[0].contains("cut short"));
}

#[test]
fn a_slower_k6_iteration_is_a_loss_though_each_request_is_as_fast() {
    let test =
        |ms| parse(format!("http_req_duration...: med=13ms\niteration_duration...: med={ms}ms\n"));
    assert_eq!(regressions(&test(100), &test(200)), 1);
}

#[test]
fn k6_points_get_advice() {
    let points = r#"{"type":"Metric","data":{"name":"vus","contains":"default"},"metric":"vus"}"#;
    assert!(complaint(points).contains("--summary-export"));
}

#[test]
fn mlperf_judges_what_its_scenario_is_scored_by() {
    let read = fixture("mlperf.txt");
    assert_eq!((labels(&read), failed(&read)), (vec!["Server".into()], vec![]));
    let names = ["samples_per_second", "mean_latency", "mean_ttft", "mean_tpot"];
    assert_eq!(names.map(|name| centre(&read, 0, name)), [1956.67, 1367177.0, 1363731.0, 491.0]);
    let both = parse(text("mlperf.txt") + &text("mlperf.txt").replace(": Server", ": Offline"));
    assert_eq!(judged(&both, 1), ["samples_per_second", "tokens_per_second"]);
}

#[test]
fn an_mlperf_run_that_is_invalid_or_cut_off_has_failed() {
    let read = edited(
        "mlperf.txt",
        &[("VALID", "INVALID"), ("duration satisfied : Yes", "duration satisfied : NO")],
    );
    assert_eq!(failed(&read), ["Server"]);
    assert!(notes(&read, 0)[0].ends_with("not satisfied: min duration"));
    assert_eq!(failed(&parse(text("mlperf.txt").split("Result is").next().unwrap())), ["Server"]);
    assert!(
        metric(&edited("mlperf.txt", &[("1956.67", "-nan")]), 0, "samples_per_second").has_failed()
    );
}
