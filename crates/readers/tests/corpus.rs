//! Checks the readers against a folder of real files, which is not part of this repository:
//! `IRON_CORPUS=FOLDER cargo test -p iron-readers --test corpus -- --ignored`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use iron_envelope::{Benchmark, Envelope, Metric, Values};
use iron_verdict::{Comparison, Options, Verdict};
use walkdir::WalkDir;

fn corpus(entry: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("IRON_CORPUS").expect("IRON_CORPUS names the folder"))
        .join(entry)
}

fn read(entry: &str) -> Envelope {
    iron_readers::read(corpus(entry)).unwrap()
}

fn compare(baseline: &str, candidate: &str) -> Comparison {
    iron_verdict::compare(&read(baseline), &read(candidate), &Options::default())
}

fn table<const N: usize>(name: &str) -> Vec<[String; N]> {
    let text = fs::read_to_string(corpus(name)).unwrap();
    let row = |line: &str| Vec::from_iter(line.split('\t').map(String::from)).try_into().unwrap();
    let rows: Vec<_> = text.lines().skip(1).map(row).collect();
    assert!(!rows.is_empty());
    rows
}

/// The table names a figure as its tool does: a mean, or else the first sample.
fn figure(metric: &Metric, field: &str) -> f64 {
    let is_mean = ["mean", "score", "avg_ts"].iter().any(|word| field.contains(word));
    match &metric.values {
        Values::Runs(runs) if is_mean => {
            runs.concat().iter().sum::<f64>() / runs.concat().len() as f64
        }
        Values::Runs(runs) => runs[0][0],
        _ => metric.centre().unwrap(),
    }
}

#[test]
#[ignore = "needs the folder of real files that IRON_CORPUS names"]
fn every_corpus_file_has_the_expected_rows_and_values() {
    for [file, benchmark, field, value, unit, runs, rows] in table("expected-tools.tsv") {
        let envelope = read(&file);
        assert_eq!(envelope.caveats, [], "{file}");
        let is_measured = |row: &&Benchmark| !row.has_failed() && !row.unimplemented;
        let measured: Vec<_> = envelope.results.iter().filter(is_measured).collect();
        assert_eq!(measured.len().to_string(), rows, "{file}");

        let is_load = benchmark == "-" || envelope.context.get("model_id") == Some(&benchmark);
        let row = measured.iter().find(|row| is_load || row.name == benchmark).expect(&file);
        let metric = row.metric(&field).unwrap_or(&row.metrics[0]);
        let expected: f64 = value.replace(',', "").parse().unwrap();
        let found = figure(metric, &field);
        // llama-bench rounds its samples to six digits.
        assert!((found - expected).abs() <= expected * 1e-5, "{file}: {found}, not {expected}");
        assert_eq!(metric.run_values().len().to_string(), runs, "{file}");
        let factor = iron_envelope::unit::factor(&unit, metric.unit.as_deref().unwrap_or(""));
        assert!(unit == "-" || factor == Some(1.0), "{file}: {:?}", metric.unit);
    }
}

#[test]
#[ignore = "needs the folder of real files that IRON_CORPUS names"]
fn no_corpus_entry_shows_a_change_against_itself() {
    let mut entries: Vec<_> =
        table::<7>("expected-tools.tsv").iter().map(|r| corpus(&r[0])).collect();
    for folder in ["inferencebench", "iron-snapshot"] {
        let files = WalkDir::new(corpus(folder)).into_iter().map(|file| file.unwrap().into_path());
        entries.extend(files.filter(|file| file.extension().is_some_and(|end| end == "json")));
    }
    for entry in entries {
        let envelope = iron_readers::read(&entry).unwrap();
        assert_eq!(Envelope::from_json(&envelope.to_json()).unwrap(), envelope);
        for row in iron_verdict::compare(&envelope, &envelope, &Options::default()).metrics {
            let is_change = matches!(row.verdict, Verdict::Regression | Verdict::Improvement);
            assert!(!is_change && row.delta_abs.unwrap_or(0.0) == 0.0, "{entry:?}: {row:?}");
        }
    }
}

#[test]
#[ignore = "needs the folder of real files that IRON_CORPUS names"]
fn corpus_verdicts_are_inferencebenchs_own() {
    let mut expected: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for [baseline, candidate, metric, verdict] in table("inferencebench/expected-verdicts.tsv") {
        expected.entry([baseline, candidate]).or_default().insert(metric, verdict.into());
    }
    for (files, verdicts) in expected {
        let [baseline, candidate] = files.map(|file| format!("inferencebench/{file}"));
        let rows = compare(&baseline, &candidate).metrics.into_iter();
        let found = rows.map(|row| (row.name, serde_json::to_value(row.verdict).unwrap()));
        assert_eq!(BTreeMap::from_iter(found), verdicts, "{baseline} against {candidate}");
    }
}

#[test]
#[ignore = "needs the folder of real files that IRON_CORPUS names"]
fn corpus_snapshots_pair_in_order_and_a_reference_excuses_only_its_own_row() {
    let m5 = compare("iron-snapshot/m5-max-0518.json", "iron-snapshot/m5-max-0521.json");
    assert_eq!(m5.metrics.iter().filter(|row| row.delta_abs.is_some()).count(), 133);
    assert_eq!(m5.metrics.len(), 241 + 327 - 133);

    let m1 = compare("iron-snapshot/m1-max-before.json", "iron-snapshot/m1-max-after.json");
    let is_excused =
        |row: &&iron_verdict::Row| row.caveats.iter().any(|c| c.message.contains("its reference"));
    let excused = Vec::from_iter(m1.metrics.iter().filter(is_excused));
    assert!(!excused.is_empty() && m1.gates_on(Verdict::Regression));
    for row in excused {
        assert!(row.is_open() && row.reference_delta_rel.unwrap() < 0.0, "{row:?}");
    }
    assert!(m1.warnings[0].message.contains("154 of 253"), "{:?}", m1.warnings);
}

#[test]
#[ignore = "needs the folder of real files that IRON_CORPUS names"]
fn every_corpus_file_of_the_later_formats_has_the_expected_value() {
    for [file, name, value, unit] in table("more/expected.tsv") {
        let envelope = read(&format!("more/{file}"));
        assert_eq!(envelope.caveats, [], "{file}");
        assert!(!envelope.results.iter().any(Benchmark::has_failed), "{file}");
        let expected: f64 = value.parse().unwrap();
        let is_expected = |metric: &Metric| {
            let metric =
                if unit == "-" { Some(metric.clone()) } else { metric.converted_to(Some(&unit)) };
            // The table has the tool's own figure, a mean or a median, to four digits or more.
            let mut figures = metric.iter().flat_map(|m| [m.centre(), m.median()]).flatten();
            figures.any(|found| (found / expected - 1.0).abs() < 5e-4)
        };
        let rows = envelope.results.iter().filter(|row| row.label().contains(&name));
        assert!(rows.flat_map(|row| &row.metrics).any(|m| !m.info && is_expected(m)), "{file}");
    }
    assert!(read("more/mlperf/server-invalid.txt").results[0].has_failed());
}
