//! One checkout: where its commands run, in what environment, and what its build made.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::trees::Trees;
use iron_config::Workload;
use iron_harness::cargo::{self, Artifact};
use iron_process::Env;
use iron_process::Error;
use iron_process::Place;

/// The folder of `{build_dir}`, which ignores itself in git.
const BUILD_DIR: &str = ".iron-build";

#[derive(Debug, Clone)]
pub struct Site {
    pub root: PathBuf,
    /// The same folder, by a path as long as the other side's.
    pub alias: PathBuf,
    /// What this side must have, whatever `iron.toml` and iron's own environment say.
    pub overrides: Env,
    /// Present in a checkout of another commit.
    pub mirrors: Option<Trees>,
    /// The folders that come first on `PYTHONPATH`, so that it imports its own code.
    pub python_paths: Vec<PathBuf>,
    artifacts: Vec<Artifact>,
}

impl Site {
    pub fn new(root: &Path) -> Self {
        let (root, alias) = (root.to_owned(), root.to_owned());
        let (python_paths, artifacts) = (Vec::new(), Vec::new());
        Self { root, alias, overrides: Env::new(), mirrors: None, python_paths, artifacts }
    }

    /// For a command that is not timed, in the checkout's own folder.
    pub fn top(&self, variables: impl IntoIterator<Item = (String, String)>) -> Place {
        self.place(self.root.clone(), variables)
    }

    /// For the commands of a benchmark.
    pub fn place_of(&self, workload: &Workload, project: &BTreeMap<String, String>) -> Place {
        let mut place = self.place(folder_of(workload, &self.alias), workload.env(project));
        // Benchmarks find their files by it, as they do under `cargo bench`.
        if workload.bench.command.contains("{artifact:") {
            place.env.insert("CARGO_MANIFEST_DIR".into(), place.folder.clone().into());
        }
        place
    }

    /// For building a harness. It has the real path, which compilers record.
    pub fn build_place_of(&self, workload: &Workload, project: &BTreeMap<String, String>) -> Place {
        self.place(folder_of(workload, &self.root), workload.env(project))
    }

