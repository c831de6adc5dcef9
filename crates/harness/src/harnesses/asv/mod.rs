//! airspeed velocity, whose own runner a module of iron's drives in the project's Python.

use std::path::{Component, Path, PathBuf};

use iron_envelope::Clock;
use iron_process::activity::Scope;
use iron_process::{Error, RunFault};
use iron_verdict::Patterns;
use regex::Regex;
use serde_json::json;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::interface::{Harness, Traits};
use crate::lister::Lister;
use crate::order::{Invocation, ORDER_VARIABLE, Order, Purpose};
use crate::program::{Program, text};
use crate::shared::python;
use crate::shared::search::{files, slashed};
use crate::size::{Size, Trial};

const MODULE: &str = "iron_asv";

pub(super) struct Asv;

impl Harness for Asv {
    fn traits(&self) -> Traits {
        Traits {
            key: "asv",
            title: "asv",
            scope: Scope::Process,
            runs_batches: true,
            pins_itself: false,
            skips_in_silence: false,
            has_growing_samples: false,
            is_compiled: false,
            is_python: true,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        let table = |(path, settings): (PathBuf, String)| {
            let suite = suite_of(&path, &settings).filter(|suite| root.join(suite).is_dir())?;
            let project = python::project_of(root, &suite);
            let cwd = slashed(project);
            Some(FoundBench {
                name: if cwd.is_empty() { "asv".to_owned() } else { cwd.clone() },
                cwd,
                args: vec![slashed(suite.strip_prefix(project).ok()?)],
                share: python::shared(root, project),
                ..FoundBench::default()
            })
        };
        let is_settings = |name: &str| ["asv.conf.json", "asv.conf.jsonc"].contains(&name);
        Ok(files(root, is_settings).filter_map(table).collect())
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        python::program(job, MODULE).map(Some)
    }

    /// The user's own `command` is a Python.
    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        program
            .words
            .extend(["-m", MODULE].map(String::from).into_iter().filter(|_| job.has_own_command));
        python::equip(program, job, &[(MODULE, include_str!("iron_asv.py"))])
    }

    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, RunFault> {
        lister.ask_plugin("Python", &[], None)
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
            "seconds": order.size.span.as_secs_f64(),
            "is_cpu_clock": order.clock == Clock::Cpu,
        });
        let mut env = vec![(ORDER_VARIABLE, wanted.to_string().into())];
        if order.purpose != Purpose::Snapshot {
            env.push(("PYTHONHASHSEED", order.seed.to_string().into()));
        }
        Invocation { args: Vec::new(), env, output: Some(output) }
    }

    /// asv goes on past a benchmark that raises an error, so large suites often have some.
    fn skips_by_error(&self) -> bool {
        true
    }
}

/// The folder of the benchmarks, given the path and the text of asv's settings. Those are JSON with
/// comments, and asv's own template has the key in one.
fn suite_of(path: &Path, settings: &str) -> Option<PathBuf> {
    let key = Regex::new(r#"(?m)^(?:[^/"\n]|"[^"\n]*")*?"benchmark_dir"\s*:\s*"([^"]*)""#)
        .expect("it is valid");
    let folder = key
        .captures(settings)
        .and_then(|found| found.get(1))
        .map_or("benchmarks", |it| it.as_str());
    let mut suite = path.parent()?.to_owned();
    for part in Path::new(folder).components() {
        match part {
            Component::Normal(name) => suite.push(name),
            Component::CurDir => {}
            _ => (part == Component::ParentDir && suite.pop()).then_some(())?,
        }
    }
    Some(suite)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suite_is_where_the_settings_say_outside_their_comments() {
        let suite =
            |settings| suite_of("perf/asv.conf.json".as_ref(), settings).map(|own| slashed(&own));
        assert_eq!(
            suite("{\n  // \"benchmark_dir\": \"old\",\n}").as_deref(),
            Some("perf/benchmarks")
        );
        assert_eq!(suite(r#"{"repo": "a/b", "benchmark_dir": "../all/"}"#).as_deref(), Some("all"));
        assert_eq!(suite(r#"{"benchmark_dir": "../../out"}"#), None);
    }
}
