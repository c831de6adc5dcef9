//! vitest's benchmarks, through a plugin of iron's own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use iron_envelope::Clock;
use iron_verdict::Patterns;
use regex::Regex;
use serde_json::{Value, json};

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::interface::{Harness, Traits};
use crate::lister::Lister;
use crate::order::{Invocation, ORDER_VARIABLE, Order, Purpose};
use crate::profiled::{OwnProfiler, Profiling};
use crate::program::{Program, text, write_support};
use crate::shared::search::{files, slashed};
use crate::size::{Size, Trial};
use iron_process::Error;
use iron_process::RunFault;
use iron_process::activity::Scope;

const MANIFEST: &str = "package.json";
const PACKAGES: &str = "node_modules";
const ENTRY: &str = "vitest/vitest.mjs";

/// What stands between the file, the suites and the benchmark in a name.
const SEPARATOR: &str = " > ";

pub(super) struct Vitest;

impl Harness for Vitest {
    fn traits(&self) -> Traits {
        Traits {
            key: "vitest",
            title: "vitest",
            scope: Scope::Process,
            runs_batches: true,
            pins_itself: true,
            skips_in_silence: true,
            has_growing_samples: false,
            is_compiled: false,
            is_python: false,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        let name = Regex::new(r"\.bench(mark)?\.[cm]?[jt]sx?$").expect("it is valid");
        let imports_build = Regex::new(r#"['"]\.[./]*/dist['"/]"#).expect("it is valid");
        let manifests: BTreeMap<PathBuf, Value> = files(root, |name| name == MANIFEST)
            .filter_map(|(path, text)| {
                Some((path.parent()?.into(), serde_json::from_str(&text).ok()?))
            })
            .collect();
        let has_vitest = |manifest: &Value| {
            ["devDependencies", "dependencies"]
                .iter()
                .any(|key| manifest[key]["vitest"].is_string())
        };
        let has_config = |folder: &Path| {
            let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
            entries
                .into_iter()
                .any(|entry| entry.file_name().to_string_lossy().starts_with("vitest.config."))
        };
        // Whether the benchmarks of each project import what its `build` script makes.
        let mut projects: BTreeMap<&Path, bool> = BTreeMap::new();
        for (path, source) in files(root, |file| name.is_match(file)) {
            let packages = || path.ancestors().filter_map(|folder| manifests.get_key_value(folder));
            let configured =
                packages().find(|(folder, manifest)| has_vitest(manifest) || has_config(folder));
            // vitest may come with another package, and so be in no manifest.
            let project =
                configured.or_else(|| packages().next().filter(|_| source.contains("vitest")));
            if let Some((folder, manifest)) = project {
                let needs_build = projects
                    .entry(folder)
                    .or_insert_with(|| imports_itself(&root.join(folder), manifest));
                *needs_build = manifest["scripts"]["build"].is_string()
                    && (*needs_build || imports_build.is_match(&source));
            }
        }
        let installed = manifests.keys().map(|folder| folder.join(PACKAGES));
        let share: Vec<String> =
            installed.filter(|f| root.join(f).is_dir()).map(|f| slashed(&f)).collect();
        let table = |(folder, needs_build): (&Path, bool)| {
            let cwd = slashed(folder);
            let build = match (needs_build, cwd.as_str()) {
                (false, _) => String::new(),
                (true, "") => "npm run build".to_owned(),
                (true, cwd) => shell_words::join(["npm", "run", "build", "--prefix", cwd]),
            };
            let name = if cwd.is_empty() { "vitest".to_owned() } else { cwd.clone() };
            FoundBench { name, cwd, build, share: share.clone(), ..FoundBench::default() }
        };
        Ok(projects.into_iter().map(table).collect())
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        let mut entries =
            job.untimed.folder().ancestors().map(|above| above.join(PACKAGES).join(ENTRY));
        let entry = entries.find(|entry| entry.exists()).ok_or_else(|| Error::Command {
            command: "vitest".into(),
            reason: "is not installed; install the project's packages, and name `node_modules` in \
                     `share` so that the base has them too"
                .into(),
            output: String::new(),
        })?;
        Ok(Some(Program { words: vec!["node".into(), text(&entry)], ..Program::default() }))
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        let plugin = job.kit.join("iron_vitest_plugin.mjs");
        write_support(&plugin, include_str!("plugin.mjs"))?;
        write_support(&job.kit.join("profile.mjs"), include_str!("profile.mjs"))?;
        let mut options = job.untimed.variable("NODE_OPTIONS").unwrap_or_default().to_owned();
        let scheme = if cfg!(windows) { "file:///" } else { "" };
        options.push(format!(" --import={}", json!(format!("{scheme}{}", text(&plugin)))));
        program.env.push(("NODE_OPTIONS", options));
        let flags =
            ["--run", "--pool=forks", "--no-file-parallelism", "--no-cache", "--passWithNoTests"];
        program.words.extend(["bench"].into_iter().chain(flags).map(String::from));
        (program.has_cpu_clock, program.keeps_step) = (true, true);
        Ok(())
    }

    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, RunFault> {
        lister.ask_plugin("node", &[], None)
    }

    fn trial_size(&self, _: &Program) -> Option<Size> {
        None
    }

    fn size(&self, _: &Trial<'_>) -> Size {
        Size::PAIR
    }

    fn invoke(&self, _: &Program, order: &Order<'_>) -> Invocation {
        let output = order.scratch.join("output.json");
        let wanted = json!({
            "cases": order.cases,
            "output": text(&output),
            "isLive": order.purpose != Purpose::Snapshot,
            "isCpuClock": order.clock == Clock::Cpu,
            // Starting vitest costs far more than a longer run does.
            "milliseconds": (order.size.span * 2).as_secs_f64() * 1000.0,
            "meeting": order.meeting.map(|at| json!({ "folder": text(at.folder), "core": at.core })),
        });
        let files = order.cases.iter().filter_map(|case| case.split(SEPARATOR).next());
        let mut args =
            Vec::from_iter(std::collections::BTreeSet::from_iter(files.map(String::from)));
        // Both sides must take their files in the same order.
        args.extend(["--sequence.shuffle.files".into(), format!("--sequence.seed={}", order.seed)]);
        Invocation {
            args,
            env: vec![(ORDER_VARIABLE, wanted.to_string().into())],
            output: Some(output),
        }
    }

    fn profiling(&self) -> Option<Profiling> {
        Some(Profiling { own_profiler: Some(OwnProfiler::V8), ..Profiling::default() })
    }
}

/// Whether a package's code imports the package by its name, which leads to what `build` makes.
fn imports_itself(folder: &Path, manifest: &Value) -> bool {
    let Some(name) = manifest["name"].as_str() else { return false };
    let import = Regex::new(&format!(r#"(?m)^[^/*\n]*from ['"]{}['"/]"#, regex::escape(name)));
    let import = import.expect("it is valid");
    let is_code = |file: &str| file.ends_with("ts") || file.ends_with("js");
    files(folder, is_code).any(|(_, source)| import.is_match(&source))
}
