use iron_envelope::Better;

use super::*;

#[test]
fn libtest_rows_are_single_values_and_failures_are_kept() {
    let libtest = fixture("libtest.txt");
    assert_eq!(labels(&libtest), ["noisy", "sum", "wrong"]);
    assert_eq!(runs(&libtest, 1, "time"), [[13374.59]]);
    assert!(metric(&libtest, 1, "spread").info);
    assert_eq!(failed(&libtest), ["wrong"]);
}

#[test]
fn libtest_imitators_have_spaces_rates_and_warnings() {
    let read = parse(
        "test up load ... \nWarning: slow\nbench: 1,911 MS/s (+/- 420)\n\
         test b ... logbench: 2 cycles/iter (+/- 0)\ntest crashed ... ",
    );
    assert_eq!(labels(&read), ["up load", "b", "crashed"]);
    assert_eq!(runs(&read, 0, "value"), [[1911.0]]);
    assert_eq!(metric(&read, 0, "value").better, Some(Better::Higher));
    assert_eq!(metric(&read, 1, "value").better, Some(Better::Lower));
    assert_eq!(failed(&read), ["crashed"]);
}

#[test]
fn one_name_in_two_libtest_targets_is_two_rows() {
    let row = "test a ... bench: 5 ns/iter (+/- 1)\n";
    assert_eq!(parse(row.repeat(2)).results.len(), 2);
    let target = |name| format!("  Running benches/x.rs (deps/{name}-0123456789abcdef)\n{row}");
    let named = parse(["one", "two", "one"].map(target).concat());
    assert_eq!(labels(&named), ["a (one)", "a (two)"]);
    assert_eq!(runs(&named, 0, "time"), [[5.0], [5.0]]);
}

#[test]
fn libtest_with_decimal_commas_reads_the_same() {
    let swapped = [("13,374.59", "13.374,59"), ("5,205.30", "5.205,30"), ("2.46", "2,46")];
    assert_eq!(edited("libtest.txt", &swapped), fixture("libtest.txt"));
}

#[test]
fn csv_reads_the_same_however_a_spreadsheet_saved_it() {
    let clean = fixture("results.csv");
    assert_eq!(labels(&clean), ["parse", "encode, fast", "serve"]);
    assert_eq!(runs(&clean, 0, "value"), [[1250.5]]);
    for saved in [
        "Name;Value;Unit\nparse;1.250,5;ns\nencode, fast;0,75;ms\nserve;12.000;req/s\n",
        "sep=,\nNightly,,\n,,\nUNIT,NAME,VALUE,\nns,parse,\"1,250.50\",\n\nms,\"encode, fast\",.75\n\
         UNIT,NAME,VALUE,\nreq/s, serve ,\"12,000\"",
        "name\tvalue\tunit\nparse\t1 250,5\tns\nencode, fast\t7,5E-01\tms\nserve\t12000\treq/s\n",
        "| name | value | unit |\n|---|--:|---|\n| parse | 1250.5 | ns |\n\
         | encode, fast | 0.75 | ms |\n| serve | 12000 | req/s |\n",
    ] {
        assert_eq!(parse(saved), clean, "{saved}");
    }
}

#[test]
fn csv_refuses_a_number_that_could_be_read_two_ways() {
    assert_eq!(
        complaint("title\n\nname,value,unit\n\na,7,ms\nb,\"1,234\",ms\n"),
        "input: line 6: `1,234` is ambiguous: its separator may group thousands or be the \
         decimal mark; write it as 1234 or 1.2340"
    );
    assert!(complaint("name;value;unit\na;1.234;ms\n").contains("ambiguous"));
    for unquoted in ["name,value,unit\na,1,5,ms\n", "name,value,unit\na,1,5\n"] {
        assert!(complaint(unquoted).contains("quote any value"), "{unquoted}");
    }
}

#[test]
fn csv_rows_are_repeats_only_where_nothing_else_differs() {
    let samples = parse("name,value,unit\na,1,s\na,2000,ms\n");
    assert_eq!(runs(&samples, 0, "value"), [[1.0, 2.0]]);
    let processes = parse("run,name,metric,value,better\n1,a,hits,1,higher\n2,a,hits,2,higher\n");
    assert_eq!(runs(&processes, 0, "hits"), [[1.0], [2.0]]);
    assert_eq!(metric(&processes, 0, "hits").better, Some(Better::Higher));
    assert_eq!(parse("name,size,value\na,1,5\na,2,9\n").results.len(), 2);
    assert_eq!(parse("name,value,unit\na,5,ms\na,9,MB\n").results.len(), 2);
}

