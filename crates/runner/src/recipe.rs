//! How a tree is built and run. Another commit keeps its own way, so that a loss made in
//! `iron.toml` is not given to both sides.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use iron_envelope::{Benchmark, CaseId};

use crate::Config;
use crate::config::file::Bench;
use crate::workload::Workload;

/// Some of a project's benchmarks, with the `build` and `env` that they share.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct Recipe {
    build: Option<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) workloads: Vec<Workload>,
}

/// One `build` of a recipe.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct BuildCommand {
    pub template: String,
    /// The params that it uses.
    pub params: BTreeMap<String, String>,
}

impl Config {
    /// How the working tree is built and run.
    #[doc(hidden)]
    pub fn recipe(&self) -> Recipe {
        let (build, env) = (self.file.build.clone(), self.file.variables());
        Recipe { build, env, workloads: self.workloads.clone() }
    }

    /// How a commit whose `iron.toml` is `own` runs this file's benchmarks. Each benchmark that it
    /// has keeps that commit's `build` and `env`, and each that it lacks takes this file's. There
    /// is a recipe for each way, since two builds in one checkout could spoil each other.
    #[doc(hidden)]
    pub fn recipes_for(&self, own: Option<&Self>) -> Vec<Recipe> {
        let tables = own.map(Self::tables).unwrap_or_default();
        let mut recipes: Vec<Recipe> = Vec::new();
        let mut converted: HashMap<&str, Arc<Bench>> = HashMap::new();
        for theirs in &self.workloads {
            let name = theirs.bench.name.as_str();
            let mut workload = theirs.clone();
            let (mut build, mut env) = (&self.file.build, self.file.variables());
            match own.zip(tables.get(name)) {
                None => workload.is_borrowed = own.is_some(),
                Some((own, &table)) if table.harness == theirs.bench.harness => {
                    (build, env) = (&own.file.build, own.file.variables());
                    workload.built_as = Arc::clone(table);
                }
                // The commit that moves to `harness`, or away from it, is built in its new form.
                Some((own, &table)) => {
                    env = own.file.variables();
                    let with_old_env =
                        || Arc::new(Bench { env: table.env.clone(), ..(*theirs.bench).clone() });
                    workload.built_as =
                        Arc::clone(converted.entry(name).or_insert_with(with_old_env));
                }
            }
            self.baseline_command.as_deref().inspect(|&command| workload.command = command.into());
            match recipes.iter_mut().find(|known| (&known.build, &known.env) == (build, &env)) {
                Some(recipe) => recipe.workloads.push(workload),
                None => {
                    recipes.push(Recipe { build: build.clone(), env, workloads: vec![workload] })
                }
            }
        }
        recipes
    }

    /// A result with no figures for each benchmark that only `older` has.
    #[doc(hidden)]
    pub fn removed_since(&self, older: &Self) -> Vec<Benchmark> {
        let tables = self.tables();
        let removed = older.workloads.iter().filter(|old| !tables.contains_key(&*old.bench.name));
        removed.map(Workload::result).collect()
    }

    /// Whether `older` both builds and runs this case in another way. Its build then need not suit
    /// this file's command.
    #[doc(hidden)]
    pub fn has_diverged_from(&self, older: &Self, case: &CaseId) -> bool {
        let ours = self.workloads.iter().find(|workload| workload.label == case.bench);
        let sides =
            ours.and_then(|ours| Some((&ours.bench, *older.tables().get(&*ours.bench.name)?)));
        sides.is_some_and(|(new, old)| {
            let is_run_alike =
                (&new.command, &new.cwd, &*new.args) == (&old.command, &old.cwd, &*old.args);
            let is_built_alike = (&self.file.build, self.file.variables(), settings(new))
                == (&older.file.build, older.file.variables(), settings(old));
            !is_run_alike && !is_built_alike
        })
    }

    fn tables(&self) -> HashMap<&str, &Arc<Bench>> {
        self.workloads.iter().map(|workload| (&*workload.bench.name, &workload.bench)).collect()
    }
}

