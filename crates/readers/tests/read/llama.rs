//! llama-bench's settings, in each of its output modes.

use iron_matching::Params;

use super::*;

/// A table of one test with these columns, and one row for each list of cells.
fn table(backend: &str, columns: &str, rows: &[&str]) -> String {
    let row = |(at, cells): (usize, &&str)| {
        format!("| llama 7B Q4_0 | {backend} | {cells} | pp512 | {}00.00 ± 1.00 |\n", at + 1)
    };
    let rows = String::from_iter(rows.iter().enumerate().map(row));
    format!("| model | backend | {columns} | test | t/s |\n| --- | --- |\n{rows}")
}

/// The same as JSON lines, with one row for each list of fields.
fn json_lines(backend: &str, rows: &[&str]) -> String {
    let row = |(at, fields): (usize, &&str)| {
        format!(
            r#"{{"backends": "{backend}", "model_type": "llama 7B Q4_0", "model_n_params": 7, {fields}, "n_prompt": 512, "n_gen": 0, "avg_ts": {}00, "stddev_ts": 1}}"#,
            at + 1
        ) + "\n"
    };
    rows.iter().enumerate().map(row).collect()
}

fn settings(text: &str) -> Vec<String> {
    labels(&parse(text))
        .iter()
        .map(|l| l.replace("llama 7B Q4_0 pp512", "").trim().into())
        .collect()
}

/// The baseline's and the candidate's value in each row that has both, in the baseline's order.
fn paired(baseline: &Envelope, candidate: &Envelope) -> Vec<(f64, f64)> {
    let mut rows = iron_verdict::compare(baseline, candidate, &Options::default()).metrics;
    rows.sort_by_key(|row| row.positions[0]);
    rows.iter().filter_map(|row| row.baseline.zip(row.candidate)).collect()
}

#[test]
fn each_default_of_a_setting_has_its_own_row_in_every_mode() {
    for (column, field, values, expected) in [
        ("fa", "flash_attn", ["0", "-1", "1"], ["fa=0", "fa=auto", "fa=1"]),
        ("ngl", "n_gpu_layers", ["99", "-1", "0"], ["ngl=99", "ngl=-1", "ngl=0"]),
        ("mla_attn", "mla_attn", ["0", "1", "2"], ["mla_attn=0", "mla_attn=1", "mla_attn=2"]),
    ] {
        assert_eq!(settings(&table("CUDA", column, &values)), expected);
        let fields = values.map(|value| format!("\"{field}\": {value}"));
        assert_eq!(settings(&json_lines("CUDA", &fields.each_ref().map(|f| &**f))), expected);
        let rows = values.map(|value| format!("abc,llama 7B Q4_0,7,{value},512,0,100\n")).concat();
        let csv = format!("build_commit,model_type,model_n_params,{field},n_prompt,n_gen,avg_ts\n");
        assert_eq!(settings(&(csv + &rows)), expected);
    }
}

#[test]
fn a_default_that_clashes_with_nothing_stays_out_of_the_key() {
    assert_eq!(settings(&table("CUDA", "ngl | fa", &["99 | 0", "99 | 1"])), ["", "fa=1"]);
    assert_eq!(settings(&table("CUDA", "ngl | fa", &["-1 | -1", "-1 | 1"])), ["", "fa=1"]);
    let unknown = r#""mul_mat_q": true, "rpc_servers": "secret", "peer": "secret:50052""#;
    assert_eq!(settings(&json_lines("CUDA", &[unknown])), [""]);
    assert!(!parse(json_lines("CUDA", &[unknown])).to_json().contains("secret"));
}

#[test]
fn appended_tables_are_repeats_only_at_one_setting() {
    let (old_default, new_default) = (table("CUDA", "ngl", &["99"]), table("CUDA", "ngl", &["-1"]));
    let swept = table("CUDA", "ngl | fa", &["99 | 0", "99 | 1"]);
    assert_eq!(runs(&parse(old_default + &swept), 0, "throughput").len(), 2);
    let off = table("CUDA", "ngl | fa", &["-1 | 0"]);
    assert_eq!(settings(&(new_default + &off)), ["fa=auto", "fa=0"]);
    let on_cpu = table("CPU", "threads", &["4"]) + &table("CPU", "threads | fa", &["4 | 0"]);
    assert_eq!(settings(&on_cpu), ["fa=auto threads=4", "fa=0 threads=4"]);
}

#[test]
fn files_of_two_defaults_are_not_merged_as_repeats() {
    let file = |values: &[&str]| parse(table("CUDA", "fa", values));
    let merged =
        iron_matching::merge(vec![file(&["0"]), file(&["-1"]), file(&["-1", "0"])]).unwrap();
    assert_eq!(labels(&merged), ["llama 7B Q4_0 pp512 fa=0", "llama 7B Q4_0 pp512 fa=auto"]);
    assert_eq!(runs(&merged, 0, "throughput"), [[100.0], [200.0]]);
}

