//! Builds a tree: first the project's own commands, and then its harnesses.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

use iron_config::{Config, Workload};
use iron_harness::{BuildJob, Program, ask_for_symbols, cargo};
use iron_process::{Error, Launcher, Untimed, temporary_folder};
use tempfile::TempDir;

use crate::build::{Build, Form, names_programs};
use crate::dependencies::install_node_packages;
use crate::own_code::{own_python_paths, relink_packages};
use crate::trees::Trees;

/// The folder, inside the usual one, in which a harness is built to be profiled.
const PROFILED_FOLDER: &str = "profile";

/// Builds the trees of one project.
#[derive(Debug)]
pub struct Builder<'a> {
    /// Harnesses are built apart from their timed builds, with what a profiler needs.
    pub is_profiling: bool,
    pub(crate) config: &'a Config,
    pub(crate) stop: &'a AtomicBool,
    pub(crate) launcher: Launcher,
    /// The hashes of the files that `[context]` names.
    pub(crate) digests: HashMap<PathBuf, String>,
    layouts: Option<usize>,
    kit: Arc<TempDir>,
}

impl<'a> Builder<'a> {
    /// `layouts` is the number that a flag asks for. A build is ended once `stop` is set.
    pub fn new(
        config: &'a Config,
        layouts: Option<usize>,
        stop: &'a AtomicBool,
    ) -> Result<Self, Error> {
        let launcher = Launcher::start().map_err(Error::system("start a process"))?;
        let (kit, digests) = (Arc::new(temporary_folder()?), HashMap::new());
        Ok(Self { is_profiling: false, config, stop, launcher, digests, layouts, kit })
    }

    /// Keeps a checkout from reaching the working tree's code or build folders.
    pub fn isolate(&mut self, build: &mut Build) {
        build.site.mirrors = Some(Trees::around(self.config.root(), &build.site.root));
        build.site.overrides = self.shared_cargo_folders(build).into_iter().collect();
    }

    /// Runs a tree's `build` commands, unless they have run, and builds its harnesses.
    pub fn build(
        &mut self,
        build: &mut Build,
        form: Form,
        announce: &mut dyn FnMut(&str),
    ) -> Result<(), Error> {
        self.give_node_packages(build, announce)?;
        build.kit = Some(Arc::clone(&self.kit));
        if !build.has_run_commands {
            self.run_commands(build, announce)?;
        }
        if form == Form::Live && self.config.is_project() {
            build.site.python_paths =
                own_python_paths(build, self.config, &mut self.launcher, self.stop)?;
        }
        self.build_harnesses(build, form, announce)
    }

    /// A checkout gets the working tree's installed packages only if it asks for the same.
    fn give_node_packages(
        &mut self,
        build: &Build,
        announce: &mut dyn FnMut(&str),
    ) -> Result<(), Error> {
        let Some(trees) = &build.site.mirrors else { return Ok(()) };
        let (working, shared, place) = (self.config.root(), self.config.share(), &build.top());
        let (launcher, stop) = (&mut self.launcher, self.stop);
        let untimed = &mut Untimed { launcher, stop, place, timeout: None };
        let announce = &mut |step: &str| announce(&format!("building {}: {step}", build.name));
        let own = install_node_packages(working, shared, untimed, announce)?;
        shared.iter().filter(|path| !own.contains(path)).try_for_each(|path| {
            relink_packages(&working.join(path), &build.site.root.join(path), trees)
                .map_err(Error::system(format!("share {}", path.display())))
        })
    }

    pub fn run_commands(
        &mut self,
        build: &mut Build,
        announce: &mut dyn FnMut(&str),
    ) -> Result<(), Error> {
        let place = build.top();
        for (command, is_borrowed) in build.recipe.commands() {
            let value = |name: &str| command.params.get(name).cloned();
            let text = iron_shell::fill_text(&command.template, value);
            if text.contains("{build_dir}") {
                build.site.make_build_dir()?;
            }
            announce(&format!("building {}: {text}", build.name));
            let words =
                build.site.words(&command.template, &place, value).map_err(Error::Invalid)?;
            let (launcher, stop) = (&mut self.launcher, self.stop);
            let mut untimed = Untimed { launcher, stop, place: &place, timeout: None };
            match untimed.require_as(&text, words, names_programs(&command)) {
                Ok(outcome) if names_programs(&command) => {
                    build.site.note_artifacts(outcome.stdout.bytes())
                }
                Err(Error::Command { .. }) if is_borrowed => {}
                outcome => _ = outcome?,
            }
        }
        build.has_run_commands = true;
        Ok(())
    }

