//! pytest-benchmark and pytest-codspeed, through a plugin of iron's own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use iron_envelope::Clock;
use iron_verdict::Patterns;
use regex::Regex;
use serde_json::json;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::interface::{Harness, Traits};
use crate::lister::Lister;
use crate::order::{Invocation, ORDER_VARIABLE, Order, Purpose};
use crate::profiled::{OwnProfiler, Profiling};
use crate::program::{Program, text};
use crate::shared::python::{self, MANIFESTS};
use crate::shared::search::{files, slashed};
use crate::size::{Size, Trial, Watching};
use iron_process::Error;
use iron_process::RunFault;
use iron_process::activity::Scope;

const PLUGIN: &str = "iron_pytest";

/// With more, their folders are named instead.
const MOST_FILES: usize = 12;

/// pytest's exit code where it has collected nothing.
const NO_TESTS: i32 = 5;

pub(super) struct Pytest;

impl Harness for Pytest {
    fn traits(&self) -> Traits {
        Traits {
            key: "pytest-benchmark",
            title: "pytest-benchmark",
            scope: Scope::Process,
            runs_batches: true,
            pins_itself: true,
            skips_in_silence: true,
            has_growing_samples: false,
            is_compiled: false,
            is_python: true,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        let has_benchmark =
            r"def test\w*\([^)]*\b(codspeed_)?benchmark\b|\bmark\.(codspeed_)?benchmark\b";
        let has_benchmark = Regex::new(has_benchmark).expect("it is valid");
        let is_manifest =
            |name: &str| MANIFESTS.contains(&name) || name.starts_with("requirements");
        let mut projects: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        for (path, source) in files(root, |name| name.ends_with(".py") && name != "conftest.py") {
            if has_benchmark.is_match(&source) {
                let project = python::project_of(root, &path);
                let inner = path.strip_prefix(project).unwrap_or(&path).to_owned();
                projects.entry(project.to_owned()).or_default().push(inner);
            }
        }
        let is_declared = || files(root, is_manifest).any(|(_, t)| t.contains("pytest-benchmark"));
        if projects.is_empty() && is_declared() {
            projects.insert(PathBuf::new(), Vec::new());
        }
        let table = |(project, tests): (PathBuf, Vec<PathBuf>)| {
            let cwd = slashed(&project);
            let name = if cwd.is_empty() { "pytest".to_owned() } else { cwd.clone() };
            FoundBench {
                name,
                cwd,
                args: selection(&tests),
                share: python::shared(root, &project),
                ..FoundBench::default()
            }
        };
        Ok(projects.into_iter().map(table).collect())
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        python::program(job, "pytest").map(Some)
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        let modules = [
            (PLUGIN, include_str!("iron_pytest.py")),
            ("iron_codspeed", include_str!("iron_codspeed.py")),
        ];
        python::equip(program, job, &modules)?;
        // These undo what `addopts` may say to keep benchmarks out of ordinary test runs.
        program.words.extend(["-p", PLUGIN, "-q", "-m", "", "-k", ""].map(String::from));
        program.keeps_step = true;
        Ok(())
    }

    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, RunFault> {
        let own = own_folders(lister.scratch);
        let args: Vec<&str> = own.iter().map(String::as_str).chain(["--collect-only"]).collect();
        lister.ask_plugin("pytest", &args, Some(NO_TESTS))
    }

    fn trial_size(&self, _: &Program) -> Option<Size> {
        None
    }

    fn size(&self, _: &Trial<'_>) -> Size {
        Size::PAIR
    }

    /// Its runs are twice as long as their size says.
    fn watching(&self, _: &Program, span: Duration) -> Watching {
        Watching { size: Size { span: span / 2, ..Size::PAIR }, takes_several: true }
    }

    fn invoke(&self, _: &Program, order: &Order<'_>) -> Invocation {
        let (output, is_live) =
            (order.scratch.join("output.json"), order.purpose != Purpose::Snapshot);
        // Each run in Python has its own luck, which no length evens out. So runs are short, unless
        // pytest has to start for each, which costs far more than a longer run does.
        let span = match (order.is_worker, order.purpose) {
            (true, Purpose::Pair) => order.size.span / 2,
            (true, _) => order.size.span,
            (false, _) => order.size.span * 2,
        };
        let args = own_folders(order.scratch).to_vec();
        let wanted = json!({
            "cases": order.cases,
            "output": text(&output),
            "seconds": span.as_secs_f64(),
            "is_live": is_live,
            "is_cpu_clock": order.clock == Clock::Cpu,
            "skips_siblings": order.size.skips_siblings,
            "meeting": order.meeting.map(|at| json!({ "folder": text(at.folder), "core": at.core })),
        });
        let mut env = vec![(ORDER_VARIABLE, wanted.to_string().into())];
        if is_live {
            // The order of sets and the collisions in dicts are Python's layout.
            env.push(("PYTHONHASHSEED", order.seed.to_string().into()));
        }
        Invocation { args, env, output: Some(output) }
    }

    fn profiling(&self) -> Option<Profiling> {
        Some(Profiling { own_profiler: Some(OwnProfiler::CProfile), ..Profiling::default() })
    }
}

/// Naming the files also finds those that pytest would pass over, such as bench_sort.py or a file
/// outside `testpaths`.
fn selection(tests: &[PathBuf]) -> Vec<String> {
    let named = |test: &PathBuf| {
        let is_usual =
            test.file_name().is_some_and(|name| name.to_string_lossy().starts_with("test_"));
        let folder =
            test.parent().filter(|&folder| folder != "" && is_usual && tests.len() > MOST_FILES);
        slashed(folder.unwrap_or(test))
    };
    Vec::from_iter(BTreeSet::from_iter(tests.iter().map(named)))
}

/// Two runs at once must not write to the same folders, and none should write to the tree.
fn own_folders(scratch: &Path) -> [String; 2] {
    [
        format!("--override-ini=cache_dir={}", text(&scratch.join("cache"))),
        format!("--basetemp={}", text(&scratch.join("temporary"))),
    ]
}
