//! One row for each thing that was measured.

use iron_verdict::compare;

use super::*;

fn only_verdict(old: &Envelope, new: &Envelope) -> Verdict {
    let rows = compare(old, new, &Options::default()).metrics;
    assert_eq!(rows.len(), 1, "{:?} against {:?}", labels(old), labels(new));
    rows[0].verdict
}

#[test]
fn a_go_configuration_line_splits_rows_within_a_file() {
    let block = |name, time| format!("toolchain: {name}\nBenchmarkA 1 {time} ns/op\n");
    let read = parse(format!(
        "gc: on\n{}{}{}ok  \tp\t1s\n",
        block("old", 1),
        block("tip", 2),
        block("old", 3)
    ));
    assert_eq!(labels(&read), ["BenchmarkA toolchain=old (p)", "BenchmarkA toolchain=tip (p)"]);
    assert_eq!(runs(&read, 0, "ns/op"), [[1.0, 3.0]]);
    assert_eq!(Vec::from_iter(read.context.keys()), ["gc"]);

    let (old, tip) = (parse(block("old", 100)), parse(block("tip", 200)));
    assert_eq!((labels(&old), &*old.context["toolchain"]), (vec!["BenchmarkA".into()], "old"));
    assert_eq!(only_verdict(&old, &tip), Verdict::Regression);
}

#[test]
fn go_lines_that_tell_no_rows_apart_stay_out_of_the_key() {
    let suites = parse("suite: a\nBenchmarkA 1 1 ns/op\nsuite: b\nBenchmarkB 1 1 ns/op\n");
    assert_eq!(labels(&suites), ["BenchmarkA", "BenchmarkB"]);
    for run in [
        "date: N\nBenchmarkA-2 \t1\t5 ns/op\nPASS\n",
        "go: downloading example.com/m vN\nBenchmarkA-2 \t1\t5 ns/op\nPASS\n",
        "goos: linux\nfilled: N\nBenchmarkA-2 \tfilled: N0\n 1\t5 ns/op\nPASS\n",
    ] {
        let read = parse(run.replace('N', "1") + &run.replace('N', "2"));
        assert_eq!(
            (labels(&read), runs(&read, 0, "ns/op").len()),
            (vec!["BenchmarkA-2".into()], 2)
        );
    }
}

#[test]
fn private_go_configuration_keeps_rows_apart_and_is_not_saved() {
    let block = |host| format!("host: secret-{host}\nBenchmarkA 1 5 ns/op\n");
    let read = parse(format!("api-key: secret\ndb: pg://secret\n{}{}", block(1), block(2)));
    assert_eq!(labels(&read), ["BenchmarkA"; 2]);
    assert!(!read.to_json().contains("secret"));
}

fn sized(size: &str) -> Envelope {
    parse(format!("name,value,unit,size\nparse,1.5,ms,\"{size}\"\n"))
}

#[test]
fn a_spreadsheets_spelling_of_a_key_pairs_with_the_plain_one() {
    for (plain, saved) in [
        ("64", "64.0"),
        ("1024", "1,024"),
        ("1000000", "1.00E+06"),
        ("0.00001", "1e-05"),
        ("true", "TRUE"),
        ("0.50", "0,5"),
        ("007", "7"),
        ("1000", "1.000"),
        ("1", "1.000"),
    ] {
        // A stored baseline keeps the spelling that it was read with.
        let stored = parse(sized(saved).to_json());
        assert_eq!(only_verdict(&stored, &sized(plain)), Verdict::NoChange, "{saved}");
        assert_eq!(only_verdict(&sized(plain), &stored), Verdict::NoChange, "{saved}");
    }
    for (one, other) in [("64", "640"), ("1.5", "15"), ("-1", "1"), ("12e3", "12000")] {
        assert_eq!(compare(&sized(one), &sized(other), &Options::default()).metrics.len(), 2);
    }
}

