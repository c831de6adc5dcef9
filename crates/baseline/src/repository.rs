//! Finds a repository, and chooses which of the two readers answers a question about it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, at};
use crate::git::command::{Git, GitTree};
use crate::git::library::Library;
use crate::git::reader::Reader;

/// What git says of a folder that is in no working tree. It has other words for a `.git` file that
/// points nowhere, which is a repository that cannot be read.
const NO_WORKING_TREE: [&str; 2] = ["not a git repository (or any", "must be run in a work tree"];

/// The git repository around a project's folder.
pub struct Repository {
    pub(crate) tree: GitTree,
    /// The `.git` folder of the main working tree, which linked ones share.
    pub(crate) common_dir: PathBuf,
    /// The project's folder, from the top of the working tree.
    pub(crate) prefix: PathBuf,
    /// There is none where libgit2 cannot read the repository as git does.
    library: Option<Mutex<Library>>,
}

impl fmt::Debug for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Repository").field(&self.tree.top).finish()
    }
}

impl Repository {
    /// The repository whose working tree holds `folder`, if there is one. One that cannot be read
    /// is an error, since its files on disk must not pass for those of its base.
    pub fn discover(folder: &Path) -> Result<Option<Self>, Error> {
        let folder = dunce::canonicalize(folder).map_err(at(folder))?;
        if !folder.ancestors().any(|folder| folder.join(".git").exists()) {
            return Ok(None);
        }
        let opened = Library::discover(&folder).and_then(|found| Ok((found.folders()?, found)));
        let ([top, git_dir, common_dir], library) = match opened {
            Ok((folders, library)) => (folders, Some(Mutex::new(library))),
            Err(refusal) => match folders_by_program(&folder) {
                Err(Error::NoProgram) => return Err(refusal),
                Err(Error::Git(said)) if NO_WORKING_TREE.iter().any(|sign| said.contains(sign)) => {
                    return Ok(None);
                }
                folders => (folders?, None),
            },
        };
        let top = dunce::canonicalize(&top).map_err(at(&top))?;
        let Ok(prefix) = folder.strip_prefix(&top).map(Path::to_owned) else { return Ok(None) };
        let tree = GitTree { git_dir, top, stop: Arc::default() };
        Ok(Some(Self { tree, common_dir, prefix, library }))
    }

    /// The repository whose `.git` is in `top`, such as a submodule or a checkout in the cache. It
    /// is trusted whoever owns it, as the repository that led to it is.
    pub(crate) fn nested(top: &Path, stop: Arc<AtomicBool>) -> Option<Self> {
        let git_dir = top.join(".git");
        let is_own = |found: &Library| found.folders().is_ok_and(|[own, ..]| own == top);
        (git_dir.is_file() || git_dir.join("HEAD").exists()).then(|| Self {
            library: Library::discover(top).ok().filter(is_own).map(Mutex::new),
            common_dir: git_dir.clone(),
            prefix: PathBuf::new(),
            tree: GitTree { git_dir, top: top.to_owned(), stop },
        })
    }

    /// Once `stop` is set, a slow checkout or fetch ends with [`Error::Interrupted`].
    pub fn stopped_by(mut self, stop: Arc<AtomicBool>) -> Self {
        self.tree.stop = stop;
        self
    }

    /// The top of the working tree.
    pub fn top(&self) -> &Path {
        &self.tree.top
    }

    /// The commit that is checked out, unless there is none yet.
    pub fn head(&self) -> Result<Option<String>, Error> {
        Ok(self.ask(|git| git.follow("HEAD"))?.map(|head| head.commit))
    }

    /// The full hash of the commit that a branch, a tag or any other revision names.
    pub fn resolve(&self, name: &str) -> Result<String, Error> {
        self.ask(|git| git.find_commit(name)).map_err(|error| match error {
            Error::Interrupted => error,
            _ => Error::UnknownRef(name.into()),
        })
    }

    /// Whether the clone lacks the older part of its history.
    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// Asks libgit2, and the program where that fails, as it does for what a partial clone has yet
    /// to fetch.
    pub(crate) fn ask<T>(
        &self,
        question: impl Fn(&dyn Reader) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.ask_library(&question).or_else(|refusal| match question(&self.tree) {
            Err(Error::NoProgram) => Err(refusal),
            answer => answer,
        })
    }

    /// Asks the program, which alone runs the user's filters, and libgit2 where there is none.
    pub(crate) fn ask_of_files<T>(
        &self,
        question: impl Fn(&dyn Reader) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match question(&self.tree) {
            Err(Error::NoProgram) => self.ask_library(&question),
            answer => answer,
        }
    }

    fn ask_library<T>(
        &self,
        question: &impl Fn(&dyn Reader) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let library = self.library.as_ref().ok_or(Error::NoProgram)?;
        question(&*library.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn folders_by_program(folder: &Path) -> Result<[PathBuf; 3], Error> {
    let ask = |flag| {
        let git = Git::within(folder, Arc::default()).env("LC_ALL", "C");
        git.args(["rev-parse", flag]).path().map(|path| folder.join(path))
    };
    Ok([ask("--show-toplevel")?, ask("--git-dir")?, ask("--git-common-dir")?])
}
