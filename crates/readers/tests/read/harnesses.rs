//! BenchmarkDotNet, Catch2, nanobench, Triton and vitest.

use iron_envelope::{Better, Kind};

use super::*;

#[test]
fn benchmarkdotnet_has_a_run_for_each_launch() {
    let read = fixture("benchmarkdotnet.json");
    let throws = "Demo.Codec.Throws (ShortRun)";
    assert_eq!(
        labels(&read),
        ["Demo.Codec.Encode(N: 10) (Runtime=.NET 8.0)", "Demo.Codec.Decode", throws]
    );
    assert_eq!(runs(&read, 0, "time"), [[40.0, 42.0], [41.0, 43.0]]);
    assert_eq!(
        (centre(&read, 0, "allocated"), metric(&read, 0, "allocated").kind),
        (64.0, Kind::Count)
    );
    assert_eq!((judged(&read, 1), centre(&read, 1, "time")), (vec!["time"], 80.5));
    assert_eq!(failed(&read), [throws]);
}

#[test]
fn catch2_names_a_row_by_its_test_case_and_sections() {
    for name in ["catch2.xml", "catch2-2.xml"] {
        let read = fixture(name);
        assert_eq!(labels(&read)[..2], ["Fibonacci/fib<10> & co", "Fibonacci/large/fib 15"]);
        assert_eq!(failed(&read), ["Throws/boom", "Wrong/fib 5"]);
        assert_eq!(labels(&read).last().unwrap(), "Last/fib 8");
        let Values::Summary(time) = &metric(&read, 0, "time").values else { panic!() };
        let first_mean = text(name).split("<mean value=\"").nth(1).unwrap().to_owned();
        assert!(first_mean.starts_with(&format!("{}\"", time.centre)) && time.count == Some(10));
        assert_eq!(runs(&parse(text(name).repeat(2)), 0, "time").len(), 2);
    }
    assert!(
        fixture("catch2.xml").results.iter().any(|row| row.name == "Skips" && row.unimplemented)
    );
}

#[test]
fn catch2_xml_that_breaks_off_fails_the_open_benchmark() {
    let whole = text("catch2.xml");
    let read = parse(&whole[..whole.rfind("<mean").unwrap()]);
    assert_eq!(failed(&read).last().unwrap(), "Last/fib 8");
    assert!(warnings(&read)[0].contains("breaks off"));
}

#[test]
fn nanobench_gives_the_time_of_one_unit_in_every_layout() {
    let (json, csv, table) =
        ["nanobench.json", "nanobench.csv", "nanobench.txt"].map(fixture).into();
    assert_eq!(labels(&json), ["find (strings)", "fill complexityN=10", "fill complexityN=1000"]);
    assert_eq!(labels(&table)[2..], labels(&json));
    assert_eq!(labels(&table)[..2], ["copy (strings)", "a|b `c` (strings)"]);
    assert_eq!(runs(&json, 0, "time")[0].len(), 3);
    for (read, row) in [(&json, 0), (&csv, 0), (&table, 2)] {
        assert!((centre(read, row, "time") - 0.1876).abs() < 0.005);
        assert_eq!(metric(read, row, "time").unit.as_deref(), Some("ns/byte"));
    }
}

#[test]
fn nanobench_rows_that_are_printed_and_rendered_count_once() {
    for rendered in ["nanobench.json", "nanobench.csv"] {
        let read = parse(text("nanobench.txt") + &text(rendered));
        assert_eq!((read.results.len(), warnings(&read)), (5, vec![]), "{rendered}");
    }
}

#[test]
fn nanobench_rounding_is_no_change_and_an_overflow_has_failed() {
    let with_time = |time| edited("nanobench.txt", &[(" 0.19 ", time)]);
    let losses =
        [" 0.20 ", " 0.30 "].map(|time| regressions(&with_time(" 0.19 "), &with_time(time)));
    assert_eq!(losses, [0, 1]);
    let boom = "|   - |   - |   - |   - |   - | :boom: `gone` (iterations overflow)\n";
    assert_eq!(failed(&parse(text("nanobench.txt") + boom)).len(), 1);
}

#[test]
fn triton_has_a_row_for_each_provider_and_size() {
    let read = fixture("triton.csv");
    assert_eq!(labels(&read)[3], "Triton M=512 N=256 causal=False");
    let figure = metric(&read, 3, "throughput");
    assert_eq!((figure.centre(), figure.better), (Some(11.901234), Some(Better::Higher)));
    let old = parse("N,Ours (FP16),Theirs\n1024.0,12.5,13.0\n2048.0,,26.5\n");
    assert_eq!(labels(&old)[0], "Ours (FP16) N=1024");
    assert_eq!(metric(&old, 0, "value").better, None);
    assert_eq!(failed(&old), ["Ours (FP16) N=2048"]);
}

#[test]
fn triton_reads_a_second_table_and_fails_only_what_is_not_finite() {
    let read = parse(
        text("triton.csv") + "\nN,Triton (Time (ms)),Torch (Time (ms))\n64.000000,0.123456,inf\n",
    );
    assert_eq!((read.results.len(), centre(&read, 4, "time")), (6, 0.123456));
    assert_eq!(failed(&read), ["Torch N=64"]);
}

#[test]
fn other_tables_of_numbers_are_not_taken_for_tritons() {
    for table in [
        "size,ms\n1,2.5\n2,5.1\n",
        "kernel,ms\ngemm,1.234567\n",
        "N,A,B\n-,ms,ms\n1,2.123456,3.123456\n",
    ] {
        assert!(complaint(table).contains("is a table with no"), "{table}");
    }
}

#[test]
fn vitest_names_a_row_without_the_checkouts_folder() {
    let read = fixture("vitest.json");
    assert_eq!(
        labels(&read)[..2],
        ["bench/sort.bench.ts > top", "bench/sort.bench.ts > suite > name"]
    );
    assert_eq!(centre(&read, 0, "time"), 0.009308289406778282);
    assert_eq!(failed(&read), ["bench/sort.bench.ts > suite > throws"]);

    let read = fixture("vitest-5.json");
    assert_eq!(labels(&read)[0], "sort.bench.ts > suite > sorts > b");
    assert_eq!(centre(&read, 0, "time"), 0.0038786492321721475);
    assert_eq!(failed(&read), ["sort.bench.ts > suite > throws"]);
    assert!(read.results[3].unimplemented);

    let early = parse(r#"{"testResults": {"sort": [{"name": "a", "rme": 1, "mean": 2.5}]}}"#);
    assert_eq!((labels(&early), centre(&early, 0, "time")), (vec!["sort > a".into()], 2.5));
}

#[test]
fn a_column_of_notes_in_tritons_table_is_named_and_fails_nothing() {
    let read = parse("N,Triton,note\n64.000000,1.234567,cold\n128.000000,2.345678,warm\n");
    assert_eq!((labels(&read).len(), failed(&read).len()), (2, 0));
    assert!(warnings(&read)[0].contains("`note`"));
}
