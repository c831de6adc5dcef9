//! How a tree is built and run. Another commit keeps its own way, so that a loss made in
//! `iron.toml` is not given to both sides.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use iron_config::Config;
use iron_config::Workload;
use iron_config::file::Bench;

/// Some of a project's benchmarks, with the `build` and `env` that they share.
#[derive(Debug, Clone)]
pub struct Recipe {
    pub build: Option<String>,
    pub env: BTreeMap<String, String>,
    pub workloads: Vec<Workload>,
}

/// One `build` of a recipe.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct BuildCommand {
    pub template: String,
    /// The params that it uses.
    pub params: BTreeMap<String, String>,
}

impl Recipe {
    /// How the working tree is built and run.
    pub fn of(config: &Config) -> Self {
        let (build, env) = (config.file.build.clone(), config.file.variables());
        Self { build, env, workloads: config.workloads.clone() }
    }

    /// How a commit whose `iron.toml` is `own` runs the benchmarks of `config`. It builds and runs
    /// each that it has in its own way, and borrows the way of each that it lacks. There is a
    /// recipe for each `build` and `env`, since two builds in one checkout could spoil each other.
    pub fn all_of_commit(config: &Config, own: Option<&Config>) -> Vec<Self> {
        let tables = own.into_iter().flat_map(|own| &own.workloads);
        let tables: HashMap<&str, &Bench> = tables.map(|w| (&*w.bench.name, &*w.bench)).collect();
        let (mut recipes, mut file) = (Vec::<Self>::new(), config.file.clone());
        for (name, mapping) in own.into_iter().flat_map(|own| &own.file.formats) {
            file.formats.entry(name.clone()).or_insert_with(|| mapping.clone());
        }
        for matrix in config.workloads.chunk_by(|one, next| Arc::ptr_eq(&one.bench, &next.bench)) {
            let (theirs, mut workloads) = (&*matrix[0].bench, matrix.to_vec());
            let (mut build, mut env) = (&config.file.build, config.file.variables());
            if let Some((own, &table)) = own.zip(tables.get(&*theirs.name)) {
                env = own.file.variables();
                if table.harness == theirs.harness {
                    build = &own.file.build;
                }
                let expanded = Workload::expand(&as_run_by(table, theirs), &file);
                for (workload, own) in workloads.iter_mut().zip(expanded.into_iter().flatten()) {
                    // The rows of both sides stand for one benchmark, whatever their commands.
                    *workload = Workload { hash: workload.hash.take(), part: workload.part, ..own };
                }
            } else {
                workloads.iter_mut().for_each(|workload| workload.is_borrowed = own.is_some());
            }
            if let Some(command) = &config.baseline_command {
                workloads
                    .iter_mut()
                    .for_each(|workload| workload.command = command.as_str().into());
            }
            match recipes.iter_mut().find(|known| (&known.build, &known.env) == (build, &env)) {
                Some(recipe) => recipe.workloads.extend(workloads),
                None => recipes.push(Self { build: build.clone(), env, workloads }),
            }
        }
        recipes.retain(|recipe| recipe.selected().next().is_some());
        recipes
    }

    /// The workloads that are to be built.
    pub fn selected(&self) -> impl Iterator<Item = &Workload> {
        self.workloads.iter().filter(|own| own.is_selected())
    }

    /// All that it says of how to build. What one such text built is not reused for another.
    pub fn fingerprint(&self) -> String {
        let mut seen = HashSet::new();
        let tables = self.workloads.iter().filter(|workload| seen.insert(&workload.bench.name));
        let own = tables.map(|workload| settings(&workload.bench));
        let own: Vec<_> = own.filter(|table| *table != settings(&Bench::default())).collect();
        format!("{:?} {:?} {own:?}", self.build, self.env)
    }

    /// Whether it may be built over what any other commit left in a checkout. Cargo, Go and CMake
    /// notice every change, but a user's own command could find a program that is no longer built.
    pub fn tracks_its_sources(&self) -> bool {
        let is_built_by_iron = |workload: &Workload| {
            workload.harness().is_some_and(|harness| harness.traits().is_compiled)
                && workload.command.is_empty()
                && workload.bench.build.is_none()
        };
        self.build.is_none() && self.workloads.iter().all(is_built_by_iron)
    }

