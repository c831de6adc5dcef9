//! Sees to it that what is measured in the working tree is what is committed.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use iron_baseline::{Fingerprint, Repository, TreeLock, Unversioned};
use iron_envelope::{Caveat, CaveatKind};
use iron_schedule::{Event, Progress};

use crate::error::{Error, list_some};
use crate::project::Project;

const LOCK_RETRY: Duration = Duration::from_millis(200);

/// What editors, interpreters and iron itself leave behind. It gives neither side an advantage.
const LITTER: [&str; 7] = [
    "__pycache__",
    ".DS_Store",
    ".idea",
    ".vscode",
    ".iron-build",
    ".iron-snapshots",
    ".benchmarks",
];

/// The working tree as it was when iron began. No other iron measures it until this is dropped.
#[derive(Debug)]
pub(crate) struct WorkingTree {
    pub head: Option<String>,
    /// The tracked files that differ from HEAD.
    pub changes: Vec<PathBuf>,
    unversioned: Unversioned,
    _lock: TreeLock,
}

/// The working tree once it is built, which is how it must stay while it is measured.
#[derive(Debug)]
pub(crate) struct Sealed {
    /// The tracked files that the build changed, or that were edited while it ran.
    pub changed_in_build: Vec<PathBuf>,
    fingerprint: Fingerprint,
}

impl WorkingTree {
    /// Refuses a tree with uncommitted changes, unless the settings allow them.
    pub(crate) fn open(project: &Project<'_>, progress: &mut Progress<'_>) -> Result<Self, Error> {
        let _lock = wait_for_turn(project, progress)?;
        let (mut head, mut changes, mut unversioned) = Default::default();
        if let Some(repository) = &project.repository {
            (head, changes) = (repository.head()?, repository.changed_files()?);
            unversioned = repository.unversioned()?;
        }
        if !changes.is_empty() && !project.settings.allow_dirty {
            return Err(Error::Dirty(changes));
        }
        Ok(Self { head, changes, unversioned, _lock })
    }

    /// Whether it holds the code of this commit.
    pub(crate) fn is_at(&self, commit: &str, project: &Project<'_>) -> bool {
        project.repository.as_ref().zip(self.head.as_ref()).is_some_and(|(repository, head)| {
            self.changes.iter().all(|file| repository.is_baseline(file))
                && project.is_same_code(commit, head)
        })
    }

    /// Call it once the tree is built.
    pub(crate) fn seal(&self, repository: &Repository) -> Result<Sealed, Error> {
        let fingerprint = repository.fingerprint()?;
        if fingerprint.head != self.head {
            return Err(Error::TreeChanged("HEAD moved".into()));
        }
        let mut changed_in_build = repository.changed_files()?;
        changed_in_build.retain(|file| !self.changes.contains(file));
        Ok(Sealed { changed_in_build, fingerprint })
    }

    /// Names the files that no commit has and that the base therefore lacks. `checkouts` are the tops
    /// of the base's. A stored baseline has none, and was taken beside the same ignored files.
    pub(crate) fn one_sided_files(&self, top: &Path, checkouts: &[&Path]) -> Option<Caveat> {
        let Unversioned { untracked, ignored } = &self.unversioned;
        let all = untracked.iter().chain(ignored.iter().filter(|_| !checkouts.is_empty()));
        let is_one_sided = |path: &&PathBuf| {
            checkouts.iter().all(|checkout| checkout.join(path).symlink_metadata().is_err())
                && !path.iter().any(|part| LITTER.iter().any(|litter| part == *litter))
                && !top.join(path).join("CACHEDIR.TAG").exists()
                && !is_own_output(&top.join(path))
        };
        let files = list_some(all.filter(is_one_sided).map(|path| path.display()))?;
        let message = format!(
            "only the working tree has these files, which no commit has: {files}; if a benchmark \
             or a build uses one, commit it, remove it, or list it under `share` in iron.toml"
        );
        Some(Caveat::new(CaveatKind::Dirty, message))
    }
}

impl Sealed {
    /// Refuses a measurement during which somebody switched branch or edited a file. A file that was
    /// also written in a checkout of the base, `since` that was built, is the benchmark's own doing. In a
    /// snapshot, which has no checkouts, so is one whose content is still as it was committed.
    pub(crate) fn check(
        &self,
        repository: &Repository,
        checkouts: &[&Path],
        since: SystemTime,
    ) -> Result<(), Error> {
        let now = repository.fingerprint()?;
        if now.head != self.fingerprint.head {
            return Err(Error::TreeChanged("HEAD moved".into()));
        }
        let mut touched = now.touched_since(&self.fingerprint);
        let is_new = |file: PathBuf| {
            file.metadata().and_then(|it| it.modified()).is_ok_and(|time| time > since)
        };
        touched.retain(|path| !checkouts.iter().any(|checkout| is_new(checkout.join(path))));
        touched.retain(|path| !repository.is_baseline(path));
        if checkouts.is_empty() && !touched.is_empty() {
            let changed = repository.changed_files()?;
            touched.retain(|path| changed.contains(path));
        }
        match list_some(touched.iter().map(|path| path.display())) {
            Some(files) => Err(Error::TreeChanged(format!("something wrote to {files}"))),
            None => Ok(()),
        }
    }
}

fn wait_for_turn(project: &Project<'_>, progress: &mut Progress<'_>) -> Result<TreeLock, Error> {
    for attempt in (0..).take_while(|_| !project.settings.plan.is_stopped()) {
        if let Some(lock) = TreeLock::try_take(project.config.root()) {
            return Ok(lock);
        }
        if attempt == 0 {
            progress(Event::Preparing("waiting for another iron to finish in this working tree"));
        }
        thread::sleep(LOCK_RETRY);
    }
    Err(Error::Interrupted)
}

/// Whether this process's own output is redirected to the file, as a report's often is.
fn is_own_output(file: &Path) -> bool {
    let streams = [same_file::Handle::stdout(), same_file::Handle::stderr()];
    // Opening a named pipe would wait for its other end.
    let handle = file.is_file().then(|| same_file::Handle::from_path(file).ok()).flatten();
    handle.is_some_and(|handle| streams.iter().flatten().any(|stream| *stream == handle))
}