#[test]
fn a_csv_row_without_a_number_fails_alone() {
    let csv = parse("name,value,unit\na,1,s\nb,n/a,s\nc,inf,s\nthe end\n");
    assert_eq!(failed(&csv), ["b", "c"]);
    assert_eq!(warnings(&csv).len(), 2);
}

#[test]
fn an_unclosed_quote_does_not_swallow_rows_in_silence() {
    let swallowed = complaint("name,value,unit\na,1,\"s\nb,2,s\n");
    assert!(swallowed.contains("line 2: a quote is not closed"), "{swallowed}");
    assert!(complaint("name,value,note\na,1,\"cold\nb,2,warm\n").contains("not closed"));
    assert_eq!(labels(&parse("name,value\n\"two\nlines\",1\n")), ["two\nlines"]);
}

#[test]
fn other_csv_columns_are_params_unless_they_are_bookkeeping() {
    let csv = parse(
        ",name,Size,max_tokens,value,unit,Git SHA,host,min_ms,±\n\
         0,sort,10,8,50,ms,secret-a,secret-b,49,1\n\
         1,sort,1000,,100,ms,secret-a,secret-b,99,2\n\
         2,sort,10,8,52,ms,secret-c,secret-d,51,3\n",
    );
    assert_eq!(labels(&csv), ["sort max_tokens=8 size=10", "sort size=1000"]);
    assert_eq!(runs(&csv, 0, "value"), [[50.0, 52.0]]);
    assert!(!csv.to_json().contains("secret"));
}

#[test]
fn a_csv_row_that_was_cut_off_has_failed() {
    for (rest, name) in [("y\n", "y"), ("y,2,ms\ny\n", "y"), ("two words", "two words")] {
        let csv = parse(format!("name,value,unit\nx,1,ms\n{rest}"));
        assert_eq!((csv.results.len(), failed(&csv)), (2, vec![name.into()]));
    }
}

#[test]
fn a_negative_time_has_failed() {
    assert_eq!(failed(&parse("name,value,unit\na,-1,ms\nb,-1,points\nc,0,ms\n")), ["a"]);
    assert_eq!(failed(&parse("BenchmarkA 1 -5 ns/op\nBenchmarkB 1 5 ns/op")), ["BenchmarkA"]);
    let flat = parse(r#"{"ttft_p99_ms": -1, "reward_min": -1, "gain_per_s": -1}"#);
    let failures = flat.results[0].metrics.iter().map(Metric::has_failed);
    assert_eq!(Vec::from_iter(failures), [true, false, false]);
    assert!(parse(parse("BenchmarkA 1 5.5 ns/op").to_json().replace("5.5", "-5.5")).has_failures());
}

#[test]
fn a_row_that_sums_up_the_others_is_no_second_regression() {
    let table =
        |a: u32, closing: &str| parse(format!("name,value,unit\na,{a},ms\nb,1,s\n{closing}\n"));
    for [old, new] in [
        ["Total,2000,ms", "Total,3000,ms"],
        ["TOTAL:,2.0,s", "TOTAL:,3.0,s"],
        ["Average,1000,ms", "Average,1500,ms"],
    ] {
        let (old, new) = (table(1000, old), table(2000, new));
        let rows = iron_verdict::compare(&old, &new, &Options::default()).metrics;
        assert_eq!((rows.len(), regressions(&old, &new)), (2, 1));
        assert!(warnings(&new)[0].contains("sums up the other rows"));
    }
    // A total that has grown past its parts is a figure of its own.
    assert_eq!(regressions(&table(1000, "Total,2000,ms"), &table(1000, "Total,3000,ms")), 1);
}

#[test]
fn a_table_without_a_needed_column_is_told_which() {
    assert!(complaint("name,time,unit\na,1,ms\n").contains("table with no `value` column"));
    assert!(complaint("test;value\na;1\n").contains("table with no `name` column"));
    let named = reader(Format::Csv).read_bytes(b"name,ms\na,1\n", "input").unwrap_err();
    assert!(named.to_string().contains("no `value` column"));
}

#[test]
fn rows_of_different_versions_are_never_taken_as_repeats() {
    assert_eq!(labels(&parse("name,version,value\na,1,5\na,1,6\nb,2,7\n")), ["a", "b"]);
    let versions = parse("name,Version,value\na,1,5\na,2,50\n");
    assert_eq!(labels(&versions), ["a version=1", "a version=2"]);
    let amounts = parse("name,iterations,value\na,10,5\na,1000,500\n");
    assert_eq!(labels(&amounts), ["a iterations=10", "a iterations=1000"]);
}