#[test]
fn spellings_of_one_value_are_repeats_but_two_versions_are_not() {
    let table = parse("name,value,n\na,1,64\na,2,64.0\na,3,3.1\na,4,3.10\n");
    assert_eq!(labels(&table), ["a n=64", "a n=3.1", "a n=3.10"]);
    assert_eq!(parse("name;value;n\na;1;1\na;2;1.000\n").results.len(), 2);
    let merged = iron_matching::merge(vec![sized("64"), sized("64.0")]).unwrap();
    assert_eq!(runs(&merged, 0, "value"), [[1.5], [1.5]]);
}

#[test]
fn csv_rows_of_two_commits_are_not_pooled_in_silence() {
    let read = parse("name,commit,value\na,f00d,5\na,beef,9\n");
    assert!(warnings(&read)[0].starts_with("rows that differ in `commit`"));
}

#[test]
fn flat_objects_that_name_different_things_are_different_rows() {
    let line = |name, time| format!("{{\"name\": \"{name}\", \"p99_ms\": {time}}}\n");
    let read = parse([line("a", 1), line("b", 2), line("a", 3)].concat());
    assert_eq!(labels(&read), ["a", "b"]);
    assert_eq!(
        (runs(&read, 0, "p99_ms"), &read.results[0].caveats),
        (vec![vec![1.0], vec![3.0]], &vec![])
    );
    assert_eq!(labels(&parse(line("a", 1).repeat(2))), ["metrics"]);
}

#[test]
fn libtest_targets_of_one_name_in_two_crates_are_no_repeats() {
    let target = |digit: &str| {
        let hash = digit.repeat(16);
        format!("Running benches/b.rs (deps/b-{hash})\ntest a ... bench: 5 ns/iter (+/- 1)\n")
    };
    assert_eq!(parse(target("1") + &target("2")).results.len(), 2);
}

#[test]
fn serving_runs_with_other_lengths_or_servers_are_no_repeats() {
    let vllm = |tokens: u32| {
        text("vllm.json").replace("\"failed\": 0", &format!("\"total_output_tokens\": {tokens}"))
    };
    assert_eq!(parse(vllm(25_600) + &vllm(25_100)).results.len(), 1);
    assert_eq!(parse(vllm(25_600) + &vllm(102_400)).results.len(), 2);
    let sglang = text("sglang.jsonl");
    assert_eq!(parse(sglang.clone() + &sglang.replace("bfloat16", "float16")).results.len(), 4);
}

#[test]
fn one_name_in_two_targets_is_matched_by_target_and_not_by_order() {
    let criterion = |target: &str, time: u32| {
        format!(
            "     Running benches/{target}.rs (target/release/deps/{target}-0123456789abcdef)\n\
             parse   time:   [{time}.0 µs {time}.1 µs {time}.2 µs]\n"
        )
    };
    let catch2 = |target: &str, time: u32| {
        format!(
            "<Catch2TestRun name=\"{target}\"><TestCase name=\"t\"><BenchmarkResults name=\"parse\" \
             samples=\"100\"><mean value=\"{time}\"/><standardDeviation value=\"0.1\"/>\
             </BenchmarkResults><OverallResult success=\"true\"/></TestCase></Catch2TestRun>\n"
        )
    };
    for part in [&criterion as &dyn Fn(&str, u32) -> String, &catch2] {
        let old = parse(parse(part("text", 10) + &part("binary", 90)).to_json());
        assert!(labels(&old)[0].ends_with("parse target=text"), "{:?}", labels(&old));
        assert_eq!(regressions(&old, &parse(part("binary", 90) + &part("text", 10))), 0);
        assert_eq!(regressions(&old, &parse(part("binary", 90) + &part("text", 50))), 1);
        // A side that has only one of them still meets the right one.
        assert_eq!(regressions(&old, &parse(part("binary", 90))), 0);
        assert_eq!(regressions(&parse(part("text", 5)), &old), 1);
    }
}
