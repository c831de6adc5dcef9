//! An editable install leads every checkout to the working tree, and an ordinary install to one
//! stale copy. iron puts each side's own packages first on `PYTHONPATH`, or refuses to compare.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use serde::Deserialize;
use serde_json::json;

use super::python_use::{PythonUse, is_environment};
use crate::build::Build;
use crate::dependencies::install_python_packages;
use crate::trees::Trees;
use iron_config::Config;
use iron_process::Untimed;
use iron_process::{Error, Launcher};

const FIXED: &str = "the base needs other versions of its requirements, but its command overrides \
                     PYTHONPATH; set that under `env` in iron.toml, and pass neither -I nor -E to Python";

/// What `own_imports.py` prints.
#[derive(Deserialize)]
struct Imports {
    /// The folders that must come first.
    paths: Vec<PathBuf>,
    /// Why some package cannot be this side's own.
    refusal: Option<String>,
}

/// Asks each Python that the benchmarks may run where it would find the project's packages. A
/// checkout's own versions of its dependencies come after those.
pub(crate) fn own_python_paths(
    build: &Build,
    config: &Config,
    launcher: &mut Launcher,
    stop: &AtomicBool,
) -> Result<Vec<PathBuf>, Error> {
    let (site, mut paths, mut asked) = (&build.site, Vec::new(), Vec::new());
    let mut dependencies = Vec::new();
    let trees = Trees::around(config.root(), &site.root);
    let shared: Vec<PathBuf> = config.share().iter().map(|path| config.root().join(path)).collect();
    for workload in build.recipe.selected() {
        let place = site.build_place_of(workload, &build.recipe.env);
        let Some(used) = PythonUse::of(workload, &place, &site.root, config.share()) else {
            continue;
        };
        let question = (used, place.folder.clone());
        if asked.contains(&question) {
            continue;
        }
        site.make_build_dir()?;
        let links = site.python_links();
        if asked.is_empty() {
            _ = fs::remove_dir_all(&links);
        }
        let order = json!({
            "working": trees.working,
            "own": trees.own,
            "shared": shared,
            "links": links,
            "has_build": !build.recipe.commands().is_empty(),
            "fixed_path": question.0.fixed_path,
        });
        for python in &question.0.interpreters {
            let words = [python, "-c", include_str!("own_imports.py"), &order.to_string()];
            let timeout = Some(workload.timeout);
            let outcome = Untimed { launcher, stop, place: &place, timeout }.run(words, &[]);
            // A Python that cannot be started fails the benchmark itself, with a better message.
            let last_line =
                outcome.stdout.bytes().trim_ascii().rsplit(|&byte| byte == b'\n').next();
            let Ok(answer) = serde_json::from_slice::<Imports>(last_line.unwrap_or_default())
            else {
                continue;
            };
            if let Some(refusal) = answer.refusal.filter(|_| question.0.is_certain) {
                return Err(Error::Invalid(format!("benchmark {}: {refusal}", workload.label)));
            }
            let new: Vec<PathBuf> =
                answer.paths.into_iter().filter(|p| !paths.contains(p)).collect();
            paths.extend(new);
            if site.mirrors.is_some() && (question.0.is_certain || is_environment(python)) {
                let untimed = &mut Untimed { launcher, stop, place: &place, timeout: None };
                let own =
                    install_python_packages(python, &trees, &site.make_build_dir()?, untimed)?;
                if own.is_some() && question.0.fixed_path.is_some() {
                    return Err(Error::Invalid(format!("benchmark {}: {FIXED}", workload.label)));
                }
                dependencies.extend(own.filter(|own| !dependencies.contains(own)));
            }
        }
        asked.push(question);
    }
    Ok([paths, dependencies].concat())
}
