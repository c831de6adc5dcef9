//! The JSON of `vitest bench`, which keeps the mean and deviation of one process's samples.
//! Up to version 4 it comes from `--outputJson`, and since then from `--reporter json`.
//!
//! A vitest row is named like `bench/sort.bench.ts > suite > name`. From version 5, it starts with
//! the file's name alone.

use iron_envelope::{Benchmark, Envelope, Failure, Metric, Summary};

use crate::error::Fault;
use crate::json::Json;
use crate::printed::cost;
use crate::rows::{self, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::json("vitest", is_in, read);

const SEPARATOR: &str = " > ";

fn is_in(document: &Json) -> bool {
    let has_benchmarks = |file: &Json| file.get("assertionResults").has_row(&["benchmarks"]);
    document.get("files").has_row(&["filepath", "groups"])
        || document.get("testResults").items().iter().any(has_benchmarks)
        || document.get("testResults").fields().any(|(_, suite)| suite.has_row(&["name", "rme"]))
}

fn read(document: &Json) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    if let Ok(files) = document.list("testResults") {
        (0..).zip(files).for_each(|(index, file)| read_tests(index, file, &mut rows));
        return rows.finish();
    }
    // Before `--outputJson` there was a JSON reporter, which knew only a suite's own name.
    if document.has(&["testResults"]) {
        for (suite, list) in document.get("testResults").fields() {
            read_group("testResults", suite, list.items(), &mut rows);
        }
        return rows.finish();
    }
    for (index, file) in document.list("files")?.iter().enumerate() {
        let groups = file.get("groups").items();
        if groups.is_empty() {
            let path = file.get("filepath").as_str().unwrap_or_default();
            let name = rows::without_folders(path);
            let cause = format!("{name} has no results; it failed to load, or all were skipped");
            rows.unreadable(format!("files[{index}]"), cause);
        }
        for (at, group) in groups.iter().enumerate() {
            let place = format!("files[{index}].groups[{at}]");
            match (group.text("fullName"), group.list("benchmarks")) {
                (Ok(suite), Ok(list)) => {
                    read_group(&format!("{place}.benchmarks"), &suite, list, &mut rows);
                }
                (Err(cause), _) | (_, Err(cause)) => rows.unreadable(place, cause),
            }
        }
    }
    rows.finish()
}

/// Since version 5 a benchmark is part of a test. The report has only the file's absolute path,
/// which differs from one checkout to the next, so a row's name starts with the file's name.
fn read_tests(index: usize, file: &Json, rows: &mut Rows) {
    let place = format!("testResults[{index}]");
    let file_name = rows::without_folders(file.get("name").as_str().unwrap_or_default());
    let tests = file.get("assertionResults").items();
    if tests.is_empty() {
        rows.unreadable(
            place.clone(),
            format!("{file_name} has no tests; it may have failed to load"),
        );
    }
    for test in tests {
        let titles = test.get("ancestorTitles").items().iter().chain([test.get("title")]);
        let path = [file_name].into_iter().chain(titles.filter_map(Json::as_str));
        let name = Vec::from_iter(path).join(SEPARATOR);
        let status = test.get("status").as_str();
        let mark = |row: &mut Benchmark| match status {
            Some("failed") => row.fail(Failure::Error, "its test failed"),
            Some("skipped" | "todo" | "pending") => rows::skip(row),
            _ => {}
        };
        let all = test.get("benchmarks").items().iter().flat_map(|b| b.get("tasks").items());
        // `bench.from` lists a stored result beside the new ones.
        let tasks = Vec::from_iter(all.filter(|task| !task.get("fromStore").is_true()));
        if tasks.is_empty() && status != Some("passed") {
            let mut row = Benchmark::new(&name);
            mark(&mut row);
            rows.push(row);
        }
        let key = |task: &Json| Ok(Benchmark::new([&*name, &task.text("name")?].join(SEPARATOR)));
        rows.read_list(&format!("{place}.tasks"), tasks, key, |task, row| {
            mark(row);
            fill(task.get("latency"), row)
        });
    }
}

fn read_group(place: &str, suite: &str, list: &[Json], rows: &mut Rows) {
    let (file, suites) = suite.split_at(suite.find(SEPARATOR).unwrap_or(suite.len()));
    // A folder outside the project would differ from one checkout to the next.
    let is_absolute = file.starts_with('/') || matches!(file.get(1..3), Some(":/" | ":\\"));
    let file = if is_absolute { rows::without_folders(file) } else { file };
    let key =
        |row: &Json| Ok(Benchmark::new(format!("{file}{suites}{SEPARATOR}{}", row.text("name")?)));
    rows.read_list(place, list, key, fill);
}

/// `hz` and `period` are the mean again.
fn fill(row: &Json, result: &mut Benchmark) -> Result<(), String> {
    if !row.has(&["mean"]) || !row.get("error").is_null() {
        result.fail(Failure::Error, "vitest has no figures for it, as when it throws");
        return Ok(());
    }
    let deviation = row.get("sd").as_number().unwrap_or(f64::NAN);
    let from_degrees_of_freedom = || Some(row.get("df").as_number()? + 1.0);
    let count = row.get("sampleCount").as_number().or_else(from_degrees_of_freedom);
    let summary = Summary::new(row.number("mean")?, deviation, count.map(|count| count as u64));
    result.metrics.push(cost(Metric::from_summary("time", summary), "ms"));
    Ok(())
}
