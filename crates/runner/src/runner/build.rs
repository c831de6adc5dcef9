//! Builds each side, and keeps the base's build apart from the working tree's.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Runner, run_required};
use crate::site::{CARGO_FOLDERS, Place, Site};
use crate::workload::Workload;
use crate::{Config, Error, Event, Progress, Side};

/// The starts of the names of variables that change with every shell or CI job, and no build reads.
const FLEETING: [&str; 9] =
    ["_", "OLDPWD", "SHLVL", "TERM", "SSH_", "TMUX", "GITHUB_", "RUNNER_", "ACTIONS_"];

impl Runner<'_> {
    /// Makes `root` the baseline's checkout. `aliases` are paths of equal length to it and to the
    /// working tree, and `own` is its `iron.toml`, which tells which benchmarks are new.
    #[doc(hidden)]
    pub fn set_base(&mut self, root: &Path, aliases: [&Path; 2], own: Option<&Config>) {
        self.sites[0] = Site::new(root);
        self.sites[0].mirrors = Some(self.config.root().to_owned());
        self.sites.iter_mut().zip(aliases).for_each(|(site, alias)| site.alias = alias.to_owned());
        self.sites[0].overrides = self.shared_cargo_folders(root).into_iter().collect();
        let Some(own) = own else { return };
        let lacks =
            |config: &Config, name: &str| config.workloads.iter().all(|w| w.bench.name != name);
        let names = self.config.workloads.iter().map(|workload| workload.bench.name.as_str());
        self.new_benchmarks = names.filter(|name| lacks(own, name)).collect();
        let removed = own.workloads.iter().filter(|old| lacks(self.config, &old.bench.name));
        self.removed_benchmarks = removed.map(Workload::result).collect();
    }

    /// Runs the builds of one side.
    pub fn build(&mut self, side: Side, progress: &mut Progress<'_>) -> Result<(), Error> {
        let place = self.top(side);
        for (template, params, is_only_for_new) in self.builds() {
            let value = |name: &str| params.get(name).cloned();
            let command = crate::command::fill_text(&template, value);
            let site = &mut self.sites[side as usize];
            if command.contains("{build_dir}") {
                site.make_build_dir()?;
            }
            let whose = if side == Side::Baseline { "the base" } else { "the working tree" };
            progress(Event::Preparing(&format!("building {whose}: {command}")));
            let mut launch =
                place.launch(site.words(&template, &place, value).map_err(Error::Invalid)?, None);
            let names_programs = command.contains("--message-format");
            launch.keeps[0] = names_programs;
            match run_required(&mut self.launcher, &launch, &command, self.plan) {
                Ok(outcome) if names_programs => site.note_artifacts(outcome.stdout.bytes()),
                Err(Error::Command { .. }) if side == Side::Baseline && is_only_for_new => {}
                outcome => _ = outcome?,
            }
        }
        Ok(())
    }

    /// All that the base's build depends on besides its commit. While it stays the same, the build
    /// need not run again. There is none where the build must run to name its programs.
    #[doc(hidden)]
    pub fn base_recipe(&self) -> Option<String> {
        let builds = self.builds();
        if builds.is_empty()
            || builds.iter().any(|(command, ..)| command.contains("--message-format"))
        {
            return None;
        }
        let place = self.top(Side::Baseline);
        let is_fleeting =
            |name: &OsString| FLEETING.iter().any(|f| name.to_string_lossy().starts_with(f));
        let variables: Vec<_> =
            place.variables().iter().filter(|(name, _)| !is_fleeting(name)).collect();
        Some(format!("{builds:?} {variables:?} {:?}", iron_host::toolchain(&self.sites[0].root)))
    }

    pub(super) fn top(&self, side: Side) -> Place {
        let variables =
            self.config.file.env.iter().map(|(name, value)| (name.clone(), value.text()));
        self.sites[side as usize].top(variables)
    }

    /// Each distinct build, the params that it uses, and whether only new benchmarks need it.
    fn builds(&self) -> Vec<(String, BTreeMap<String, String>, bool)> {
        let mut builds: Vec<_> = self
            .config
            .file
            .build
            .iter()
            .map(|all| (all.clone(), BTreeMap::new(), false))
            .collect();
        for workload in &self.config.workloads {
            let Some(build) = &workload.bench.build else { continue };
            let mut params = workload.params.clone();
            params.retain(|name, _| build.contains(&format!("{{{name}}}")));
            let is_new = self.new_benchmarks.contains(&workload.bench.name.as_str());
            match builds.iter_mut().find(|(known, used, _)| known == build && *used == params) {
                Some((.., is_only_for_new)) => *is_only_for_new &= is_new,
                None => builds.push((build.clone(), params, is_new)),
            }
        }
        builds
    }

    /// Folders of the base's own, for each place in which Cargo would build both sides.
    fn shared_cargo_folders(&mut self, base: &Path) -> Vec<(OsString, OsString)> {
        let places = self.config.workloads.iter().map(|workload| self.sites[1].place_of(workload));
        let places: Vec<Place> = places.chain([self.top(Side::Candidate)]).collect();
        let named = |name: &'static str| {
            let mut values =
                places.iter().filter_map(|place| place.variables().get(&OsString::from(name)));
            Some((name, values.find(|value| Path::new(value).is_absolute())?.into()))
        };
        let mut shared: Vec<(&str, PathBuf)> =
            CARGO_FOLDERS.into_iter().filter_map(named).collect();
        // Cargo's own files can say the same, and only Cargo reads them right.
        if base.join("Cargo.toml").exists() {
            let [ours, theirs] = Side::BOTH.map(|side| self.cargo_metadata(side));
            for (name, key) in
                [(CARGO_FOLDERS[0], "target_directory"), (CARGO_FOLDERS[2], "build_directory")]
            {
                let same = ours[key].as_str().filter(|_| ours[key] == theirs[key]);
                let is_own = key == "target_directory" || ours[key] != ours["target_directory"];
                shared.extend(same.filter(|_| is_own).map(|folder| (name, folder.into())));
            }
        }
        let own = |folder: &Path| {
            base.join(folder.strip_prefix(self.config.root()).unwrap_or("target".as_ref()))
        };
        shared.into_iter().map(|(name, folder)| (name.into(), own(&folder).into())).collect()
    }

    fn cargo_metadata(&mut self, side: Side) -> Value {
        let words = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"];
        let place = self.top(side);
        let mut launch = place.launch(words.map(String::from).into(), None);
        launch.keeps[0] = true;
        let outcome = self.launcher.run(&launch, &|| self.plan.is_stopped());
        serde_json::from_slice(outcome.stdout.bytes()).unwrap_or_default()
    }
}