    /// Each distinct build, and whether only borrowed benchmarks need it.
    pub fn commands(&self) -> Vec<(BuildCommand, bool)> {
        let shared =
            self.build.iter().flat_map(|build| self.selected().map(move |w| (build, w, false)));
        let own = self.selected().filter_map(|w| Some((w.bench.build.as_ref()?, w, true)));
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

/// The table `new`, as a commit runs it whose own table of that name is `old`.
fn as_run_by(old: &Bench, new: &Bench) -> Bench {
    let (old, new) = (old.clone(), new.clone());
    // The commit that moves to `harness`, or away from it, is built in its new form.
    if old.harness != new.harness {
        return Bench { env: old.env, ..new };
    }
    let is_run_alike = commands(&old) == commands(&new);
    let built = Bench {
        build: old.build.clone(),
        build_args: old.build_args.clone(),
        env: old.env.clone(),
        ..new
    };
    // The old commands would not be told the values of params that they know by other names.
    if is_run_alike || !old.params.keys().all(|name| built.params.contains_key(name)) {
        return built;
    }
    // Another command may print something else, so it is read in its own way too.
    let Bench {
        params,
        judge,
        timed,
        valgrind,
        reference,
        agree_within,
        tolerance,
        mut metrics,
        mut checks,
        ..
    } = built;
    metrics.extend(old.metrics.clone());
    checks.extend(old.checks.clone());
    Bench {
        params,
        judge,
        timed,
        valgrind,
        reference,
        agree_within,
        tolerance,
        metrics,
        checks,
        ..old
    }
}

/// What one table says of what a run does.
fn commands(table: &Bench) -> impl PartialEq {
    let Bench { command, target, cwd, list, prepare, cleanup, serve, ready, cache, .. } = table;
    (
        command,
        [target, cwd, list, prepare, cleanup, serve, ready],
        cache,
        &*table.args,
        &*table.cache_files,
    )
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
        assert!(Recipe::of(&config(GO)).tracks_its_sources());
        for other in [
            format!("build = 'make'\n{GO}"),
            format!("{GO}build = 'make'"),
            format!("{GO}command = './bench'"),
            format!("{GO}[[bench]]\nname = 'b'\ncommand = 'true'"),
        ] {
            assert!(!Recipe::of(&config(&other)).tracks_its_sources(), "{other}");
        }
    }

    #[test]
    fn the_commit_that_moves_to_a_harness_is_built_in_the_new_form_with_its_old_variables() {
        let old = config(
            "build = 'make'\n[[bench]]\nname = 'a'\ncommand = './a'\nbuild = 'make a'\nenv.N = 1",
        );
        let [recipe] = &Recipe::all_of_commit(&config(&format!("{GO}env.N = 2")), Some(&old))[..]
        else {
            panic!()
        };
        assert!(recipe.commands().is_empty() && recipe.workloads[0].harness().is_some());
        assert_eq!(recipe.workloads[0].env(&recipe.env)["N"], "1");
    }

    #[test]
    fn a_commit_runs_its_own_command_for_the_same_rows() {
        let table = |flag| {
            config(&format!(
                "[[bench]]\nname = 'a'\ncommand = './a {flag} {{n}}'\nparams.n = [1, 2]"
            ))
        };
        let (old, new) = (table("--fast"), table("--slow"));
        let [recipe] = &Recipe::all_of_commit(&new, Some(&old))[..] else { panic!() };
        assert_eq!(recipe.workloads.len(), 2);
        for (own, theirs) in recipe.workloads.iter().zip(&new.workloads) {
            assert_eq!(&*own.command, "./a --fast {n}");
            assert_eq!((&own.label, &own.hash), (&theirs.label, &theirs.hash));
        }
    }

    #[test]
    fn a_harness_keeps_its_own_build_args() {
        let old = config(&format!("{GO}build_args = '-tags=fast'"));
        let recipes = Recipe::all_of_commit(&config(GO), Some(&old));
        assert_eq!(*recipes[0].workloads[0].bench.build_args, ["-tags=fast"]);
        assert_ne!(recipes[0].fingerprint(), Recipe::of(&config(GO)).fingerprint());
    }
}
