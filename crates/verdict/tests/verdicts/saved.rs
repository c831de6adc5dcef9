//! Live comparisons that the first release saved, each with the report that it gave for them.

use std::path::Path;

use iron_envelope::Envelope;
use iron_verdict::{Comparison, Decision, Options, Row, Verdict, compare};
use serde_json::Value;

fn frozen(folder: &str, name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen").join(folder);
    std::fs::read_to_string(folder.join(name)).unwrap()
}

/// Later releases may add fields, and the last digits of a figure may differ between platforms.
fn assert_holds(now: &Value, then: &Value) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            fields.iter().for_each(|(key, then)| assert_holds(&now[key], then))
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then));
        }
        _ if let Some((now, then)) = now.as_f64().zip(then.as_f64()) => {
            assert!((now - then).abs() <= 1e-9 * then.abs().max(1.0), "{now} was {then}");
        }
        _ => assert_eq!(now, then),
    }
}

#[test]
fn saved_pairs_open_whole_and_no_verdict_is_reversed() {
    for folder in ["3-pairs", "20-pairs"] {
        let [old, new]: [Envelope; 2] =
            ["a.json", "b.json"].map(|name| serde_json::from_str(&frozen(folder, name)).unwrap());
        let comparison = compare(&old, &new, &Options::default());
        let then: Comparison = serde_json::from_str(&frozen(folder, "report.json")).unwrap();
        assert_eq!(comparison.metrics.len(), then.metrics.len());
        for old in &then.metrics {
            let is_same = |row: &&Row| (&row.benchmark, &row.name) == (&old.benchmark, &old.name);
            let row = comparison.metrics.iter().find(is_same).unwrap();
            assert_eq!((&row.values, row.run_counts), (&old.values, old.run_counts));
            assert!([old.verdict, Verdict::Inconclusive].contains(&row.verdict), "{row:?}");
        }
        assert_eq!(comparison.gate, then.gate);
    }
}

#[test]
fn a_report_with_no_decision_is_read_whole() {
    let text = frozen("3-pairs", "report.json");
    let report: Comparison = serde_json::from_str(&text).unwrap();
    assert_eq!(report.decision, Decision::Fail);
    assert_holds(&serde_json::to_value(report).unwrap(), &serde_json::from_str(&text).unwrap());
}
