//! A Go module with benchmarks.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Found, files, slashed, table};

/// For a module that has no benchmark yet, and so no package to name.
const WHOLE_MODULE: &str = "go test '-run=^$' -bench=. -benchtime=50ms -benchmem ./...";

pub(super) fn find(root: &Path) -> Option<Found> {
    root.join("go.mod").exists().then_some(())?;
    let is_other_module = |folder: &Path| {
        folder.ancestors().any(|above| above != "" && root.join(above).join("go.mod").exists())
    };
    let tests = files(root, |name| name.ends_with("_test.go"));
    let packages: BTreeSet<String> = tests
        .filter(|(_, text)| text.lines().any(|line| line.starts_with("func Benchmark")))
        .filter_map(|(path, _)| {
            path.parent().filter(|folder| !is_other_module(folder)).map(slashed)
        })
        .collect();
    let benches = match packages.is_empty() {
        true => table(&[("name", "go"), ("format", "go"), ("command", WHOLE_MODULE)]),
        false => packages.iter().map(|folder| package(folder)).collect(),
    };
    Some(Found { harness: "Go", build: None, share: None, benches })
}

fn package(folder: &str) -> String {
    let file =
        shell_words::quote(&Path::new(folder).join("go.test").to_string_lossy()).into_owned();
    let program = format!("{{build_dir}}/{file}");
    let options = "'-test.run=^$' -test.bench={filter} -test.benchtime=50ms -test.benchmem";
    table(&[
        ("name", if folder.is_empty() { "go" } else { folder }),
        ("cwd", folder),
        (
            "build",
            &format!("go test -c -o {program} {}", shell_words::quote(&format!("./{folder}"))),
        ),
        ("format", "go"),
        ("list", &format!("{program} -test.list=^Benchmark")),
        ("command", &format!("{program} {options}")),
    ])
}
