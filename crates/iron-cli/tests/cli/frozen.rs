//! Files that an earlier release wrote or read. Those in `tests/frozen` must never change.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::sandbox::Sandbox;

/// What `iron ab --save` wrote, with the report that the same release made of it. With few pairs,
/// that release judged some rows as unpaired runs.
const COMPARISONS: [&str; 2] = ["few-pairs", "many-pairs"];

fn frozen(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/v0.1");
    fs::read_to_string(folder.join(name)).unwrap()
}

fn saved(comparison: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["a.json", "b.json", "report.json"] {
        sandbox.write(name, frozen(&format!("{comparison}/{name}")));
    }
    sandbox
}

/// Every value of `old` is in `new` too, except under the `skipped` keys. Fields may be added.
#[track_caller]
fn assert_keeps(old: &Value, new: &Value, skipped: &[&str], path: &str) {
    match (old, new) {
        (Value::Object(fields), Value::Object(_)) => {
            for (key, old) in fields.iter().filter(|(key, _)| !skipped.contains(&key.as_str())) {
                let Some(new) = new.get(key) else { panic!("{path}.{key} is gone") };
                assert_keeps(old, new, skipped, &format!("{path}.{key}"));
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            assert_eq!(old.len(), new.len(), "the length of {path}");
            for (at, (old, new)) in old.iter().zip(new).enumerate() {
                assert_keeps(old, new, skipped, &format!("{path}[{at}]"));
            }
        }
        _ => match old.as_f64().zip(new.as_f64()) {
            // The last digits of a logarithm depend on the system's library.
            Some((a, b)) => assert!((a - b).abs() <= 1e-9 * a.abs().max(1.0), "{path}: {a}, {b}"),
            None => assert_eq!(old, new, "{path}"),
        },
    }
}

#[test]
fn a_saved_live_comparison_keeps_its_runs_and_no_verdict_is_reversed() {
    for name in COMPARISONS {
        let sandbox = saved(name);
        let args =
            ["diff", "a.json", "b.json", "--hot=BenchmarkSlower", "--report=json", "--strict"];
        let report = sandbox.iron(&args).exits(1).json();
        let then = sandbox.read_json("report.json");
        let [old, new] = [&then, &report].map(|report| report["metrics"].as_array().unwrap());
        assert_eq!(old.len(), new.len());
        for old in old {
            let is_same = |row: &&Value| ["benchmark", "name"].iter().all(|k| row[k] == old[k]);
            let new = new.iter().find(is_same).unwrap();
            for key in ["unit", "hot", "direction", "params", "run_counts", "values"] {
                assert_keeps(&old[key], &new[key], &[], key);
            }
            // Today's rules need more pairs to call a row unchanged.
            let is_open = old["verdict"] == "no_change" && new["verdict"] == "inconclusive";
            assert!(new["verdict"] == old["verdict"] || is_open && name == "few-pairs", "{new}");
        }
    }
}

#[test]
fn a_report_opens_whole_and_in_every_form() {
    for name in COMPARISONS {
        let sandbox = saved(name);
        let merged = sandbox.iron(&["merge", "report.json", "--report=json", "--strict"]).exits(1);
        assert_keeps(&sandbox.read_json("report.json"), &merged.json(), &[], name);
        for form in ["table", "markdown", "html"] {
            let shown = sandbox.iron(&["merge", "report.json", "--report", form]).exits(0);
            shown.reports("BenchmarkSlower").reports("regression");
        }
    }
}

/// Among what is kept is each `workload`, without which a stored baseline gives no verdict.
#[test]
#[cfg(target_os = "linux")]
fn a_configuration_with_every_key_measures_what_it_did() {
    let sandbox = Sandbox::new();
    sandbox.write("iron.toml", frozen("every-key.toml"));
    sandbox.write("weights", "w\n");
    let (_, results) = sandbox.measure(0);
    let old: Value = serde_json::from_str(&frozen("every-key.json")).unwrap();
    let of_the_machine = ["runs", "caveats", "resolution", "disk_read_bytes", "disk_written_bytes"];
    assert_keeps(&old["results"], &results, &of_the_machine, "results");
    for name in ["misses", "requests", "rate"] {
        let path = format!("/0/metrics/{name}");
        assert_keeps(
            old["results"].pointer(&path).unwrap(),
            &results[0]["metrics"][name],
            &[],
            name,
        );
    }
    let context = &sandbox.read_json("out.json")["context"];
    for key in ["suite_id", "threads", "engine_version", "model_build", "cache"] {
        assert_eq!(context[key], old["context"][key], "{key}");
    }
    assert_eq!(sandbox.read("built"), "project\nbench\n");
    assert!(sandbox.path("prepared").exists() && sandbox.path("cleaned").exists());
}

#[test]
fn what_init_wrote_is_still_valid() {
    for harness in ["criterion", "go", "google-benchmark", "pytest-benchmark"] {
        let text = frozen(&format!("init/{harness}.toml"));
        let config = iron_runner::Config::parse(text.as_bytes(), Path::new("."));
        assert!(config.as_ref().is_ok_and(|config| config.has_benchmarks()), "{config:?}");
    }
}
