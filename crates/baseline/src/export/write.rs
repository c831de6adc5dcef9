//! Brings a folder to a commit, and tells whether it is still there.

use std::path::{Path, PathBuf};

use super::model::{Model, listed};
use super::own_repository;
use super::submodules::Origin;
use crate::error::Error;
use crate::files::remove;
use crate::git::command::{Git, GitTree};
use crate::lfs;

impl Model {
    /// Brings `folder` to `commit`. Files that stay the same keep their times, so builds are
    /// incremental.
    pub(crate) fn export(&self, commit: &str, folder: &Path) -> Result<(), Error> {
        own_repository::make(&self.tree, commit, folder)?;
        let earlier = listed(self.git_in(folder))?;
        lfs::with_pointers(self.git_in(folder))
            .args(["read-tree", "--reset", "-u", commit])
            .run()?;
        self.tree.at(folder).git().args(["clean", "-ffdq"]).run()?;
        if self.sparse.is_some() {
            self.restore_removed_files(commit, folder)?;
        }
        self.fill_pointers(folder)?;
        self.export_submodules(folder, &earlier)
    }

    /// Whether `folder` is still as it was exported. A build or a run may have written to the
    /// commit's own files.
    pub(crate) fn is_intact(&self, commit: &str, folder: &Path) -> bool {
        let changed = self.git_in(folder).diff().args(["--ignore-submodules", commit, "--"]);
        changed.paths().is_ok_and(|files| files.is_empty()) && self.has_intact_submodules(folder)
    }

    /// `earlier` are the submodules of the commit that the folder held before.
    fn export_submodules(&self, folder: &Path, earlier: &[(PathBuf, String)]) -> Result<(), Error> {
        let submodules = listed(self.git_in(folder))?;
        for (path, _) in earlier {
            // A submodule that became a plain folder must not stay a repository.
            let inner = folder.join(path);
            if !inner.is_symlink() && submodules.iter().all(|(kept, _)| kept != path) {
                remove(&inner.join(".git"))?;
            }
        }
        for (path, commit) in submodules {
            let inner = folder.join(&path);
            match self.origin(&path, folder)? {
                Origin::Present(model) if model.obtain(&commit)? => {
                    model.export(&commit, &inner)?
                }
                Origin::Present(_) => self.clone_submodule(&path, folder)?,
                Origin::Dropped(Some(model)) if model.obtain(&commit)? => {
                    model.export(&commit, &inner)?;
                }
                // It may have been dropped because it is of no use, or no longer to be had.
                Origin::Dropped(_) => match self.clone_submodule(&path, folder) {
                    Err(Error::Git(_)) => {}
                    cloned => cloned?,
                },
                Origin::Unused => {}
            }
        }
        Ok(())
    }

    fn has_intact_submodules(&self, folder: &Path) -> bool {
        let is_intact = |(path, commit): &(PathBuf, String)| {
            let inner = folder.join(path);
            match self.origin(path, folder) {
                Ok(Origin::Unused) => true,
                // git cloned this one itself.
                _ if inner.join(".git").is_file() => {
                    let same = ["diff", "--quiet", commit, "--"];
                    matches!(self.tree.at(&inner).git().args(same).answer(), Ok(Some(_)))
                }
                Ok(Origin::Present(model)) => model.is_intact(commit, &inner),
                Ok(Origin::Dropped(Some(model))) => model.is_intact(commit, &inner),
                _ => false,
            }
        };
        listed(self.git_in(folder)).is_ok_and(|submodules| submodules.iter().all(is_intact))
    }

    /// git with the files and the index of a checkout, but the model's repository, which has the
    /// filters and the remotes that those files may need.
    fn git_in(&self, folder: &Path) -> Git {
        let tree = GitTree { top: folder.to_owned(), ..self.tree.clone() };
        let git = tree.git().env("GIT_INDEX_FILE", folder.join(".git/index"));
        let thinning = format!("core.sparseCheckout={}", self.sparse.is_some());
        git.settings(&["index.sparse=false", "core.untrackedCache=false", &thinning])
    }

    /// Sparse patterns are written for today's folders, so they cannot say whether the commit
    /// needs files that have been moved or removed since. It gets them.
    fn restore_removed_files(&self, commit: &str, folder: &Path) -> Result<(), Error> {
        let removed = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=D", commit, "HEAD"];
        let mut removed = self.tree.git().args(removed).args(["--"]).paths()?;
        removed.retain(|path| folder.join(path).symlink_metadata().is_err());
        if !removed.is_empty() {
            let unskip = self.git_in(folder).args(["update-index", "--no-skip-worktree"]);
            unskip.run_on(&removed)?;
            write_files(lfs::with_pointers(self.git_in(folder)), folder, &removed)?;
        }
        Ok(())
    }

    /// Replaces LFS pointers with their content, where the working tree has content.
    fn fill_pointers(&self, folder: &Path) -> Result<(), Error> {
        let mut pointers = self.git_in(folder).args(lfs::LIST).paths()?;
        pointers.retain(|path| lfs::is_pointer_file(&folder.join(path)));
        let (mut kept, mut removed): (Vec<_>, Vec<_>) =
            pointers.into_iter().partition(|path| self.tree.top.join(path).exists());
        kept.retain(|path| !lfs::is_pointer_file(&self.tree.top.join(path)));
        write_files(lfs::with_content(self.git_in(folder)), folder, &kept)?;

        // The working tree does without these, so content that cannot be had is no error.
        removed.retain(|path| self.lfs.suggest_content(path));
        let git = lfs::with_content(self.git_in(folder)).env("GIT_LFS_SKIP_DOWNLOAD_ERRORS", "1");
        match write_files(git, folder, &removed) {
            Err(Error::Git(_)) => {
                write_files(lfs::with_pointers(self.git_in(folder)), folder, &removed)
            }
            written => written,
        }
    }
}

/// Writes files of the index anew. git would pass over those that it takes to be up to date.
fn write_files(git: Git, folder: &Path, paths: &[PathBuf]) -> Result<(), Error> {
    paths.iter().try_for_each(|path| remove(&folder.join(path)))?;
    git.args(["checkout-index", "--force", "--index"]).run_on(paths)
}
