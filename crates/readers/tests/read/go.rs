use iron_envelope::{Better, Failure, Kind};

use super::*;

#[test]
fn packages_and_cpu_counts_stay_apart_and_repeats_are_samples() {
    let go = fixture("go.txt");
    assert_eq!(
        labels(&go),
        [
            "BenchmarkRepeat (example.com/demo/codec)",
            "BenchmarkRepeat-2 (example.com/demo/codec)",
            "BenchmarkRepeat (example.com/demo/crash)",
            "BenchmarkRepeat-2 (example.com/demo/crash)",
        ]
    );
    assert_eq!(runs(&go, 0, "ns/op"), [[117.6, 109.4, 92.87]]);
    assert_eq!(metric(&go, 0, "MB/s").better, Some(Better::Higher));
    assert_eq!(metric(&go, 0, "allocs/op").kind, Kind::Count);
    assert_eq!(go.device.as_deref(), Some("AMD EPYC"));
    assert!(go.caveats.is_empty());
}

#[test]
fn output_that_was_appended_is_another_process() {
    let twice = parse(text("go.txt").repeat(2));
    assert_eq!(runs(&twice, 2, "ns/op"), [[64.42, 58.91, 56.71]; 2]);
    let bare = parse("BenchmarkA 1 5 ns/op\nPASS\nBenchmarkA 1 6 ns/op\nPASS\n");
    assert_eq!(runs(&bare, 0, "ns/op"), [[5.0], [6.0]]);
}

#[test]
fn another_machine_or_package_is_never_a_repeat() {
    let two_chips = parse(text("go.txt") + &text("go.txt").replace("amd64", "arm64"));
    assert_eq!(two_chips.results.len(), 8);
    let headless = parse("BenchmarkA 1 5 ns/op\nok  \ta\t1s\nBenchmarkA 1 6 ns/op\nok  \tb\t1s\n");
    assert_eq!(labels(&headless), ["BenchmarkA (a)", "BenchmarkA (b)"]);
}

#[test]
fn every_way_of_failing_gives_a_failed_row() {
    let go = fixture("go-failures.txt");
    assert_eq!(
        failed(&go),
        [
            "go test (example.com/demo/broken)",
            "BenchmarkGroup/bad-2 (example.com/demo/codec)",
            "BenchmarkLate-2 (example.com/demo/codec)",
            "BenchmarkLatePanic-2 (example.com/demo/crash)",
            "BenchmarkEarlyPanic-2 (example.com/demo/early)",
        ]
    );
    assert_eq!(go.results.len(), 9);
    assert_eq!(warnings(&go), [""; 0]);

    let killed = parse("BenchmarkA-2 \t1\t5 ns/op\nBenchmarkB-2 \tsignal: killed\nFAIL\tp\t9.1s\n");
    assert_eq!(failed(&killed), ["BenchmarkB-2 (p)"]);
    assert_eq!(killed.results[1].failure, Some(Failure::Signal));
    assert_eq!(failed(&parse("--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tp\t0.1s\n")), ["go test (p)"]);
}

#[test]
fn what_a_benchmark_prints_does_not_hide_its_figures() {
    let go = fixture("go-failures.txt");
    assert_eq!(runs(&go, 2, "ns/op"), [[452.6, 286.5]]);
    assert_eq!(metric(&go, 2, "widgets").better, None);
    for output in [
        "BenchmarkA-2 \tstep 1 of 2     100\t 5 ns/op\n",
        "loadingBenchmarkA-2 \t     100\t 5 ns/op\nPASS\nok  \tp\t1s\n",
        "BenchmarkA-2 \tloading\n3 4 retries\npanic: only a log line\n     100\t 5 ns/op\n",
        "Benchmarking 2 3 ways\nBenchmarkA 100 items\n{\"n\": 1}\nBenchmarkA-2 \t 100\t 5 ns/op\n",
    ] {
        let go = parse(format!("goos: linux\n{output}"));
        assert_eq!((go.results.len(), go.results[0].metrics.len()), (1, 1), "{output}");
        assert_eq!((runs(&go, 0, "ns/op"), go.has_failures()), (vec![vec![5.0]], false));
    }
}

#[test]
fn events_are_read_as_the_text_that_they_carry() {
    let go = fixture("go-events.jsonl");
    assert_eq!(runs(&go, 0, "ns/op"), [[70.53]]);
    assert_eq!(go.results[1].name, "BenchmarkSkipped-2");
    assert!(go.results[1].unimplemented && !go.has_failures());
}

#[test]
fn unit_lines_give_direction_and_kind() {
    let go = parse("Unit hits better=higher assume=exact\nBenchmarkA 1 5 ns/op 7 hits\n");
    let hits = metric(&go, 0, "hits");
    assert_eq!((hits.better, hits.kind), (Some(Better::Higher), Kind::Count));
}

#[test]
fn a_bad_line_is_named_and_loses_no_other() {
    for bad in ["BenchmarkB-2 100 fast ns/op\n", "BenchmarkB-2 100 12", "BenchmarkB-2 100 12 ns/o"]
    {
        let go = parse(format!("BenchmarkA-2 100 5 ns/op\n{bad}"));
        assert_eq!((go.results.len(), failed(&go)), (2, vec!["BenchmarkB-2".into()]), "{bad}");
        assert!(warnings(&go)[0].starts_with("line 2 was not read"), "{bad}");
    }
    let one_of_two = parse("BenchmarkA-2 100 5 ns/op\nBenchmarkA-2 100 12 ns/o");
    assert_eq!((one_of_two.has_failures(), one_of_two.caveats.len()), (false, 1));
}

#[test]
fn commas_are_read_only_where_the_file_shows_what_they_are() {
    let value = |text: &str| runs(&parse(text), 0, "ns/op")[0][0];
    assert_eq!(value("BenchmarkA 1,000,000 1,726 ns/op\n"), 1726.0);
    assert_eq!(value("BenchmarkA 10 1.726 ns/op 2,5 MB/s\n"), 1726.0);
    assert_eq!(value("BenchmarkA 10 1,726 ns/op 2,5 MB/s\n"), 1.726);
    assert!(complaint("\nBenchmarkA 10 1,726 ns/op\n").contains("line 2: `1,726` is ambiguous"));
}
