//! pytest-benchmark, through a plugin of iron's own.

use std::path::{Path, PathBuf};
use std::{env, fs};

use iron_envelope::{Clock, Failure};
use iron_verdict::Patterns;
use regex::Regex;
use serde_json::json;

use super::search::{files, slashed};
use super::{
    BuildJob, FoundBench, Harness, Invocation, Lister, Order, Program, Purpose, Size, Traits,
    Trial, text, write_support,
};
use crate::Error;
use crate::activity::Scope;
use crate::execute::Fault;

const VIRTUAL_ENVIRONMENT: &str = ".venv";
const PLUGIN: &str = "iron_pytest_plugin";
const ORDER_VARIABLE: &str = "IRON_ORDER";

/// With more, the files are left to pytest to find.
const MOST_FILES: usize = 12;

/// A round this long makes the cost of reading the clock vanish, and is quick to calibrate.
const ROUND_SECONDS: f64 = 0.001;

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
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        let takes_fixture = Regex::new(r"def test\w*\([^)]*\bbenchmark\b").expect("it is valid");
        let tests = files(root, |name| name.ends_with(".py"));
        let tests = tests.filter(|(_, text)| takes_fixture.is_match(text));
        let mut tests: Vec<String> = tests.map(|(path, _)| slashed(&path)).collect();
        let is_manifest = |name: &str| {
            ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini"].contains(&name)
                || name.starts_with("requirements")
        };
        let is_declared = || files(root, is_manifest).any(|(_, t)| t.contains("pytest-benchmark"));
        if tests.is_empty() && !is_declared() {
            return Ok(Vec::new());
        }
        // Naming the files also finds those that pytest would pass over, such as bench_sort.py
        // or a file outside `testpaths`.
        if tests.len() > MOST_FILES {
            tests.clear();
        }
        let share = root.join(VIRTUAL_ENVIRONMENT).is_dir().then_some(VIRTUAL_ENVIRONMENT);
        Ok(vec![FoundBench { name: "pytest".into(), args: tests, share, ..FoundBench::default() }])
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        let inner = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
        let own = job.root.join(VIRTUAL_ENVIRONMENT).join(inner);
        let python = if own.exists() { text(&own) } else { "python3".to_owned() };
        // A version manager's stand-in for Python can take longer to start than Python does.
        let found = job.untimed.require([&python, "-c", "import sys; print(sys.executable)"])?;
        let python = iron_ingest::plain::text(found.stdout.bytes()).trim().to_owned();
        Ok(Some(Program {
            words: vec![python, "-m".into(), "pytest".into()],
            ..Program::default()
        }))
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        let plugins = job.kit.join("python");
        write_support(&plugins.join(format!("{PLUGIN}.py")), include_str!("pytest_plugin.py"))?;
        // Each side must import its own code, and not a copy that is installed.
        let source = job.untimed.folder().join("src").is_dir().then(|| PathBuf::from("src"));
        let given = job.untimed.variable("PYTHONPATH").map(env::split_paths);
        let paths = source.into_iter().chain(given.into_iter().flatten()).chain([plugins]);
        let paths = env::join_paths(paths).map_err(|cause| Error::Invalid(cause.to_string()))?;
        program.env.push(("PYTHONPATH", paths));
        // Every run would compile pytest's plugins anew, so the bytecode goes outside the tree.
        if job.untimed.variable("PYTHONDONTWRITEBYTECODE").is_some() {
            program.env.push(("PYTHONDONTWRITEBYTECODE", "".into()));
            program.env.push(("PYTHONPYCACHEPREFIX", job.kit.join("bytecode").into()));
        }
        program.words.extend(
            ["-p", PLUGIN, "-q", "--benchmark-enable", "--benchmark-only"].map(String::from),
        );
        program.has_cpu_clock = true;
        Ok(())
    }

    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, Fault> {
        let listing = lister.scratch.join("listing.json");
        _ = fs::remove_file(&listing);
        let order = json!({ "listing": text(&listing) }).to_string();
        let own = own_folders(lister.scratch);
        let args: Vec<&str> = own.iter().map(String::as_str).chain(["--collect-only"]).collect();
        let outcome = lister.run(&args, &[(ORDER_VARIABLE, order.into())]);
        if !matches!(outcome.ending, crate::process::Ending::Exit(NO_TESTS)) {
            Fault::of(&outcome, "listing the benchmarks")?;
        }
        let names = fs::read(&listing).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        names.ok_or_else(|| Fault::new(Failure::NoResult, "pytest did not load iron's plugin"))
    }

    fn trial_size(&self, _: &Program) -> Option<Size> {
        None
    }

    fn size(&self, _: &Trial<'_>) -> Size {
        Size::PAIR
    }

    fn invoke(&self, _: &Program, order: &Order<'_>) -> Invocation {
        let (output, is_live) =
            (order.scratch.join("output.json"), order.purpose != Purpose::Capture);
        // Starting pytest costs far more than a longer run does.
        let span = order.size.span * 2;
        let mut args = own_folders(order.scratch).to_vec();
        args.push(format!("--benchmark-json={}", text(&output)));
        args.push(format!("--benchmark-max-time={}", span.as_secs_f64()));
        let meeting = order.meeting.map(|at| json!({ "folder": text(at.folder), "core": at.core }));
        let wanted = json!({ "cases": order.cases, "is_live": is_live, "meeting": meeting });
        let mut env = vec![(ORDER_VARIABLE, wanted.to_string().into())];
        if is_live {
            let timer = if order.clock == Clock::Cpu { "process_time" } else { "perf_counter" };
            args.push(format!("--benchmark-timer=time.{timer}"));
            args.push(format!("--benchmark-min-time={ROUND_SECONDS}"));
            args.push("--benchmark-min-rounds=1".into());
            // The order of sets and the collisions in dicts are Python's layout.
            env.push(("PYTHONHASHSEED", order.seed.to_string().into()));
        }
        Invocation { args, env, output: Some(output) }
    }
}

/// Two runs at once must not write to the same folders, and none should write to the tree.
fn own_folders(scratch: &Path) -> [String; 3] {
    [
        format!("--override-ini=cache_dir={}", text(&scratch.join("cache"))),
        format!("--benchmark-storage={}", text(&scratch.join("storage"))),
        format!("--basetemp={}", text(&scratch.join("temporary"))),
    ]
}
