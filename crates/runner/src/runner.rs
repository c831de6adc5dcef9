//! The working tree by itself, from its build to its results.

use std::path::PathBuf;

use iron_envelope::Envelope;

use crate::{Build, Config, Driver, Error, Form, Plan, Progress, Side, execute};

/// Builds and measures a project with real processes, none of which outlives its run.
///
/// It has only the working tree, which stands for both sides. `iron-gate` compares commits.
#[derive(Debug)]
pub struct Runner<'a> {
    driver: Driver<'a>,
    tree: Build,
}

impl<'a> Runner<'a> {
    /// Starts the small process through which programs are run.
    pub fn new(config: &'a Config, plan: &'a Plan) -> Result<Self, Error> {
        Ok(Self { driver: Driver::new(config, plan)?, tree: Build::of_tree(config) })
    }

    /// Runs the project's `build` commands.
    pub fn build(&mut self, _side: Side, progress: &mut Progress<'_>) -> Result<(), Error> {
        self.driver.run_commands(&mut self.tree, progress)
    }

    /// Measures the working tree, each benchmark in turn.
    pub fn capture(&mut self, progress: &mut Progress<'_>) -> Result<Envelope, Error> {
        self.driver.build_harnesses(&mut self.tree, Form::Capture, progress)?;
        self.driver.capture(&self.tree, progress)
    }

    /// A capture with no results yet: the machine, the compilers and the `[context]`.
    pub fn describe(&mut self, _side: Side) -> Result<Envelope, Error> {
        self.driver.describe(&self.tree)
    }

    /// The files of the benchmarks' programs, as far as they can be told before a build.
    #[doc(hidden)]
    pub fn programs(&self) -> Vec<PathBuf> {
        let Build { site, recipe, .. } = &self.tree;
        let files = recipe.workloads.iter().filter_map(|workload| {
            let place = site.place_of(workload, &recipe.env);
            let value = |name: &str| workload.params.get(name).cloned();
            let words = site.words(&workload.command, &place, value).ok()?;
            Some(execute::programs(place.launch(words, None)))
        });
        files.flatten().collect()
    }
}
