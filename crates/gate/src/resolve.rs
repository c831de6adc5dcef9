//! The first step of a gate: from the words of a request to commits, stored results and rules.

use std::borrow::Cow;

use iron_envelope::{Caveat, CaveatKind, Envelope};
use iron_readers::Reader;
use iron_schedule::{BySide, Event, Progress};

use crate::error::{Error, short};
use crate::named_commit::{NamedCommit, WORKING_TREE};
use crate::project::Project;
use crate::request::{Request, Source};
use crate::rules::Rules;
use crate::stored::{Stored, baseline_in, chip_of};
use crate::working_tree::WorkingTree;

/// What a request asks.
pub(crate) enum Question<'a> {
    /// Both sides are results already.
    OfResults(Box<BySide<Results<'a>>>),
    /// At least the candidate has to be measured.
    OfCode(Box<Resolved<'a>>),
}

/// A side that was measured earlier.
#[derive(Debug)]
pub(crate) struct Results<'a> {
    pub name: String,
    pub envelope: Cow<'a, Envelope>,
}

/// A side that can be measured now.
#[derive(Debug)]
pub(crate) enum Code {
    WorkingTree(WorkingTree),
    Commit(NamedCommit),
    /// One of two commands, which both run in the same folder.
    Command(String),
}

/// The sides of a gate. The baseline has code, stored results, or both.
#[derive(Debug)]
pub(crate) struct Resolved<'a> {
    /// Its `iron.toml` and options are those by which the candidate is judged.
    pub project: Project<'a>,
    pub rules: Rules,
    pub candidate: Code,
    pub baseline: Option<Code>,
    pub stored: Option<Results<'a>>,
    pub caveats: Vec<Caveat>,
}

impl Code {
    /// What a report calls it.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::WorkingTree(_) => WORKING_TREE,
            Self::Commit(commit) => &commit.description,
            Self::Command(command) => command,
        }
    }

    /// Whether it is the code of this commit.
    pub(crate) fn is_at(&self, commit: &str, project: &Project<'_>) -> bool {
        match self {
            Self::WorkingTree(tree) => tree.is_at(commit, project),
            Self::Commit(own) => project.is_same_code(commit, &own.hash),
            Self::Command(_) => false,
        }
    }
}

pub(crate) fn resolve<'a>(
    request: &Request<'a>,
    progress: &mut Progress<'_>,
) -> Result<Question<'a>, Error> {
    let stored = match (read(request, request.baseline)?, read(request, request.candidate)?) {
        (Some(baseline), Some(candidate)) => {
            return Ok(Question::OfResults(BySide { baseline, candidate }.into()));
        }
        (stored, None) if stored.is_none() || matches!(request.candidate, Source::WorkingTree) => {
            stored
        }
        _ => {
            return Err(Error::Request(
                "stored results can be compared only with others, or as the working tree's baseline",
            ));
        }
    };
    let config = request.config.ok_or(Error::Request("a side that is code needs a `config`"))?;
    let mut project = Project::open(config, request.settings)?;
    let candidate = match (request.candidate, config.commands()) {
        (Source::WorkingTree, Some([_, new])) => Code::Command(new.into()),
        (Source::WorkingTree, None) => Code::WorkingTree(WorkingTree::open(&project, progress)?),
        (source, _) => Code::Commit(name_commit(&project, source)?),
    };
    let rules = Rules::of_request(request, &project)?;
    project.config = Cow::Owned(rules.config.clone());
    project.select();
    (project.settings.options, project.settings.baseline_ref) =
        (rules.options.clone(), rules.baseline_ref.clone());

    // A setting that a branch or a command changes is a part of the change. Only a file that the
    // user names may be of another setting by mistake.
    project.settings.options.across_settings |= stored.is_none();
    let mut resolved =
        Resolved { project, rules, candidate, baseline: None, stored, caveats: Vec::new() };
    match (request.baseline, config.commands()) {
        (Source::File(_) | Source::Results { .. }, _) => {}
        (Source::WorkingTree, Some([old, _])) => {
            resolved.baseline = Some(Code::Command(old.into()));
        }
        (Source::Baseline, _) if matches!(resolved.candidate, Code::WorkingTree(_)) => {
            resolved.find_stored_baseline(request, progress)?;
        }
        (source, _) => {
            resolved.baseline = Some(Code::Commit(name_commit(&resolved.project, source)?));
        }
    }
    Ok(Question::OfCode(resolved.into()))
}

