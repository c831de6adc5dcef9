use iron_envelope::{Better, Failure, Summary};

use super::*;

fn summary(envelope: &Envelope, row: usize, name: &str) -> Summary {
    match metric(envelope, row, name).values {
        Values::Summary(summary) => summary,
        ref other => panic!("expected a summary, found {other:?}"),
    }
}

#[test]
fn google_repetitions_are_samples_and_aggregates_are_not() {
    let google = fixture("google.json");
    assert_eq!(labels(&google), ["BM_Copy/iterations:1000", "BM_Error"]);
    assert_eq!(runs(&google, 0, "real_time"), [[0.04037500002596062, 0.034574999972392106]]);
    assert_eq!(metric(&google, 0, "real_time").unit.as_deref(), Some("us"));
    assert_eq!(metric(&google, 0, "bytes_per_second").better, Some(Better::Higher));
    assert_eq!(metric(&google, 0, "width").better, None);
    assert_eq!(google.results[0].metrics.len(), 4);
    assert_eq!(failed(&google), ["BM_Error"]);
    assert!(edited("google.json", &[("error_occurred", "skipped")]).results[1].unimplemented);

    let aggregates = fixture("google-aggregates.json");
    assert_eq!(labels(&aggregates), ["BM_Copy/iterations:1000"]);
    assert_eq!(summary(&aggregates, 0, "real_time").count, Some(3));
}