impl Recipe {
    /// All that it says of how to build. What one such text built is not reused for another.
    pub fn fingerprint(&self) -> String {
        let mut seen = HashSet::new();
        let tables = self.workloads.iter().filter(|workload| seen.insert(&workload.bench.name));
        let own = tables.map(|workload| settings(&workload.built_as));
        let own: Vec<_> = own.filter(|table| *table != settings(&Bench::default())).collect();
        format!("{:?} {:?} {own:?}", self.build, self.env)
    }

    /// Whether it may be built over what any other commit left in a checkout. Cargo, Go and CMake
    /// notice every change, but a user's own command could find a program that is no longer built.
    pub fn tracks_its_sources(&self) -> bool {
        let is_built_by_iron = |workload: &Workload| {
            workload.harness().is_some_and(|harness| harness.traits().is_compiled)
                && workload.command.is_empty()
                && workload.built_as.build.is_none()
        };
        self.build.is_none() && self.workloads.iter().all(is_built_by_iron)
    }

    /// Each distinct build, and whether only borrowed benchmarks need it.
    pub(crate) fn commands(&self) -> Vec<(BuildCommand, bool)> {
        let shared = self
            .build
            .iter()
            .flat_map(|build| self.workloads.iter().map(move |w| (build, w, false)));
        let own = self.workloads.iter().filter_map(|w| Some((w.built_as.build.as_ref()?, w, true)));
        let (mut commands, mut places) = (Vec::new(), HashMap::new());
        for (template, workload, takes_params) in shared.chain(own) {
            let mut params = workload.params.clone();
            params.retain(|name, _| takes_params && template.contains(&format!("{{{name}}}")));
            let command = BuildCommand { template: template.clone(), params };
            let at = *places.entry(command.clone()).or_insert(commands.len());
            if at == commands.len() {
                commands.push((command, true));
            }
            commands[at].1 &= workload.is_borrowed;
        }
        commands
    }
}

/// What one table says of how it is built.
fn settings(table: &Bench) -> (Option<String>, Vec<String>, Vec<(String, String)>) {
    let env = table.env.iter().map(|(name, value)| (name.clone(), value.text()));
    (table.build.clone(), table.build_args.to_vec(), env.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const GO: &str = "[[bench]]\nname = 'a'\nharness = 'go'\n";

    fn config(text: &str) -> Config {
        Config::parse(text.as_bytes(), "project".as_ref()).unwrap()
    }

    #[test]
    fn any_command_of_the_users_own_keeps_a_checkout_from_going_back() {
        assert!(config(GO).recipe().tracks_its_sources());
        for other in [
            format!("build = 'make'\n{GO}"),
            format!("{GO}build = 'make'"),
            format!("{GO}command = './bench'"),
            format!("{GO}[[bench]]\nname = 'b'\ncommand = 'true'"),
        ] {
            assert!(!config(&other).recipe().tracks_its_sources(), "{other}");
        }
    }

    #[test]
    fn the_commit_that_moves_to_a_harness_is_built_in_the_new_form_with_its_old_variables() {
        let old = config(
            "build = 'make'\n[[bench]]\nname = 'a'\ncommand = './a'\nbuild = 'make a'\nenv.N = 1",
        );
        let [recipe] = &config(&format!("{GO}env.N = 2")).recipes_for(Some(&old))[..] else {
            panic!()
        };
        assert!(recipe.commands().is_empty() && recipe.workloads[0].harness().is_some());
        assert_eq!(recipe.workloads[0].env(&recipe.env)["N"], "1");
    }

    #[test]
    fn a_harness_keeps_its_own_build_args() {
        let old = config(&format!("{GO}build_args = '-tags=fast'"));
        let recipes = config(GO).recipes_for(Some(&old));
        assert_eq!(*recipes[0].workloads[0].built_as.build_args, ["-tags=fast"]);
        assert_ne!(recipes[0].fingerprint(), config(GO).recipe().fingerprint());
    }
}
