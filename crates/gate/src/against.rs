//! The working tree against another commit, both measured now.

use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use iron_baseline::{Checkout, Repository};
use iron_envelope::{Caveat, CaveatKind};
use iron_runner::{Config, Event, Focus, Progress, Side};

use crate::error::short;
use crate::stored::describe;
use crate::{Error, Outcome, Project};

const LOCK_RETRY: Duration = Duration::from_millis(200);

pub(crate) const SAME_CODE: &str =
    "both sides are the same code, so this is a noise test, not a pass";

impl Project<'_> {
    /// Compares the working tree live with the merge-base of HEAD and `reference`, or of HEAD and
    /// the usual base branch. It needs no stored baseline.
    pub fn against(
        &mut self,
        reference: Option<&str>,
        progress: &mut Progress<'_>,
    ) -> Result<Outcome, Error> {
        let repository = self.repository.as_ref().ok_or(Error::NoRepository)?;
        let base = repository.merge_base(reference.or(self.baseline_ref()))?;
        self.live(&base.commit, &describe(&base), &Focus::default(), progress)
    }

    pub(crate) fn live(
        &mut self,
        commit: &str,
        description: &str,
        focus: &Focus,
        progress: &mut Progress<'_>,
    ) -> Result<Outcome, Error> {
        self.build(progress)?;
        let repository = self.repository.as_ref().ok_or(Error::NoRepository)?;
        let own = self.config_at(commit);
        let checkout = self.check_out(repository, commit, progress)?;
        let in_base = |cause: String| Error::Base { commit: short(commit).to_owned(), cause };
        if !checkout.root().is_dir() {
            return Err(in_base("it does not have the folder of iron.toml".into()));
        }
        self.runner.set_base(checkout.root(), checkout.aliases(), own.as_ref());
        let recipe = self.runner.base_recipe();
        if recipe.as_ref().is_none_or(|recipe| !checkout.is_built(recipe)) {
            checkout.set_built(None)?;
            self.runner.build(Side::Baseline, progress).map_err(|error| match error {
                iron_runner::Error::Command { .. } => in_base(error.to_string()),
                other => other.into(),
            })?;
            checkout.set_built(recipe.as_deref())?;
        }

        let mut live = self.runner.live(focus, &self.settings.options, progress)?;
        if live.baseline.has_failures() {
            checkout.set_built(None)?;
        }
        self.sign_off(&mut live.baseline, Some(commit.to_owned()), false);
        self.sign_off(&mut live.candidate, self.head.clone(), !self.changes.is_empty());
        let mut caveats = Vec::new();
        if self.is_at(commit) {
            caveats.push(Caveat::new(CaveatKind::SameCode, SAME_CODE));
        }
        if own.as_ref().is_none_or(|own| !own.is_same_as(self.config)) {
            let how = if own.is_some() {
                "differs from the base's"
            } else {
                "is absent or invalid in the base"
            };
            let message = format!("iron.toml {how}; the working tree's drove both sides");
            caveats.push(Caveat::new(CaveatKind::ConfigChanged, message));
        }
        for side in [&mut live.baseline, &mut live.candidate] {
            side.caveats.extend(caveats.iter().cloned());
        }
        let mut comparison = live.compare(&self.settings.options);
        comparison.baseline_path = format!("{description}, measured live");
        comparison.candidate_path = "the working tree".into();
        Ok(Outcome::of_live(comparison, live, short(commit)))
    }

    /// The `iron.toml` of a commit, if it has a valid one.
    pub(crate) fn config_at(&self, commit: &str) -> Option<Config> {
        let bytes = self.repository.as_ref()?.read(commit, Config::FILE_NAME.as_ref()).ok()??;
        Config::parse(&bytes, self.config.root()).ok()
    }

    fn check_out(
        &self,
        repository: &Repository,
        commit: &str,
        progress: &mut Progress<'_>,
    ) -> Result<Checkout, Error> {
        progress(Event::Preparing(&format!("checking out {}", short(commit))));
        for attempt in 0.. {
            if let Some(checkout) =
                repository.check_out(commit, &self.settings.cache, self.config.share())?
            {
                return Ok(checkout);
            }
            if self.settings.plan.stop.load(Ordering::Relaxed) {
                break;
            }
            if attempt == 0 {
                progress(Event::Preparing(
                    "waiting for another iron to finish with the base's checkout",
                ));
            }
            thread::sleep(LOCK_RETRY);
        }
        Err(iron_runner::Error::Interrupted.into())
    }
}
