//! A Python project with pytest-benchmark.

use std::path::Path;

use regex::Regex;

use super::{Found, files, slashed, table};

const VIRTUAL_ENVIRONMENT: &str = ".venv";

/// With more, the files are left to pytest to find.
const MOST_FILES: usize = 12;

pub(super) fn find(root: &Path) -> Option<Found> {
    let takes_fixture = Regex::new(r"def test\w*\([^)]*\bbenchmark\b").expect("it is valid");
    let tests =
        files(root, |name| name.ends_with(".py")).filter(|(_, text)| takes_fixture.is_match(text));
    let tests: Vec<String> = tests.map(|(path, _)| slashed(&path)).collect();
    let is_manifest = |name: &str| {
        ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini"].contains(&name)
            || name.starts_with("requirements")
    };
    if tests.is_empty()
        && !files(root, is_manifest).any(|(_, text)| text.contains("pytest-benchmark"))
    {
        return None;
    }
    // Naming the files also finds those, such as bench_sort.py, that pytest would pass over.
    let is_found = |path: &String| {
        path.rsplit('/').next().is_some_and(|n| n.starts_with("test_") || n.ends_with("_test.py"))
    };
    let named =
        if tests.len() > MOST_FILES || tests.iter().all(is_found) { &[] } else { &tests[..] };
    let share = root.join(VIRTUAL_ENVIRONMENT).is_dir().then_some(VIRTUAL_ENVIRONMENT);
    let python = if share.is_some() { ".venv/bin/python" } else { "python3" };
    let options = "-q --benchmark-only --benchmark-max-time=0.1 --benchmark-json={output}";
    let command = format!("{python} -m pytest {options} {}", shell_words::join(named));
    let mut benches =
        table(&[("name", "pytest"), ("format", "pytest-benchmark"), ("command", command.trim())]);
    if root.join("src").is_dir() {
        benches +=
            "env.PYTHONPATH = \"src\"    # each side imports its own code, not an installed copy\n";
    }
    Some(Found { harness: "pytest-benchmark", build: None, share, benches })
}
