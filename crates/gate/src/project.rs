//! What every step needs to know of the project that is measured.

use std::borrow::Cow;
use std::sync::Arc;

use iron_baseline::Repository;
use iron_build::Builder;
use iron_config::Config;

use crate::error::Error;
use crate::settings::Settings;

/// A project's `iron.toml` and repository, with what the user asked for.
#[derive(Debug)]
pub(crate) struct Project<'a> {
    pub config: Cow<'a, Config>,
    pub settings: Settings,
    /// There is none outside git, and for two commands.
    pub repository: Option<Repository>,
}

impl<'a> Project<'a> {
    pub(crate) fn open(config: &'a Config, settings: &Settings) -> Result<Self, Error> {
        let found = config.is_project().then(|| Repository::discover(config.root())).transpose()?;
        let stop = &settings.plan.stop;
        let repository = found.flatten().map(|found| found.stopped_by(Arc::clone(stop)));
        let mut project =
            Self { config: Cow::Borrowed(config), settings: settings.clone(), repository };
        project.select();
        Ok(project)
    }

    /// Leaves out the tables that the filter and the shard do not need.
    pub(crate) fn select(&mut self) {
        let plan = &self.settings.plan;
        if !plan.filter.is_empty() || plan.shard.is_some() {
            self.config.to_mut().select(&plan.filter, plan.shard);
        }
    }

    pub(crate) fn repository(&self) -> Result<&Repository, Error> {
        self.repository.as_ref().ok_or(Error::NoRepository)
    }

    pub(crate) fn builder(&self) -> Result<Builder<'_>, Error> {
        Ok(Builder::new(&self.config, self.settings.plan.layouts, &self.settings.plan.stop)?)
    }

    /// The `iron.toml` of a commit, if it has a valid one.
    pub(crate) fn config_at(&self, commit: &str) -> Option<Config> {
        let bytes = self.repository.as_ref()?.read(commit, Config::FILE_NAME.as_ref()).ok()??;
        Config::parse(&bytes, self.config.root()).ok()
    }

    /// Whether two commits differ in nothing but their stored baselines.
    pub(crate) fn is_same_code(&self, one: &str, other: &str) -> bool {
        self.repository.as_ref().is_some_and(|own| own.is_same_code(one, other).unwrap_or(false))
    }
}
