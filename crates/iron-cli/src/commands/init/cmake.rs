//! A CMake project with Google Benchmark.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

use super::{Found, files, slashed, table};

const BUILD: &str = "cmake -S . -B {build_dir} -DCMAKE_BUILD_TYPE=Release \
                     -DCMAKE_RUNTIME_OUTPUT_DIRECTORY={build_dir}/bin && cmake --build {build_dir}";

pub(super) fn find(root: &Path) -> Option<Found> {
    let regex = |pattern| Regex::new(pattern).expect("it is valid");
    let links = regex(
        r"(?im)^\s*target_link_libraries\s*\(\s*(\S+)[^)]*\sbenchmark(::benchmark)?(_main)?[\s)]",
    );
    let project = regex(r"(?im)^\s*project\s*\(\s*([\w.+-]+)");
    let mut targets = BTreeSet::new();
    for (path, text) in files(root, |name| name == "CMakeLists.txt") {
        let own_name = project.captures(&text).map(|found| found[1].to_owned()).unwrap_or_default();
        let names =
            links.captures_iter(&text).map(|found| found[1].replace("${PROJECT_NAME}", &own_name));
        let is_plain =
            |name: &String| name.chars().all(|c| c.is_alphanumeric() || "_-.+".contains(c));
        let folder = path.parent().map(slashed).unwrap_or_default();
        targets.extend(names.filter(is_plain).map(|name| (name, folder.clone())));
    }
    let bench = |(name, folder): &(String, String)| {
        let program = format!("{{build_dir}}/bin/{name}");
        let options = "--benchmark_filter={filter} --benchmark_min_time=0.05 \
                       --benchmark_out={output} --benchmark_out_format=json";
        table(&[
            ("name", name),
            ("cwd", folder),
            ("format", "google-benchmark"),
            ("list", &format!("{program} --benchmark_list_tests")),
            ("command", &format!("{program} {options}")),
        ])
    };
    (!targets.is_empty() && root.join("CMakeLists.txt").exists()).then(|| Found {
        harness: "Google Benchmark",
        build: Some(BUILD.into()),
        share: None,
        benches: targets.iter().map(bench).collect(),
    })
}
