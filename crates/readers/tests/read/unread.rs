//! Nothing is dropped in silence: it is read, or a warning names it.

use super::*;

const GO: &str = "BenchmarkA-2 \t100\t5.000 ns/op\n";
const LIBTEST: &str = "test parse ... bench: 1,200 ns/iter (+/- 10)\n";
const CSV: &str = "name,value,unit\nsort,5,ms\n";

#[track_caller]
fn assert_warns(input: &str, words: &str) {
    let read = parse(input);
    assert!(warnings(&read).iter().any(|w| w.contains(words)), "{input}: {:?}", warnings(&read));
    assert!(!read.has_failures(), "{input}");
}

#[test]
fn another_harness_in_the_same_file_is_named() {
    let hyperfine = r#"{"results": [{"command": "a", "times": [1]}]}"#;
    for (input, words) in [
        (format!("{GO}{LIBTEST}"), "libtest, such as `parse`"),
        (format!("{LIBTEST}\n{CSV}"), "csv, such as `sort`"),
        (format!("{hyperfine}\n{GO}"), "go, such as `BenchmarkA-2`"),
        (format!("{}{LIBTEST}", text("sglang.jsonl")), "`parse`"),
        (format!("{}{GO}", text("go-events.jsonl")), "`BenchmarkA-2`"),
        (format!("{GO}{}", text("bmf.json")), "bmf were not read, from line 2"),
        (format!("{GO}{{\n\"ttft_ms\": 5\n}}\n"), "json were not read"),
        (
            format!("{GO}Benchmark   Time   CPU   Iterations\nBM_a  5 ns  5 ns  9\n"),
            "google-benchmark",
        ),
        (format!("{hyperfine}\n12:00:01 {hyperfine}\n"), "other text starts their line"),
    ] {
        assert_warns(&input, words);
    }
}

#[test]
fn ordinary_tests_and_a_tools_own_table_are_no_other_results() {
    let hyperfine = "Time (mean ± σ): 1 s\n{\"results\": [{\"command\": \"a\", \"times\": [1]}]}";
    for input in [&format!("{GO}test a ... ok\ntest result: ok. 1 passed\n"), hyperfine] {
        assert_eq!(warnings(&parse(input)), [""; 0], "{input}");
    }
}

#[test]
fn go_figures_without_a_name_and_broken_events_are_named() {
    for stray in ["100 5 ns/op", "Encode-2 100 5 ns/op", "Benchmarkencode 100 5 B/op"] {
        assert_warns(&format!("{GO}{stray}\n"), "line 2 was not read");
    }
    assert_warns(&(text("go-events.jsonl") + "{\"Action\": \"outp"), "truncated");
}

#[test]
fn each_csv_table_is_read_by_its_own_header() {
    let read = parse(format!(
        "{CSV}\nMemory\nValue;Name;Size\n7,5;heap;64\n\nunit,name,value\nms,sort,6\n"
    ));
    assert_eq!(labels(&read), ["sort", "heap size=64"]);
    assert_eq!(
        (runs(&read, 0, "value"), runs(&read, 1, "value")),
        (vec![vec![5.0, 6.0]], vec![vec![7.5]])
    );
    assert_eq!(warnings(&read), [""; 0]);
}

#[test]
fn a_csv_table_of_another_kind_is_named_and_not_misread() {
    for other in ["Metric,avg,p99\nLatency,1500,1690\n", "gpu,watts\nL4,70\n"] {
        for (input, line) in [(format!("{other}\n{CSV}"), 1), (format!("{CSV}\n{other}"), 4)] {
            assert_warns(&input, &format!("the table at line {line} was not read"));
            assert_eq!(labels(&parse(&input)), ["sort"]);
        }
    }
    assert_eq!(failed(&parse(format!("{CSV}\nscan,error,ms\nsum,4,ms\n"))), ["scan"]);
}

#[test]
fn a_google_benchmark_with_only_some_aggregates_is_read_or_named() {
    let row = |name, aggregate| {
        format!(r#"{{"name": "{name}_{aggregate}", "run_type": "aggregate", "real_time": 5}}"#)
    };
    let file = format!(r#"{{"benchmarks": [{}, {}]}}"#, row("A", "median"), row("B", "max"));
    assert_eq!(runs(&parse(&file), 0, "real_time"), [[5.0]]);
    assert_warns(&file, "`B` was not read");
}

#[test]
fn what_is_not_finite_fails_only_its_own_metric() {
    for word in ["nan", "-nan", "NAN", "inf", "-inf", "+Inf", "-nan(ind)", "1.#INF00", "-1.#IND"] {
        for template in [
            r#"{"a": WORD, "b": 2}"#,
            r#"[{"name": "a", "value": WORD}, {"name": "b", "value": 2}]"#,
            r#"{"results": [{"command": "a", "times": [1,WORD]}, {"command": "b", "times": [2]}]}"#,
            "name,value\na,WORD\nb,2\n",
            "BenchmarkA 1 WORD ns/op 2 B/op\n",
        ] {
            let input = template.replace("WORD", word);
            let read = parse(&input);
            let metrics = read.results.iter().flat_map(|row| &row.metrics);
            assert_eq!(Vec::from_iter(metrics.map(Metric::has_failed)), [true, false], "{input}");
            assert_eq!(warnings(&read), [""; 0], "{input}");
        }
    }
    assert!(complaint("{\"a\": nan,\n\"b\": info}").contains("line 2"));
}
