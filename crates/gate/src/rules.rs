//! A branch does not judge itself: what decides its gate comes from the base.

use iron_baseline::MergeBase;
use iron_config::{Config, Loosening};
use iron_envelope::{Better, Caveat, CaveatKind};
use iron_verdict::{Comparison, Options};

use crate::acceptance::Acceptances;
use crate::error::Error;
use crate::project::Project;
use crate::request::{Request, Source};
use crate::settings::Settings;

/// The rules by which a branch is judged. It may tighten those of the base's `iron.toml`. Where it
/// loosens or drops one, the old rule holds, unless an `Iron-Accept` trailer accepts the change.
#[derive(Debug, Clone)]
pub struct Rules {
    /// The working tree's `iron.toml`, with the base's rules put back where they are stricter.
    pub config: Config,
    pub(crate) options: Options,
    pub(crate) baseline_ref: Option<String>,
    loosened: Vec<Loosening>,
    acceptances: Acceptances,
}

impl Rules {
    /// The rules of the branch that is checked out. On the base branch itself, and where there is no
    /// base, they are those of `config`.
    pub fn of_branch(config: &Config, settings: &Settings) -> Result<Self, Error> {
        Self::since_merge_base(&Project::open(config, settings)?, None, "HEAD")
    }

    /// One for each rule that the branch loosened in vain.
    pub fn warnings(&self) -> impl Iterator<Item = Caveat> {
        let held = self.loosened.iter().filter(|own| !own.is_accepted_by(&self.options.accept));
        held.map(|loosening| Caveat::new(CaveatKind::ConfigChanged, loosening.to_string()))
    }

    pub(crate) fn of_request(request: &Request<'_>, project: &Project<'_>) -> Result<Self, Error> {
        let end = if let Source::Commit(name) = request.candidate { name } else { "HEAD" };
        match request.baseline {
            Source::Baseline => Self::since_merge_base(project, None, end),
            Source::MergeBase(reference) => Self::since_merge_base(project, reference, end),
            _ => Ok(Self::as_given(project)),
        }
    }

    /// Says which rules were held, and which acceptances did nothing.
    pub(crate) fn report(&self, comparison: &mut Comparison, settings: &Settings) {
        comparison.warnings.extend(self.warnings());
        self.acceptances.report(comparison, settings, &self.loosened);
    }

    fn as_given(project: &Project<'_>) -> Self {
        let (config, mut options) = ((*project.config).clone(), project.settings.options.clone());
        config.extend_options(&mut options);
        let baseline_ref = project.settings.baseline_ref.clone();
        let (loosened, acceptances) = Default::default();
        Self { config, options, baseline_ref, loosened, acceptances }
    }

    fn since_merge_base(
        project: &Project<'_>,
        reference: Option<&str>,
        end: &str,
    ) -> Result<Self, Error> {
        let Some(repository) = &project.repository else { return Ok(Self::as_given(project)) };
        let (own, mut loosened) = (&*project.config, Vec::new());
        let reference = match reference.or(project.settings.baseline_ref.as_deref()) {
            Some(given) => Some(given.to_owned()),
            None => agreed_reference(project, end, &mut loosened)?,
        };
        let base = match repository.merge_base(reference.as_deref()) {
            Ok(base) => base,
            // The branch's own ref must not stand in for the base's, just because that is missing.
            Err(cause) if !loosened.is_empty() => return Err(cause.into()),
            // The gate looks for the merge-base too, and reports the error if there is none.
            Err(_) => return Ok(Self::as_given(project)),
        };
        let acceptances = Acceptances::between(repository, &base.commit, end)?;
        let mut options = acceptances.added_to(&project.settings.options);
        let is_branch = repository.resolve(end)? != base.commit;
        let mut config = match project.config_at(&base.commit).filter(|_| is_branch) {
            Some(old) => {
                let read = |path: &_| repository.read(&base.commit, path).ok().flatten();
                own.held_to(&old, &read, &options.accept, &mut loosened)?
            }
            None => own.clone(),
        };
        config.file.baseline_ref.clone_from(&reference);
        config.extend_options(&mut options);
        // Giving a direction to a row that had none only tightens the gate.
        let added = [
            (&own.file.higher_is_better, Better::Higher),
            (&own.file.lower_is_better, Better::Lower),
        ];
        options.last_resort.extend(added.map(|(globs, better)| (globs.iter().collect(), better)));
        Ok(Self { config, options, baseline_ref: reference, loosened, acceptances })
    }
}

/// The `baseline_ref` of `iron.toml`, unless it is the branch itself that names that ref.
fn agreed_reference(
    project: &Project<'_>,
    end: &str,
    loosened: &mut Vec<Loosening>,
) -> Result<Option<String>, Error> {
    let (repository, asked) = (project.repository()?, project.config.baseline_ref());
    let head = repository.head()?;
    let named_at = |base: &MergeBase| {
        let config =
            project.config_at(&base.commit).filter(|_| head.as_ref() != Some(&base.commit));
        config.map(|config| config.file.baseline_ref)
    };
    // A ref such as `HEAD~1` is on the branch, so its `iron.toml` is the branch's own.
    let is_branch_name = |name: &&str| !name.contains(['~', '^', '@']);
    let asked_base = asked.filter(is_branch_name).and_then(|_| repository.merge_base(asked).ok());
    let is_agreed = asked_base.as_ref().and_then(named_at).is_some_and(|it| it.as_deref() == asked);
    let usual = repository.merge_base(None).ok().filter(|_| !is_agreed);
    match usual.and_then(|base| Some((named_at(&base)?, base))) {
        Some((old, base)) if old.as_deref() != asked => {
            let trailers = Acceptances::between(repository, &base.commit, end)?;
            let loosening = Loosening::of_key("baseline_ref", "changes");
            let is_accepted =
                loosening.is_accepted_by(&trailers.added_to(&project.settings.options).accept);
            loosened.push(loosening);
            Ok(if is_accepted { asked.map(String::from) } else { old })
        }
        _ => Ok(asked.map(String::from)),
    }
}
