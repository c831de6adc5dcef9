use iron_envelope::Better;
use iron_readers::Mapping;

use super::*;

const CONFIG: &str = r#"
    [kernels]
    rows = "report.kernels"
    key = ["op", "shape"]
    value = "timing.samples"
    unit = "unit"
    default_unit = "us"
    direction = "goal"
    reference = "timing.vendor"
    correct = "status"
"#;
const REPORT: &str = r#"{"report": {"kernels": [
    {"op": "gemm", "shape": [64, 128], "timing": {"samples": [5, 6], "vendor": 4}, "status": "pass"},
    {"op": "scan", "shape": {"n": 8, "dtype": "f16"}, "timing": {"samples": 90, "vendor": null},
     "unit": "points", "goal": "higher_is_better", "status": false},
    {"op": "sort", "timing": {}}
]}}"#;

fn read(config: &str, format: Option<&str>, input: &str) -> Result<Envelope, Error> {
    let mappings: BTreeMap<String, Mapping> = toml::from_str(config).unwrap();
    Reader::new(format, &mappings)?.read_bytes(input.as_bytes(), "input")
}

#[test]
fn a_mapping_names_every_field_of_a_row() {
    let report = read(CONFIG, Some("kernels"), REPORT).unwrap();
    assert_eq!(labels(&report), ["gemm [64,128]", "scan dtype=f16 n=8", "sort"]);
    assert_eq!(runs(&report, 0, "time"), [[5.0, 6.0]]);
    assert_eq!(metric(&report, 0, "time").reference.as_ref().unwrap().runs, [[4.0]]);
    assert_eq!(report.results[0].correct, Some(true));
    assert_eq!(metric(&report, 1, "value").better, Some(Better::Higher));
    assert_eq!(failed(&report), ["scan dtype=f16 n=8", "sort"]);
    assert_eq!(warnings(&report), ["report.kernels[2] was not read: `timing.samples` is missing"]);
}

#[test]
fn a_mapping_is_found_by_content_and_leaves_other_files_alone() {
    assert_eq!(read(CONFIG, None, REPORT).unwrap(), read(CONFIG, Some("KERNELS"), REPORT).unwrap());
    assert_eq!(read(CONFIG, None, &text("jmh.json")).unwrap(), fixture("jmh.json"));
    let two = format!("{CONFIG}{}", CONFIG.replace("[kernels]", "[other]"));
    assert!(read(&two, None, REPORT).unwrap_err().to_string().contains("`kernels` and `other`"));
    assert!(read(CONFIG, Some("nope"), "").unwrap_err().to_string().ends_with("vllm, kernels"));
}

#[test]
fn rows_may_be_the_whole_file_or_one_a_line() {
    let config = "[mine]\nkey = 'id'\nvalue = 'gbps'\nbetter = 'higher'";
    let list = read(config, None, r#"[{"id": "a", "gbps": 1}, {"id": "a", "gbps": 2}]"#).unwrap();
    let lines = read(config, None, "{\"id\": \"a\", \"gbps\": 1}\n{\"id\": \"a\", \"gbps\": 2}");
    assert_eq!((labels(&list), &list), (vec!["a".into(); 2], &lines.unwrap()));
}

#[test]
fn a_misspelt_setting_or_field_is_named() {
    let unknown = toml::from_str::<Mapping>("key = 'a'\nvalue = 'b'\nunits = 'c'").unwrap_err();
    assert!(unknown.to_string().contains("unknown field `units`"));
    let unchecked = read(&CONFIG.replace("status", "state"), None, REPORT).unwrap();
    assert!(warnings(&unchecked).contains(&"no row has `state`, the mapping's `correct` field"));
    let lost = read(&CONFIG.replace("report.", ""), Some("kernels"), REPORT).unwrap_err();
    assert_eq!(lost.to_string(), "input: `kernels` is missing");
}

#[test]
fn a_row_without_the_check_that_others_have_is_marked() {
    let config = "[mine]\nkey = 'id'\nvalue = 'v'\ncorrect = 'ok'";
    let rows = r#"[{"id": "a", "v": 1, "ok": true}, {"id": "b", "v": 1, "ok": null}, {"id": "c", "v": 1}]"#;
    let results = read(config, None, rows).unwrap().results;
    assert_eq!(Vec::from_iter(results.iter().map(|row| row.caveats.len())), [0, 1, 1]);
    assert!(results[1].caveats[0].message.contains("no `ok`"));
}