    fn place(
        &self,
        folder: PathBuf,
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Place {
        let set = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        let mut env = Env::new();
        for (mut name, value) in env::vars_os().chain(set) {
            // On Windows, `PATH` in iron.toml must replace the `Path` that iron was given.
            if cfg!(windows) {
                name.make_ascii_uppercase();
            }
            env.insert(name, value);
        }
        if let Some(trees) = &self.mirrors {
            for (name, value) in env.iter_mut().filter(|(name, _)| *name != "HOME") {
                let own = match name.to_string_lossy().ends_with("PATH") {
                    true => self.own_paths(value, trees),
                    false => value.to_str().map(|text| trees.lead_home(text).into()),
                };
                *value = own.unwrap_or(value.clone());
            }
            // A hook that started iron sets these, and they lead to the user's repository.
            env.retain(|name, _| {
                !["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"].iter().any(|git| name == git)
            });
        }
        if !self.python_paths.is_empty() {
            let given = env.remove(OsStr::new("PYTHONPATH")).filter(|paths| !paths.is_empty());
            let own = self.python_paths.iter().map(|path| self.aliased(path));
            let paths = env::join_paths(own.chain(given.iter().flat_map(env::split_paths)));
            env.extend(paths.ok().or(given).map(|paths| ("PYTHONPATH".into(), paths)));
        }
        env.extend(self.overrides.clone());
        env.insert("PWD".into(), folder.clone().into());
        Place { folder, env }
    }

    /// A search path into the working tree would have the base load the candidate's code.
    fn own_paths(&self, paths: &OsStr, trees: &Trees) -> Option<OsString> {
        let own = |path: PathBuf| {
            let real =
                path.canonicalize().ok().filter(|_| path.is_absolute()).unwrap_or(path.clone());
            trees.twin(&real).filter(|twin| twin.exists()).unwrap_or(path)
        };
        env::join_paths(env::split_paths(paths).map(own)).ok()
    }

    /// Notes the programs that Cargo's JSON messages name.
    pub fn note_artifacts(&mut self, build_output: &[u8]) {
        self.artifacts.extend(cargo::programs(build_output));
    }

    /// The program of this name. Where several packages have one, it is that of the folder.
    fn artifact(&self, name: &str, folder: &Path) -> Option<PathBuf> {
        let folder = folder.canonicalize().ok()?;
        let named = self.artifacts.iter().filter(|artifact| artifact.name == name);
        let is_own =
            |artifact: &&Artifact| artifact.package.canonicalize().is_ok_and(|p| p == folder);
        let only = named
            .clone()
            .next_back()
            .filter(|last| named.clone().all(|a| a.package == last.package));
        let file = &named.clone().rfind(is_own).or(only)?.file;
        Some(self.aliased(file))
    }

    /// A file by a path as long as the other side's. A program copies its own path to its heap, so
    /// the length moves all that it allocates later.
    pub fn aliased(&self, file: &Path) -> PathBuf {
        file.strip_prefix(&self.root).map_or(file.to_owned(), |inner| self.alias.join(inner))
    }

    /// Each path by which a benchmark may know the top of its repository. A shared file leads to the
    /// working tree's.
    pub fn tops(&self) -> Vec<PathBuf> {
        let trees = self.mirrors.clone().unwrap_or_else(|| Trees::around(&self.root, &self.root));
        let real = self.root.canonicalize().unwrap_or(self.root.clone());
        let depth = real.strip_prefix(&trees.own).map_or(0, |inner| inner.iter().count());
        let given = [&self.root, &self.alias].map(|root| root.ancestors().nth(depth));
        given.into_iter().flatten().map(PathBuf::from).chain([trees.own, trees.working]).collect()
    }

    /// The folder of the links by which it imports packages under their installed names.
    pub(crate) fn python_links(&self) -> PathBuf {
        self.root.join(BUILD_DIR).join("python")
    }

    /// The tops of this checkout and of the candidate's tree. There are none unless it is a checkout.
    pub fn tops_with<'s>(&'s self, candidate: &'s Self) -> Option<[&'s Path; 2]> {
        let trees = self.mirrors.as_ref()?;
        Some([&trees.own, candidate.mirrors.as_ref().map_or(&trees.working, |other| &other.own)])
    }

    pub fn make_build_dir(&self) -> Result<PathBuf, Error> {
        let folder = self.root.join(BUILD_DIR);
        let make = || fs::create_dir_all(&folder).and(fs::write(folder.join(".gitignore"), "*\n"));
        make().map_err(Error::system(format!("make {}", folder.display())))?;
        Ok(folder)
    }

    /// The words of a command, with this side's paths and `values` filled in.
    pub fn words(
        &self,
        template: &str,
        place: &Place,
        values: impl Fn(&str) -> Option<String>,
    ) -> Result<Vec<String>, String> {
        let absent = std::cell::RefCell::new(None);
        let words = iron_shell::words_with(template, |name| {
            let path = match name.strip_prefix("artifact:") {
                Some(target) => self.artifact(target, &place.folder).or_else(|| {
                    absent.replace(Some(target.to_owned()));
                    None
                }),
                None if name == "build_dir" && place.folder == self.root => {
                    Some(self.root.join(BUILD_DIR))
                }
                None if name == "build_dir" => Some(self.alias.join(BUILD_DIR)),
                None => return values(name),
            };
            path.map(|path| path.to_string_lossy().into_owned())
        });
        match absent.take() {
            Some(name) => Err(format!(
                "the build named no program `{name}` for this folder; `build` must be a cargo \
                 command with --message-format=json-render-diagnostics"
            )),
            None => match &self.mirrors {
                Some(trees) => Ok(words?.iter().map(|word| trees.lead_home(word)).collect()),
                None => words,
            },
        }
    }
}

fn folder_of(workload: &Workload, root: &Path) -> PathBuf {
    root.join(workload.fill(workload.bench.cwd.as_deref().unwrap_or(""))).components().collect()
}