impl Resolved<'_> {
    /// A machine can be faster today than when the baseline was taken. So a strict gate also gets
    /// the base's code, and needs no stored baseline then.
    fn find_stored_baseline(
        &mut self,
        Request { policy, .. }: &Request<'_>,
        progress: &mut Progress<'_>,
    ) -> Result<(), Error> {
        let Project { config, settings, repository } = &self.project;
        let (is_live, reference) = (policy.strict && policy.confirm, &settings.baseline_ref);
        let found = chip_of(config, settings).and_then(|chip| {
            baseline_in(repository.as_ref(), config.root(), &chip, reference.as_deref())
        });
        let stored = match found {
            Err(Error::NoBaseline(_) | Error::NamelessChip)
                if is_live && !policy.needs_baseline && repository.is_some() =>
            {
                let base = name_commit(&self.project, Source::MergeBase(None))?;
                self.baseline = Some(Code::Commit(base));
                return Ok(());
            }
            found => found?,
        };
        progress(Event::Preparing(&format!("the stored baseline is {}", stored.description)));
        match if is_live { self.base_of(&stored) } else { Err("of --no-confirm") } {
            Ok(base) => self.baseline = Some(Code::Commit(base)),
            Err(reason) => {
                self.caveats.extend(policy.strict.then(|| not_confirmed(reason)));
                let base = stored.merge_base.as_ref().map(NamedCommit::from);
                self.caveats.extend(base.and_then(|base| base.doubt));
            }
        }
        self.stored =
            Some(Results { name: stored.description, envelope: Cow::Owned(stored.envelope) });
        Ok(())
    }

    /// The commit to measure live beside a stored baseline, or why there is none.
    fn base_of(&self, stored: &Stored) -> Result<NamedCommit, &'static str> {
        let (Some(repository), Some(base), Code::WorkingTree(tree)) =
            (&self.project.repository, &stored.merge_base, &self.candidate)
        else {
            return Err("this is not a git repository");
        };
        if tree.head.as_ref() != Some(&base.commit) || !tree.changes.is_empty() {
            return Ok(base.into());
        }
        let own = stored.envelope.git_sha.as_ref();
        let own = own.ok_or("HEAD is the merge-base, and the baseline names no commit")?;
        let own = repository.resolve(own).map_err(
            |_| "HEAD is the merge-base, and this clone does not have the baseline's commit",
        )?;
        Ok(NamedCommit::new(&own, format!("{}, the baseline's own commit", short(&own))))
    }
}

/// Says that the stored baseline was the other side, though the gate is strict.
pub(crate) fn not_confirmed(reason: &str) -> Caveat {
    let message = format!("the stored verdicts stand, not confirmed live, because {reason}");
    Caveat::new(CaveatKind::NotConfirmed, message)
}

fn name_commit(project: &Project<'_>, source: Source<'_>) -> Result<NamedCommit, Error> {
    match source {
        Source::Commit(name) => {
            let hash = project.repository()?.resolve(name)?;
            Ok(NamedCommit::new(&hash, short(&hash).to_owned()))
        }
        Source::MergeBase(reference) => {
            let usual = project.settings.baseline_ref.as_deref().or(project.config.baseline_ref());
            Ok((&project.repository()?.merge_base(reference.or(usual))?).into())
        }
        Source::WorkingTree => Err(Error::Request("the working tree can only be the candidate")),
        _ => Err(Error::Request("a stored baseline can be compared only with the working tree")),
    }
}

/// Reads a side that is a result already. It gives `None` for any other.
fn read<'a>(request: &Request<'_>, source: Source<'a>) -> Result<Option<Results<'a>>, Error> {
    Ok(match source {
        Source::Results { name, envelope } => {
            Some(Results { name: name.into(), envelope: Cow::Borrowed(envelope) })
        }
        Source::File(path) => {
            let formats = request.config.map(|config| config.formats().clone()).unwrap_or_default();
            let mut envelope = Reader::new(None, &formats)?.read_path(path)?;
            request.config.inspect(|config| config.apply_tolerance(&mut envelope));
            Some(Results { name: path.display().to_string(), envelope: Cow::Owned(envelope) })
        }
        _ => None,
    })
}