#[test]
fn a_spelled_out_default_pairs_with_the_same_value_only() {
    let file = |values: &[&str]| parse(table("CUDA", "fa", values));
    assert_eq!(paired(&file(&["0", "-1"]), &file(&["-1"])), [(200.0, 100.0)]);
    assert_eq!(paired(&file(&["0"]), &file(&["-1", "0"])), [(100.0, 200.0)]);
    let versions = iron_verdict::compare(&file(&["0"]), &file(&["-1"]), &Options::default());
    assert!(versions.metrics.iter().any(|row| row.basis.is_some()));
    assert_eq!(versions.warnings[0].message, "fa differs: 0 → auto");
}

#[test]
fn a_baseline_without_notes_on_its_params_still_pairs() {
    let fresh = |rows: &[&str]| parse(json_lines("CUDA", rows));
    for rows in [
        &[r#""flash_attn": false"#, r#""flash_attn": true"#][..],
        &[r#""flash_attn": -1, "n_gpu_layers": -1"#],
        &[r#""flash_attn": 0"#, r#""flash_attn": -1"#, r#""flash_attn": 1"#],
        &[r#""mul_mat_q": false"#, r#""mul_mat_q": true"#],
    ] {
        let mut stored = fresh(rows);
        for row in &mut stored.results {
            row.params.retain(|name, value| name == "fa" && value == "1");
            row.param_notes = None;
        }
        let pairs = paired(&stored, &fresh(rows));
        assert!(pairs.len() == rows.len() && pairs.iter().all(|(old, new)| old == new), "{rows:?}");
    }
}

#[test]
fn a_table_pairs_with_json_although_it_hides_a_setting() {
    let on_gpu = parse(table("CUDA", "ngl", &["99"]));
    let threads = |rows: &[&str]| parse(json_lines("CUDA", rows));
    let (eight, four) = (r#""n_threads": 8"#, r#""n_threads": 4"#);
    assert_eq!(paired(&on_gpu, &threads(&[eight])).len(), 1);
    assert_eq!(paired(&on_gpu, &threads(&[eight, four])), []);
    assert_eq!(paired(&threads(&[four]), &threads(&[eight])), []);
    assert_eq!(paired(&on_gpu, &parse(table("CUDA", "ngl | threads", &["99 | 4"]))), []);
    let on_cpu = json_lines("CPU", &[r#""n_threads": 8, "n_gpu_layers": 0"#]);
    assert_eq!(paired(&parse(table("CPU", "threads", &["8"])), &parse(on_cpu)).len(), 1);
}

#[test]
fn rows_that_a_table_cannot_tell_apart_are_not_pooled() {
    let layers_hidden = table("Metal,BLAS", "threads", &["8", "8"]);
    assert_eq!(runs(&parse(layers_hidden.repeat(2)), 1, "throughput"), [[200.0], [200.0]]);
    let remote = table("RPC", "ngl | dev", &["99 | RPC0[secret:1]", "99 | RPC0[secret:2]"]);
    assert_eq!(settings(&remote), ["dev=RPC0", "dev=RPC0"]);
}

#[test]
fn a_tensor_pattern_may_hold_bars() {
    let text = table("CUDA", "ot | mmap", &["blk.(1|2|3).ffn=CPU | 0", "none | 0"]);
    assert_eq!(settings(&text), ["mmap=0 ot=blk.(1|2|3).ffn=CPU", "mmap=0"]);
}

#[test]
fn csv_and_sql_give_the_keys_of_json() {
    let (csv, sql) = (fixture("llama.csv"), fixture("llama.sql"));
    assert_eq!(labels(&csv)[..2], labels(&sql));
    assert_eq!(labels(&csv)[3], "llama 256M Q8_0 tg4 fa=1 threads=1");
    assert_eq!(metric(&csv, 0, "throughput").centre(), Some(30.081055));
    assert_eq!(csv.results[0].notes().defaults, fixture("llama.json").results[0].notes().defaults);
    assert_eq!(sql.context["model_build"], "smol-q8_0.gguf");
    assert!(warnings(&csv).is_empty() && warnings(&sql).is_empty());

    let whole = text("llama.csv");
    assert_eq!(runs(&parse(whole.repeat(2)), 0, "throughput").len(), 2);
    assert_eq!(parse(whole.replace("\n\"", "\nload: done, at last\n\"")), csv);
    let spreadsheet = whole.replace("\",\"", ";").replace(',', ";").replace("; ", ", ");
    assert_eq!(parse(spreadsheet.replace('"', "")).results, csv.results);
    for cut in [whole, text("llama.sql")].map(|text| parse(&text[..text.len() - 6])) {
        assert!(warnings(&cut)[0].contains("cut off"));
    }
    assert!(warnings(&parse(text("llama.csv") + &text("llama.txt")))[0].contains("two modes"));
}