#[test]
fn an_old_google_suffix_is_an_aggregate_only_beside_the_others() {
    let row = |(name, time)| format!(r#"{{"name": "{name}", "real_time": {time}}}"#);
    let rows = [("A_mean", 5), ("A_median", 4), ("A_stddev", 1), ("Rolling_mean", 9), ("A_RMS", 0)];
    let google = parse(format!(r#"{{"benchmarks": [{}]}}"#, rows.map(row).join(",")));
    assert_eq!(labels(&google), ["A", "Rolling_mean"]);
    assert_eq!(summary(&google, 0, "real_time"), Summary::new(5.0, 1.0, None));
}

#[test]
fn hyperfine_times_are_processes_and_a_bad_exit_fails() {
    let hyperfine = fixture("hyperfine.json");
    assert_eq!(runs(&hyperfine, 0, "wall_time").iter().map(Vec::len).collect::<Vec<_>>(), [1; 3]);
    assert_eq!(failed(&hyperfine), ["false"]);
    let killed = parse(r#"{"results": [{"command": "a", "times": [1], "exit_codes": [null]}]}"#);
    assert_eq!(killed.results[0].failure, Some(Failure::Signal));

    let second = fixture("hyperfine-2.json");
    assert_eq!(labels(&second), ["pack jobs=4"]);
    assert_eq!(runs(&second, 0, "wall_time"), [[0.5], [0.52], [0.51]]);
    assert_eq!(metric(&second, 0, "max_rss").unit.as_deref(), Some("B"));
    assert!(
        edited("hyperfine-2.json", &[(r#""exit_code": 0"#, r#""exit_code": 3"#)]).has_failures()
    );
}

#[test]
fn within_makes_the_first_command_the_baseline_of_the_others() {
    let [baseline, candidate] = iron_readers::within(&fixture("hyperfine.json")).unwrap();
    let rows = iron_verdict::compare(&baseline, &candidate, &Options::default()).metrics;
    let found: Vec<_> = rows.iter().map(|row| (row.benchmark.as_str(), row.verdict)).collect();
    assert!(found.contains(&("false (against sleep 0.01)", Verdict::Failed)), "{found:?}");
    assert_eq!(labels(&baseline), labels(&candidate));
    assert_eq!(baseline.results[0].metrics, fixture("hyperfine.json").results[0].metrics);
    assert_eq!(candidate.results[0].metrics, fixture("hyperfine.json").results[1].metrics);
    let alone = iron_readers::within(&fixture("hyperfine-2.json"));
    assert!(matches!(alone, Err(Error::NothingToCompare)));
}

#[test]
fn pytest_gives_samples_where_it_kept_them_and_else_a_summary() {
    let (full, saved) = (fixture("pytest.json"), fixture("pytest-saved.json"));
    assert_eq!(labels(&full), ["test_sort.py::test_sort[10]", "test_sort.py::test_sort[100]"]);
    let [samples] = &runs(&full, 0, "time")[..] else { panic!("expected one process") };
    let kept = summary(&saved, 0, "time");
    assert_eq!((samples.len(), kept.count), (4, Some(4)));
    assert!((samples.iter().sum::<f64>() / 4.0 / kept.centre - 1.0).abs() < 1e-9);
    assert_eq!((full.context["engine_name"].as_str(), full.git_sha), ("CPython", None));
}

#[test]
fn pyperf_runs_are_processes_and_calibration_is_not_one() {
    let pyperf = fixture("pyperf.json");
    assert_eq!(labels(&pyperf), ["join"]);
    assert_eq!(runs(&pyperf, 0, "time").iter().map(Vec::len).collect::<Vec<_>>(), [2, 2]);
    let memory = edited("pyperf.json", &[(r#""unit": "second""#, r#""unit": "byte""#)]);
    assert_eq!(metric(&memory, 0, "memory").unit.as_deref(), Some("B"));
}

#[test]
fn jmh_takes_direction_from_each_row_and_forks_as_processes() {
    let jmh = fixture("jmh.json");
    assert_eq!(labels(&jmh)[1], "demo.Codec.encode mode=avgt size=64 threads=4");
    assert_eq!(runs(&jmh, 0, "throughput"), [[20.0, 21.0], [22.0, 23.0]]);
    assert_eq!(metric(&jmh, 0, "throughput").better, Some(Better::Higher));
    assert_eq!(metric(&jmh, 1, "time").better, Some(Better::Lower));
    assert_eq!(runs(&jmh, 2, "time"), [vec![2.0, 3.0], vec![2.5]]);
    assert!(metric(&jmh, 0, "gc.alloc.rate").info && !metric(&jmh, 0, "gc.alloc.rate.norm").info);
    assert!(!jmh.has_failures());
    assert_eq!(failed(&edited("jmh.json", &[("46.0", "\"NaN\"")])).len(), 1);
}

#[test]
fn both_nvbench_layouts_give_the_same_rows() {
    let nvbench = fixture("nvbench.json");
    assert_eq!(nvbench, fixture("nvbench-2021.json"));
    assert_eq!(summary(&nvbench, 0, "cold_gpu_time"), Summary::new(0.002, 0.00002, Some(400)));
    assert_eq!(summary(&nvbench, 0, "item_rate").deviation, 50000.0);
    assert_eq!(runs(&nvbench, 0, "batch_gpu_time"), [[0.0019]]);
    assert!(nvbench.results[1].unimplemented);
    assert_eq!(failed(&nvbench), ["scan Device=0 Size=2^30"]);
}

#[test]
fn snapshot_rows_are_all_kept_under_any_of_the_value_keys() {
    let snapshot = fixture("snapshot.json");
    let unary = "unary n=64 f16 (exp)";
    assert_eq!(labels(&snapshot), [unary, unary, "sort n=64 f16", "scan n=64 f16"]);
    assert_eq!(metric(&snapshot, 0, "throughput").reference.as_ref().unwrap().runs, [[80.0]]);
    assert_eq!(metric(&snapshot, 1, "throughput").reference, None);
    assert_eq!(runs(&snapshot, 2, "time"), [[1.5]]);
    assert_eq!(failed(&snapshot), ["sort n=64 f16"]);
    assert!(snapshot.results[3].unimplemented);
    assert_eq!(snapshot.git_sha.as_deref(), Some("abc1234"));
}

#[test]
fn plain_formats_keep_their_values_and_guess_no_unit() {
    let action = fixture("action.json");
    let slower = edited("action.json", &[("135.5", "0.2"), ("\"ms\"", "\"s\""), ("70", "70.1")]);
    let rows = iron_verdict::compare(&action, &slower, &Options::default()).metrics;
    assert_eq!((&*rows[0].benchmark, rows[0].verdict), ("start-up", Verdict::Regression));

    let bmf = fixture("bmf.json");
    let latency = metric(&bmf, 0, "latency");
    assert_eq!((&latency.unit, latency.better), (&None, Some(Better::Lower)));
    assert_eq!(runs(&bmf, 0, "Final Bytes"), [[0.0]]);

    let flat = fixture("flat.json");
    assert_eq!(warnings(&flat), ["`host` was not read: expected a number, found text"]);
    let worse = verdicts(&flat, &edited("flat.json", &[("64.71", "78.5"), ("0.9", "NaN")]));
    assert_eq!((worse["ttft_p99_ms"], worse["accuracy"]), (Verdict::Regression, Verdict::Failed));
}

#[test]
fn several_documents_in_one_file_are_several_runs() {
    assert_eq!(runs(&parse("{\"a\": 1}\n{\"a\": 2}{\"a\": 3}"), 0, "a"), [[1.0], [2.0], [3.0]]);
}

#[test]
fn a_key_given_twice_is_not_settled_by_a_guess() {
    let twice = parse(r#"{"a": 1, "a": 2}"#);
    assert_eq!(twice.results[0].caveats[0].message, "`a` appears twice; keep only one");
    assert!(twice.has_failures());
}

#[test]
fn a_bad_row_fails_alone_and_only_bad_rows_are_an_error() {
    let action = parse(r#"[{"name":"a","value":1}, {"name":"b","value":[]}, {"value":3}]"#);
    assert_eq!((action.results.len(), failed(&action)), (2, vec!["b".into()]));
    assert_eq!(warnings(&action)[1], "[2] was not read: `name` is missing");
    assert_eq!(
        complaint(r#"{"results": [{"command": "a", "times": "slow"}]}"#),
        "input: results[0]: `times`: expected a list, found text"
    );
}