    fn build_harnesses(
        &mut self,
        build: &mut Build,
        form: Form,
        announce: &mut dyn FnMut(&str),
    ) -> Result<(), Error> {
        for workload in build.recipe.selected() {
            let key = (Arc::clone(&workload.label), form);
            let Some(harness) = workload.harness().filter(|_| !build.programs.contains_key(&key))
            else {
                continue;
            };
            let title = harness.traits().title;
            announce(&format!("building {}: {} ({title})", build.name, workload.label));
            let program = match self.build_harness(build, workload, form) {
                Err(Error::Command { .. }) if workload.is_borrowed => None,
                program => program?,
            };
            build.programs.insert(key, program);
        }
        Ok(())
    }

    fn build_harness(
        &mut self,
        build: &Build,
        workload: &Workload,
        form: Form,
    ) -> Result<Option<Program>, Error> {
        let mut place = build.site.build_place_of(workload, &build.recipe.env);
        let Some(harness) = workload.harness().filter(|_| place.folder.is_dir()) else {
            return Ok(None);
        };
        let wants_layouts = form == Form::Live
            && harness.is_timed()
            && self.layouts.or(self.config.layouts_of(workload)) != Some(0);
        let mut build_dir = build.site.make_build_dir()?;
        if self.is_profiling {
            build_dir.push(PROFILED_FOLDER);
            fs::create_dir_all(&build_dir).map_err(Error::system("make a folder to build in"))?;
            ask_for_symbols(&mut place, &build_dir);
        }
        let mut job = BuildJob {
            name: &workload.bench.name,
            target: workload.bench.target.as_deref(),
            cwd: workload.bench.cwd.as_deref(),
            has_own_command: !workload.command.is_empty(),
            build_args: &workload.bench.build_args,
            untimed: Untimed {
                launcher: &mut self.launcher,
                stop: self.stop,
                place: &place,
                timeout: None,
            },
            root: &build.site.root,
            build_dir: &build_dir,
            kit: self.kit.path(),
            is_live: form == Form::Live,
            wants_layouts,
            is_profiled: self.is_profiling,
        };
        let mut program = if workload.command.is_empty() {
            let Some(program) = harness.build(&mut job)? else { return Ok(None) };
            program
        } else {
            let words =
                build.site.words(&workload.command, &place, |n| workload.params.get(n).cloned());
            Program { words: words.map_err(Error::Invalid)?, ..Program::default() }
        };
        let mut inherited = place.clone();
        inherited.env.extend(program.inherited.clone());
        (job.untimed.place, job.untimed.timeout) = (&inherited, Some(workload.timeout));
        harness.equip(&mut program, &mut job)?;
        program.words.extend(workload.bench.args.iter().map(|argument| workload.fill(argument)));
        if self.is_profiling {
            program.keep_debug_information();
        }
        Ok(Some(program))
    }

    /// Folders of a checkout's own, for each place in which Cargo would build it and the working
    /// tree alike.
    fn shared_cargo_folders(&mut self, build: &Build) -> Vec<(OsString, OsString)> {
        let (root, top) = (&build.site.root, build.top());
        let of_benchmarks = build.recipe.workloads.iter().map(|w| w.env(&build.recipe.env));
        let mut shared: Vec<(&str, PathBuf)> = Vec::new();
        for env in of_benchmarks.chain([Default::default()]) {
            for name in cargo::FOLDER_VARIABLES {
                let inherited = || top.variables().get(&OsString::from(name)).map(PathBuf::from);
                let folder = env.get(name).map(PathBuf::from).or_else(inherited);
                shared.extend(folder.filter(|f| f.is_absolute()).map(|folder| (name, folder)));
            }
        }
        // Cargo's own files can say the same, and only Cargo reads them right.
        if root.join("Cargo.toml").exists() {
            let [ours, theirs] =
                [top.clone(), top.in_folder(self.config.root().into())].map(|place| {
                    let (launcher, stop) = (&mut self.launcher, self.stop);
                    cargo::metadata(&mut Untimed { launcher, stop, place: &place, timeout: None })
                        .ok()
                });
            if let Some((ours, theirs)) = ours.zip(theirs) {
                let [target_variable, _, build_variable] = cargo::FOLDER_VARIABLES;
                let (target, intermediate) = (ours.target_directory, ours.build_directory);
                let is_shared = intermediate == theirs.build_directory;
                let intermediate = intermediate.filter(|folder| is_shared && *folder != target);
                shared.extend(intermediate.map(|folder| (build_variable, folder.into())));
                shared.extend(
                    (target == theirs.target_directory).then(|| (target_variable, target.into())),
                );
            }
        }
        let own = |folder: &Path| {
            root.join(folder.strip_prefix(self.config.root()).unwrap_or("target".as_ref()))
        };
        shared.into_iter().map(|(name, folder)| (name.into(), own(&folder).into())).collect()
    }
}
