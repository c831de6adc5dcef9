use std::fmt;
use std::path::{Path, PathBuf};

use git2::{Commit, ErrorCode};

use crate::Error;
use crate::error::{at, from_git};
use crate::git::{git, run};

/// The git repository around a project's folder.
pub struct Repository {
    pub(crate) git: git2::Repository,
    /// The top of the working tree.
    pub(crate) top: PathBuf,
    /// The project's folder, from the top.
    pub(crate) prefix: PathBuf,
}

impl fmt::Debug for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Repository").field(&self.top).finish()
    }
}

impl Repository {
    /// The repository whose working tree holds `folder`, if there is one.
    pub fn discover(folder: &Path) -> Result<Option<Self>, Error> {
        let folder = folder.canonicalize().map_err(at(folder))?;
        let git = match git2::Repository::discover(&folder) {
            Ok(git) => git,
            Err(error) if error.code() == ErrorCode::NotFound => return Ok(None),
            Err(error) => return Err(from_git(error)),
        };
        let Some(top) = git.workdir() else { return Ok(None) };
        let top = top.canonicalize().map_err(at(top))?;
        let prefix = folder.strip_prefix(&top).map(Path::to_owned);
        Ok(prefix.ok().map(|prefix| Self { git, top, prefix }))
    }

    /// The commit that is checked out, unless there is none yet.
    pub fn head(&self) -> Result<Option<String>, Error> {
        Ok(self.head_commit()?.map(|commit| commit.id().to_string()))
    }

    /// The full hash of the commit that a branch, a tag or any other revision names.
    #[doc(hidden)]
    pub fn resolve(&self, name: &str) -> Result<String, Error> {
        Ok(self.commit(name)?.id().to_string())
    }

    /// A file as it is in a commit, if it is there. `path` starts at the project's folder.
    pub fn read(&self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>, Error> {
        let tree = self.commit(commit)?.tree().map_err(from_git)?;
        let id = match tree.get_path(&self.prefix.join(path)) {
            Ok(entry) => entry.id(),
            Err(error) if error.class() == git2::ErrorClass::Tree => return Ok(None),
            Err(error) => return Err(from_git(error)),
        };
        match self.git.find_blob(id) {
            Ok(blob) => Ok(Some(blob.content().to_vec())),
            // A partial clone has the file's name, and leaves it to git to fetch the contents.
            Err(_) => run(git(&self.top).args(["cat-file", "blob", &id.to_string()])).map(Some),
        }
    }

    pub(crate) fn head_commit(&self) -> Result<Option<Commit<'_>>, Error> {
        match self.git.head().and_then(|head| head.peel_to_commit()) {
            Ok(commit) => Ok(Some(commit)),
            Err(error) if error.code() == ErrorCode::UnbornBranch => Ok(None),
            Err(error) => Err(from_git(error)),
        }
    }

    pub(crate) fn commit(&self, name: &str) -> Result<Commit<'_>, Error> {
        let object = self.git.revparse_single(name);
        object
            .and_then(|object| object.peel_to_commit())
            .map_err(|_| Error::UnknownRef(name.into()))
    }
}
