//! asv, tinybench and mitata.

use crate::{edited, failed, fixture, labels, metric, parse};

#[test]
fn asv_has_a_row_for_each_combination_of_params() {
    let read = fixture("asv.json");
    let sorts = ["'quick', 10", "'quick', 100", "'merge', 10", "'merge', 100"];
    assert_eq!(labels(&read)[..4], sorts.map(|own| format!("sorting.Sort.time_sort({own})")));
    assert_eq!(metric(&read, 1, "time").centre(), Some(0.02));
    assert!(read.results[2].unimplemented && failed(&read).is_empty());
    assert_eq!(metric(&read, 4, "time").samples().count(), 3);
    assert_eq!(metric(&read, 5, "peak_memory").unit.as_deref(), Some("B"));
    assert_eq!(failed(&edited("asv.json", &[("[[52428800]", "[null")])), ["sorting.peakmem_sort"]);
}

#[test]
fn the_first_version_of_asvs_files_has_no_columns() {
    let results =
        r#"{"a.time_x": 1.5, "a.time_y": {"params": [["1", "2"]], "result": [2.5, null]}}"#;
    let read = parse(format!(r#"{{"commit_hash": "ab", "results": {results}, "version": 1}}"#));
    assert_eq!([0, 1].map(|row| metric(&read, row, "time").centre()), [Some(1.5), Some(2.5)]);
    assert_eq!(failed(&read), ["a.time_y(2)"]);
}

#[test]
fn tinybench_gives_milliseconds_from_its_tasks_and_from_its_table() {
    let read = fixture("tinybench.json");
    assert_eq!([0, 1].map(|row| metric(&read, row, "time").centre()), [Some(1.5), Some(2.5)]);
    assert_eq!(failed(&edited("tinybench.json", &[("completed", "errored")])), ["sum"]);
    let table =
        parse(r#"[{"Task name": "sum", "Latency avg (ns)": "1500000 ± 1.42%", "Samples": 100}]"#);
    assert_eq!(metric(&table, 0, "time").centre(), Some(1.5));
}

#[test]
fn mitata_names_a_run_by_its_group_and_its_arguments() {
    let read = fixture("mitata.json");
    assert_eq!(labels(&read), ["sum", "arrays > fill 8 value=0"]);
    assert_eq!([0, 1].map(|row| metric(&read, row, "time").centre()), [Some(12.0), Some(40.0)]);
    assert_eq!(failed(&edited("mitata.json", &[(r#""args": {},"#, r#""error": {},"#)])), ["sum"]);
}
