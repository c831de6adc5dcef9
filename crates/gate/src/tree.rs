//! One side's code, checked out if it is a commit, and built.

use std::path::Path;
use std::time::SystemTime;

use iron_baseline::{Checkout, Reuse, trim_cache};
use iron_build::{Build, Builder, Form, Recipe};
use iron_config::Config;
use iron_envelope::{Caveat, CaveatKind, Envelope};
use iron_schedule::{Event, Progress};

use crate::error::{Error, list_some, short};
use crate::project::Project;
use crate::working_tree::{Sealed, WorkingTree};

/// A side that is ready to be measured. No other iron can use its checkouts until it is dropped.
#[derive(Debug)]
pub(crate) struct BuiltTree {
    /// One for each recipe that its benchmarks need.
    pub builds: Vec<Build>,
    /// Its commit, machine and context, with no results yet.
    pub described: Envelope,
    /// A commit's own `iron.toml`, if it has a valid one.
    pub config: Option<Config>,
    /// A commit has one for each build.
    checkouts: Vec<Checkout>,
    /// Present for a working tree that git tracks.
    sealed: Option<Sealed>,
    built_at: SystemTime,
}

impl BuiltTree {
    pub(crate) fn of_working_tree(
        tree: &WorkingTree,
        form: Form,
        (project, builder): (&Project<'_>, &mut Builder<'_>),
        progress: &mut Progress<'_>,
    ) -> Result<Self, Error> {
        let mut build = Build::of_tree(&project.config);
        builder.build(&mut build, form, &mut |step| progress(Event::Preparing(step)))?;
        let mut built = Self::in_place(vec![build], (project, builder))?;
        built.sealed = project.repository.as_ref().map(|own| tree.seal(own)).transpose()?;
        built.described.git_sha.clone_from(&tree.head);
        built.described.dirty = !tree.changes.is_empty();
        let changed = built.sealed.iter().flat_map(|sealed| &sealed.changed_in_build);
        if let Some(files) = list_some(changed.map(|file| file.display())) {
            let message = format!("these tracked files changed while it was built: {files}");
            built.described.caveats.push(Caveat::new(CaveatKind::Dirty, message));
        }
        Ok(built)
    }

    /// Builds in the project's own folder that have nothing more to build, such as a command's.
    pub(crate) fn in_place(
        builds: Vec<Build>,
        (project, builder): (&Project<'_>, &mut Builder<'_>),
    ) -> Result<Self, Error> {
        let mut described = builder.describe(builds.first().ok_or(Error::NothingSelected)?)?;
        described.rename_chip(project.settings.device.clone());
        Ok(Self {
            builds,
            described,
            config: None,
            checkouts: Vec::new(),
            sealed: None,
            built_at: SystemTime::now(),
        })
    }

    /// Checks a commit out and builds it for live pairs. `name` is what progress calls it.
    pub(crate) fn of_commit(
        commit: &str,
        name: &str,
        (project, builder): (&Project<'_>, &mut Builder<'_>),
        progress: &mut Progress<'_>,
    ) -> Result<Self, Error> {
        let (settings, config) = (&project.settings, project.config_at(commit));
        let (mut builds, mut checkouts) = (Vec::new(), Vec::new());
        for recipe in Recipe::all_of_commit(&project.config, config.as_ref()) {
            progress(Event::Preparing(&format!("checking out {}", short(commit))));
            let reuse =
                Reuse { recipe: &recipe.fingerprint(), may_rewind: recipe.tracks_its_sources() };
            let share = project.config.share();
            let checkout =
                project.repository()?.check_out(commit, &settings.cache, share, reuse)?;
            let mut build = Build::new(name.to_owned(), recipe, checkout.root());
            build_in(&checkout, commit, &mut build, builder, progress)?;
            builds.push(build);
            checkouts.push(checkout);
        }
        // The checkouts that are held now are in use, so they stay.
        if let Err(error) = trim_cache(&settings.cache, settings.cache_limit) {
            progress(Event::Preparing(&format!("the cache stays above its size limit: {error}")));
        }
        let mut built = Self::in_place(builds, (project, builder))?;
        built.described.git_sha = Some(commit.to_owned());
        Ok(Self { config, checkouts, ..built })
    }

    /// Has the working tree's commands run by a path that is as long as the base's.
    pub(crate) fn match_path_of(&mut self, base: &Self) {
        for (build, checkout) in self.builds.iter_mut().zip(&base.checkouts) {
            if self.checkouts.is_empty() {
                build.reach_by(checkout.aliases()[1]);
            }
        }
    }

    /// The tops of its checkouts.
    pub(crate) fn tops(&self) -> Vec<&Path> {
        self.checkouts.iter().map(Checkout::top).collect()
    }

    /// Fails if somebody has deleted its checkouts.
    pub(crate) fn verify(&self) -> Result<(), Error> {
        Ok(self.checkouts.iter().try_for_each(Checkout::verify)?)
    }

    /// Fails if what was `measured` may not be of this side's code, because its files were changed or
    /// deleted meanwhile, or because the disk was full.
    pub(crate) fn check_after(
        &self,
        measured: &Envelope,
        other: Option<&Self>,
        project: &Project<'_>,
    ) -> Result<(), Error> {
        if let Some(sealed) = &self.sealed {
            let base = other.unwrap_or(self);
            sealed.check(project.repository()?, &base.tops(), base.built_at)?;
        }
        let failed = measured.results.iter().filter(|result| result.failure().is_some());
        let outputs = Vec::from_iter(failed.map(|own| own.failure_output.as_deref().unwrap_or("")));
        for checkout in &self.checkouts {
            checkout.verify()?;
            if !outputs.is_empty() {
                // What its `build` commands made may be broken, so they run again next time.
                checkout.distrust_build()?;
                if checkout.may_retry(&outputs.concat())? {
                    return Err(
                        iron_baseline::Error::DiskFull(project.settings.cache.clone()).into()
                    );
                }
            }
        }
        Ok(())
    }
}

fn build_in(
    checkout: &Checkout,
    commit: &str,
    build: &mut Build,
    builder: &mut Builder<'_>,
    progress: &mut Progress<'_>,
) -> Result<(), Error> {
    let in_commit = |cause: String| Error::Base { commit: short(commit).to_owned(), cause };
    if !checkout.root().is_dir() {
        checkout.verify()?;
        return Err(in_commit("it does not have the folder of iron.toml".into()));
    }
    build.reach_by(checkout.aliases()[0]);
    builder.isolate(build);
    let stamp = build.stamp();
    match &stamp {
        Some(stamp) if checkout.is_built(stamp) => build.skip_commands(),
        _ => checkout.distrust_build()?,
    }
    while let Err(error) = builder.build(build, Form::Live, &mut |s| progress(Event::Preparing(s)))
    {
        match error {
            iron_process::Error::Interrupted => return Err(Error::Interrupted),
            _ if checkout.may_retry(&error.to_string())? => {}
            iron_process::Error::Command { .. } => return Err(in_commit(error.to_string())),
            other => return Err(other.into()),
        }
    }
    Ok(checkout.finish_build(stamp.as_deref())?)
}
